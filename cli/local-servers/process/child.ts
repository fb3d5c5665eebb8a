import { basename } from 'node:path';
import { execa, type ResultPromise } from 'execa';
import pTimeout, { TimeoutError } from 'p-timeout';
import { failure } from '../failure.js';
import { writePidFile } from './pid-file.js';
import { killTree, STOP_GRACE_MS, stopProcess } from './signals.js';
import { identify } from './table.js';
import { startWatchdog } from './watchdog.js';

const OUTPUT_DRAIN_MS = 5_000;
const TAIL_LINES = 15;

/** Detached, so that Ctrl-C reaches only us, and we choose the order in which things stop. */
const SPAWNING = { detached: true, extendEnv: false, buffer: false, reject: false } as const;

export interface Program {
  readonly path: string;
  /** The whole environment that it needs, including the way to its shared libraries. */
  readonly env: NodeJS.ProcessEnv;
}

export type Command = [program: Program, args: readonly string[]];

export interface Exit {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
}

export interface ChildOptions {
  readonly cwd?: string;
  readonly input?: string;
  /** What asks it to stop cleanly. SIGTERM by default. */
  readonly stopSignal?: NodeJS.Signals;
  /** Where to name it, for `endOrphan`. */
  readonly pidFile?: string;
  readonly onLine?: (line: string, stream: 'stdout' | 'stderr') => void;
}

interface Limits {
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
}

export function describeExit({ code, signal }: Exit): string {
  return signal === null ? `exited with code ${String(code)}` : `was ended by ${signal}`;
}

/**
 * A process that cannot outlive this one. execa is never asked to end it, since its time limit and
 * its cancellation would leave the process's own children running.
 */
export class Child {
  /** Settles once the process and its own children have gone and their output has been read. */
  readonly exited: Promise<Exit>;
  readonly #identity: string;
  readonly #stopSignal: NodeJS.Signals;
  readonly #tail: string[] = [];

  static async start(
    { path, env }: Program,
    args: readonly string[],
    options: ChildOptions = {},
  ): Promise<Child> {
    const { cwd, input = '', pidFile } = options;
    const spawned = execa(path, args, { ...SPAWNING, env, cwd, input });
    if (spawned.pid === undefined) {
      const error = await spawned;
      throw failure(`Cannot run ${path}: ${String(error.originalMessage)}`, error);
    }
    // Nothing is awaited before the id is looked up, so Node cannot yet have reaped and freed it.
    const child = new Child(spawned.pid, spawned, options);
    try {
      if (pidFile !== undefined) writePidFile(pidFile, child.pid);
    } catch (error) {
      await child.kill();
      throw error;
    }
    return child;
  }

  private constructor(
    readonly pid: number,
    spawned: ResultPromise<typeof SPAWNING>,
    { stopSignal = 'SIGTERM', onLine }: ChildOptions,
  ) {
    this.#stopSignal = stopSignal;
    // One that ended at once gets an identity that no process has.
    this.#identity = identify(pid) ?? `${pid}-ended`;
    spawned.once('exit', startWatchdog(this.#identity, stopSignal, STOP_GRACE_MS));
    const reading = (['stdout', 'stderr'] as const).map(async (from) => {
      // An orphan that it left behind could hold the pipe open for ever.
      spawned.once('exit', () =>
        setTimeout(() => spawned[from].destroy(), OUTPUT_DRAIN_MS).unref(),
      );
      for await (const line of spawned.iterable({ from })) {
        if (this.#tail.push(line) > TAIL_LINES) this.#tail.shift();
        onLine?.(line, from);
      }
    });
    this.exited = Promise.all([spawned, ...reading]).then(() => ({
      code: spawned.exitCode,
      signal: spawned.signalCode,
    }));
  }

  /** The last lines that it printed, indented to go under a message. */
  get tail(): string {
    return this.#tail.map((line) => `  ${line}`).join('\n');
  }

  async stop(): Promise<void> {
    await stopProcess(this.#identity, this.#stopSignal);
    await this.exited;
  }

  async kill(): Promise<void> {
    killTree(this.#identity);
    await this.exited;
  }

  /** Waits for something that it should do, and kills it if the wait is given up. */
  async waitFor<T>(what: string, outcome: Promise<T>, { timeoutMs, signal }: Limits): Promise<T> {
    try {
      return await pTimeout(outcome, { milliseconds: timeoutMs, signal });
    } catch (error) {
      await this.kill();
      if (!(error instanceof TimeoutError)) throw error;
      throw failure(`Waited ${timeoutMs / 1000} s for ${what}:\n${this.tail}`, error);
    }
  }
}

interface RunOptions extends Limits, Pick<ChildOptions, 'cwd' | 'input'> {
  /** What to call it in an error, where the program is only a wrapper. */
  readonly name?: string;
}

/** Runs a program to its end and returns its standard output. Any exit but 0 is an error. */
export async function run(
  program: Program,
  args: readonly string[],
  { name = basename(program.path), ...options }: RunOptions,
): Promise<string> {
  options.signal?.throwIfAborted();
  const lines: string[] = [];
  const child = await Child.start(program, args, {
    ...options,
    onLine: (line, stream) => {
      if (stream === 'stdout') lines.push(line);
    },
  });
  const exit = await child.waitFor(`${name} to finish`, child.exited, options);
  if (exit.code !== 0) throw failure(`${name} ${describeExit(exit)}:\n${child.tail}`);
  return lines.join('\n');
}
