import { setImmediate } from 'node:timers/promises';

const TURN_MS = 5;

/**
 * Shares the event loop during a long computation. It takes two steps, `if (pacer.due) await
 * pacer.rest()`, so that a hot loop makes no promise for each item.
 */
export class Pacer {
  #turnEndsAt = performance.now() + TURN_MS;

  get due(): boolean {
    return performance.now() >= this.#turnEndsAt;
  }

  async rest(): Promise<void> {
    await setImmediate();
    this.#turnEndsAt = performance.now() + TURN_MS;
  }
}
