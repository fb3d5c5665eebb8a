import { isDeepStrictEqual } from 'node:util';
import type { Clock } from '../base/index.js';

const QUIET_AFTER_MS = 10_000;
const RESTING_INTERVAL_MS = 10_000;

/**
 * The clock of the loops that only look for work or for trouble. Once a source has been quiet for a while, each of
 * their waits lasts until it stirs, or for ten seconds. That suits a source which its own process probes every
 * second: a probe journals the outbox, and shows any change of the head and any failure.
 */
export class RestingClock implements Clock {
  private stirredMs: number;
  private lastSeen: unknown;
  private readonly sleepers = new Set<() => void>();

  constructor(
    private readonly clock: Clock,
    private readonly mayRest: boolean,
  ) {
    this.stirredMs = clock.nowMs();
  }

  nowMs(): number {
    return this.clock.nowMs();
  }

  random(): number {
    return this.clock.random();
  }

  after(delayMs: number, callback: () => void): () => void {
    const { clock, sleepers } = this;
    if (!this.mayRest || clock.nowMs() - this.stirredMs < QUIET_AFTER_MS)
      return clock.after(delayMs, callback);
    const cancel = (): void => {
      cancelTimer();
      sleepers.delete(wake);
    };
    const wake = (): void => {
      cancel();
      callback();
    };
    const cancelTimer = clock.after(Math.max(delayMs, RESTING_INTERVAL_MS), wake);
    sleepers.add(wake);
    return cancel;
  }

  stir(): void {
    this.stirredMs = this.clock.nowMs();
    for (const wake of [...this.sleepers]) wake();
  }

  /** Stirs if the look fails, or if what it finds is not what the last one found. */
  async watch<T>(look: Promise<T>, essenceOf: (found: T) => unknown): Promise<T> {
    if (!this.mayRest) return look;
    const found = await look.catch((error: unknown) => {
      this.stir();
      throw error;
    });
    const essence = essenceOf(found);
    if (!isDeepStrictEqual(essence, this.lastSeen)) this.stir();
    this.lastSeen = essence;
    return found;
  }
}
