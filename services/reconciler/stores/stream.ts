import { decodeDelta, GENESIS, positionOf, type Position } from '../../../shared/feed/index.js';
import { readLastMessage, type Broker } from '../../../shared/jetstream/index.js';
import type { Store } from '../store.js';

/** The stream is only a cache, so all that matters is that it keeps up. */
export function streamStore(
  broker: Broker,
  source: string,
  isJournalled: (position: Position) => Promise<boolean>,
): Store {
  return {
    name: 'stream',
    async frontier() {
      const message = await readLastMessage(broker, source);
      if (message === undefined) return GENESIS;
      const delta = decodeDelta(message);
      return delta.ok && (await isJournalled(delta.value)) ? positionOf(delta.value) : undefined;
    },
  };
}
