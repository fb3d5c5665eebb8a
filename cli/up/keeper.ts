import { setTimeout as delay } from 'node:timers/promises';
import { backoffMs } from '../../shared/base/index.js';
import type { Exit } from '../local-servers/index.js';

/** A process that lived this long was healthy, so the backoff starts again from its first step. */
const HEALTHY_AFTER_MS = 10_000;

export interface Kept {
  readonly exited: Promise<Exit>;
  stop(): Promise<void>;
}

export interface KeeperOptions<T> {
  readonly launch: (previous: T | undefined) => Promise<T>;
  /** Once it aborts, nothing is launched again. What is running stays up until `stop`. */
  readonly ending: AbortSignal;
  /** Is called before any relaunch, and may abort `ending` to prevent one. */
  readonly onDeath: (exit: Exit, dead: T) => void;
  readonly onRelaunch: () => void;
  readonly onFailedRelaunch: (error: unknown) => void;
}

/** Keeps one process running. */
export class Keeper<T extends Kept> {
  /** Rejects if the first launch fails, which is not retried. */
  readonly launched: Promise<T>;
  #latest: Promise<T | undefined>;

  constructor(private readonly options: KeeperOptions<T>) {
    this.launched = options.launch(undefined);
    this.#latest = this.launched.catch(() => undefined);
    void this.#keep();
  }

  /** Call it after `ending` has aborted. It waits for a launch that is under way. */
  async stop(): Promise<void> {
    await (await this.#latest)?.stop();
  }

  async #keep(): Promise<void> {
    const { ending, launch, onDeath, onRelaunch, onFailedRelaunch } = this.options;
    const isEnding = (): boolean => ending.aborted;
    let failures = 0;
    let running = await this.#latest;
    while (running !== undefined) {
      const launchedAt = performance.now();
      const exit = await running.exited;
      if (isEnding()) return;
      const dead = running;
      onDeath(exit, dead);
      if (performance.now() - launchedAt > HEALTHY_AFTER_MS) failures = 0;

      do {
        const waitMs = backoffMs(++failures, Math.random());
        await delay(waitMs, undefined, { signal: ending }).catch(() => undefined);
        if (isEnding()) return;
        this.#latest = launch(dead).catch((error: unknown) => {
          if (!isEnding()) onFailedRelaunch(error);
          return undefined;
        });
        running = await this.#latest;
      } while (running === undefined);
      onRelaunch();
    }
  }
}
