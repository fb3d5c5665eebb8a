import { SNAPSHOT_HEARTBEAT } from '../../feed/index.js';

const HEARTBEAT_MS = 1000;

/**
 * Fills the silence while a snapshot waits its turn, or passes keys that it does not send. A second in which
 * `progress` has not risen gets no heartbeat, so that a client still gives up on a source that is stuck.
 */
export async function* withHeartbeats(
  opening: Promise<AsyncIterable<Uint8Array>>,
  progress: () => number,
): AsyncGenerator<Uint8Array> {
  async function* during<T>(work: Promise<T>): AsyncGenerator<Uint8Array, T> {
    for (let seen = progress(); ;) {
      const result = await untilNextBeat(work);
      if (result !== undefined) return result.value;
      if (progress() === seen) continue;
      seen = progress();
      yield Uint8Array.of(SNAPSHOT_HEARTBEAT);
    }
  }

  const chunks = (yield* during(opening))[Symbol.asyncIterator]();
  for (let next; (next = yield* during(chunks.next())).done !== true;) yield next.value;
}

/** A timer that was left to run out would hold on to its chunk, and a fast reader takes thousands a second. */
function untilNextBeat<T>(work: Promise<T>): Promise<{ value: T } | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(undefined), HEARTBEAT_MS).unref();
    void work.then((value) => resolve({ value }), reject).finally(() => clearTimeout(timer));
  });
}
