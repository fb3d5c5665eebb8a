/** The last minutes of each source, for the plots. They are kept in memory only. */
import type { ReadableSourceStatus, ReplicaStatus } from '../../shared/evidence/index.js';

const KEEP_MS = 10 * 60_000;
const MIN_SPACING_MS = 1900;

/** Series of one length. A null is a moment at which nothing was known. */
export interface Trend {
  /** Since 1970. */
  readonly seconds: number[];
  readonly lagSeconds: (number | null)[];
  readonly changesPerSecond: (number | null)[];
  readonly readyReplicas: (number | null)[];
}

interface Sample {
  readonly answeredMs: number;
  readonly head: ReadableSourceStatus['head'];
  readonly lagSeconds: number;
  readonly changesPerSecond: number | undefined;
  readonly readyReplicas: number;
}

export function isReady({ contact, state }: ReplicaStatus): boolean {
  return contact === 'probing' && state === 'live';
}

export class Trends {
  private points: { readonly timeMs: number; readonly samples: ReadonlyMap<string, Sample> }[] = [];

  note(
    answers: readonly { status: ReadableSourceStatus; answeredMs: number }[],
    timeMs = Date.now(),
  ): void {
    const last = this.points.at(-1);
    if (last !== undefined && Math.abs(timeMs - last.timeMs) < MIN_SPACING_MS) return;
    const samples = answers.map(({ status, answeredMs }): [string, Sample] => {
      const { source, head, outbox, replicas } = status;
      const changesPerSecond = rateSince(last?.samples.get(source), { head, answeredMs });
      const readyReplicas = replicas.filter(isReady).length;
      return [
        source,
        { answeredMs, head, lagSeconds: outbox.lagSeconds, changesPerSecond, readyReplicas },
      ];
    });
    // The wall clock may have been put back.
    const kept = this.points.filter(
      (point) => point.timeMs > timeMs - KEEP_MS && point.timeMs < timeMs,
    );
    this.points = [...kept, { timeMs, samples: new Map(samples) }];
  }

  /** Of all sources, it is the worst lag and the sums. */
  of(source?: string): Trend {
    const series = (
      measure: Exclude<keyof Trend, 'seconds'>,
      join: (a: number, b: number) => number,
    ): (number | null)[] =>
      this.points.map(({ samples }) => {
        const chosen = source === undefined ? [...samples.values()] : [samples.get(source)];
        const values = chosen.flatMap((sample) => sample?.[measure] ?? []);
        return values.length === 0 ? null : Number(values.reduce((a, b) => join(a, b)).toFixed(2));
      });
    const sum = (a: number, b: number): number => a + b;
    return {
      seconds: this.points.map(({ timeMs }) => Math.round(timeMs / 1000)),
      lagSeconds: series('lagSeconds', Math.max),
      changesPerSecond: series('changesPerSecond', sum),
      readyReplicas: series('readyReplicas', sum),
    };
  }
}

/** A restore moves the head by no change. */
function rateSince(
  before: Sample | undefined,
  now: Pick<Sample, 'head' | 'answeredMs'>,
): number | undefined {
  if (before?.head.epoch !== now.head.epoch || now.head.version < before.head.version)
    return undefined;
  const seconds = (now.answeredMs - before.answeredMs) / 1000;
  return seconds > 0 ? (now.head.version - before.head.version) / seconds : before.changesPerSecond;
}
