import { setTimeout } from 'node:timers/promises';

/** Sleeps, and wakes early and quietly if the signal aborts. */
export async function pause(durationMs: number, signal?: AbortSignal) {
  await setTimeout(durationMs, undefined, { signal }).catch(() => undefined);
}
