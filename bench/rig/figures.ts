import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';

/** `ratio` is `ours / peer`. A row with no peer has its target in `ours`'s own unit. */
export interface Row {
  name: string;
  unit: string;
  ours: number;
  peer: number | null;
  ratio: number | null;
  target: string | null;
  met: boolean | null;
}

export type Target = `${'>=' | '<=' | '<'} ${number}`;

export function row(
  name: string,
  unit: string,
  ours: number,
  peer: number | null,
  target: Target | null,
): Row {
  const ratio = peer ? ours / peer : null;
  const [comparison, bound] = target?.split(' ') ?? [];
  const value = peer === null ? ours : ours / peer;
  const verdicts: Record<string, boolean> = {
    '>=': value >= Number(bound),
    '<=': value <= Number(bound),
    '<': value < Number(bound),
  };
  const round = (figure: number) => Number(figure.toPrecision(4));
  return {
    name,
    unit,
    ours: round(ours),
    peer: peer === null ? null : round(peer),
    ratio: ratio === null ? null : round(ratio),
    target,
    met: comparison === undefined ? null : verdicts[comparison]!,
  };
}

export function percentile(values: readonly number[], share: number) {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1]!;
}

export const median = (values: readonly number[]) => percentile(values, 0.5);

/** Runs the rivals in turns, so that whatever else the machine does falls on all alike. Gives each one's results. */
export async function inTurns<Name extends string, T>(
  rounds: number,
  rivals: Record<Name, () => Promise<T>>,
) {
  const names = Object.keys(rivals) as Name[];
  const results = Object.fromEntries(names.map((name) => [name, [] as T[]])) as Record<Name, T[]>;
  for (let round = 0; round < rounds; round++) {
    for (const name of names) results[name].push(await rivals[name]());
  }
  return results;
}

export async function secondsOf(work: () => Promise<unknown>) {
  const startedMs = performance.now();
  await work();
  return (performance.now() - startedMs) / 1000;
}

/** Gives the way to ask what share of the processors' time a virtual machine's host has withheld since. */
export function watchSteal() {
  const ticks = () => readFileSync('/proc/stat', 'utf8').split(/\s+/, 9).slice(1).map(Number);
  const before = ticks();
  return () => {
    const spent = ticks().map((count, at) => count - before[at]!);
    return spent.at(-1)! / spent.reduce((sum, count) => sum + count);
  };
}

/** Of all its threads. The scheduler counts nanoseconds, where `stat` has ticks of 10 ms. */
export function cpuSecondsOf(pid: number) {
  return readdirSync(`/proc/${pid}/task`)
    .map((thread) => parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8')) / 1e9)
    .reduce((sum, seconds) => sum + seconds);
}

export async function until(
  what: string,
  holds: () => unknown,
  { intervalMs = 20, timeoutMs = 300_000 } = {},
) {
  const deadlineMs = performance.now() + timeoutMs;
  while (!(await holds())) {
    if (performance.now() > deadlineMs) throw new Error(`gave up waiting for ${what}`);
    await delay(intervalMs);
  }
}

export const stock = (n: number) => ({ ticker: `T${n}`, companyName: `Company number ${n}` });
