import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { basename } from 'node:path';
import { createInterface } from 'node:readline';
import { messageOf } from '../../../shared/base/index.js';
import { failure } from '../failure.js';
import { killTree } from './table.js';
import { startWatchdog } from './watchdog.js';

export const STOP_GRACE_MS = 20_000;
const OUTPUT_DRAIN_MS = 5_000;
const TAIL_LINES = 15;

export interface Program {
  readonly path: string;
  /** The whole environment that it needs, including the way to its shared libraries. */
  readonly env: NodeJS.ProcessEnv;
}

export interface Exit {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
}

export interface ChildOptions {
  readonly cwd?: string;
  readonly input?: string;
  /** What asks it to stop cleanly. SIGTERM by default. */
  readonly stopSignal?: NodeJS.Signals;
  readonly onLine?: (line: string, stream: 'stdout' | 'stderr') => void;
}

export function describeExit({ code, signal }: Exit): string {
  return signal === null ? `exited with code ${String(code)}` : `was ended by ${signal}`;
}

/** A process that cannot outlive this one. */
export class Child {
  /** Settles once the process and its own children have gone and their output has been read. */
  readonly exited: Promise<Exit>;
  readonly #process: ChildProcessWithoutNullStreams;
  readonly #stopSignal: NodeJS.Signals;
  readonly #tail: string[] = [];

  static async start(
    program: Program,
    args: readonly string[],
    options: ChildOptions = {},
  ): Promise<Child> {
    // Detached, so that Ctrl-C reaches only us, and we choose the order in which things stop.
    const spawned = spawn(program.path, args, {
      env: program.env,
      cwd: options.cwd,
      detached: true,
    });
    if (spawned.pid !== undefined) return new Child(spawned.pid, spawned, options);
    const reasons: unknown[] = await once(spawned, 'error');
    throw failure(`Cannot run ${program.path}: ${messageOf(reasons[0])}`, reasons[0]);
  }

  private constructor(
    readonly pid: number,
    spawned: ChildProcessWithoutNullStreams,
    options: ChildOptions,
  ) {
    this.#process = spawned;
    this.#stopSignal = options.stopSignal ?? 'SIGTERM';
    spawned.once('exit', startWatchdog(pid, this.#stopSignal, STOP_GRACE_MS));

    // A program that ends without reading its input says why through its exit.
    spawned.stdin.on('error', () => undefined).end(options.input);
    for (const stream of ['stdout', 'stderr'] as const) {
      createInterface({ input: spawned[stream] }).on('line', (line) => {
        if (this.#tail.push(line) > TAIL_LINES) this.#tail.shift();
        options.onLine?.(line, stream);
      });
    }

    this.exited = new Promise((resolve) => {
      spawned.once('close', (code, signal) => resolve({ code, signal }));
    });
    spawned.once('exit', () => {
      // An orphan that it left behind could hold the pipes open for ever.
      setTimeout(() => {
        spawned.stdout.destroy();
        spawned.stderr.destroy();
      }, OUTPUT_DRAIN_MS).unref();
    });
  }

  /** The last lines that it printed, indented to go under a message. */
  get tail(): string {
    return this.#tail.map((line) => `  ${line}`).join('\n');
  }

  async stop(): Promise<void> {
    this.#process.kill(this.#stopSignal);
    // A suspended process handles no signal until it runs again.
    this.#process.kill('SIGCONT');
    const deadline = setTimeout(() => void this.kill(), STOP_GRACE_MS);
    await this.exited;
    clearTimeout(deadline);
  }

  async kill(): Promise<void> {
    const running = this.#process.exitCode === null && this.#process.signalCode === null;
    if (running) killTree(this.pid);
    await this.exited;
  }
}

export interface RunOptions extends Pick<ChildOptions, 'cwd' | 'input'> {
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
  /** What to call it in an error, where the program is only a wrapper. */
  readonly name?: string;
}

/** Runs a program to its end and returns its standard output. Any exit but 0 is an error. */
export async function run(
  program: Program,
  args: readonly string[],
  { timeoutMs, signal, name = basename(program.path), ...options }: RunOptions,
): Promise<string> {
  signal?.throwIfAborted();
  const lines: string[] = [];
  const child = await Child.start(program, args, {
    ...options,
    onLine: (line, stream) => {
      if (stream === 'stdout') lines.push(line);
    },
  });
  const exit = await within(child, child.exited, { timeoutMs, signal, what: `${name} to finish` });
  if (exit.code !== 0) throw failure(`${name} ${describeExit(exit)}:\n${child.tail}`);
  return lines.join('\n');
}

/** Waits for something that a child should do, and kills the child if the wait is given up. */
export async function within<T>(
  child: Child,
  outcome: Promise<T>,
  { timeoutMs, signal, what }: { timeoutMs: number; signal?: AbortSignal; what: string },
): Promise<T> {
  let giveUp = (): void => undefined;
  const givenUp = new Promise<undefined>((resolve) => (giveUp = () => resolve(undefined)));
  const deadline = setTimeout(giveUp, timeoutMs);
  signal?.addEventListener('abort', giveUp);
  if (signal?.aborted === true) giveUp();

  const settled = await Promise.race([outcome.then((value) => ({ value })), givenUp]);
  clearTimeout(deadline);
  signal?.removeEventListener('abort', giveUp);
  if (settled !== undefined) return settled.value;

  await child.kill();
  signal?.throwIfAborted();
  throw failure(`Waited ${timeoutMs / 1000} s for ${what}:\n${child.tail}`);
}
