import type { Broker } from './broker.js';

const MAX_CONSUMERS_READ = 4096;
const MAX_NAMED = 10;

/** Starts the description of each of our consumers. The replica's id follows. */
export const REPLICA_DESCRIPTION = 'controlfeed replica ';

/**
 * The consumers of a stream that are no replica's. One of ours is never among them, even if its
 * replica has yet to probe or has died: a replica that does not probe serves nothing.
 */
export function findUnprobedConsumers(
  broker: Broker,
  source: string,
): Promise<{ count: number; names: string[] }> {
  return broker.use(async ({ manager }) => {
    const names: string[] = [];
    let seen = 0;
    for await (const { name, config } of manager.consumers.list(broker.addressOf(source).stream)) {
      if (config.description?.startsWith(REPLICA_DESCRIPTION) !== true) names.push(name);
      if (++seen === MAX_CONSUMERS_READ) break;
    }
    return { count: names.length, names: names.sort().slice(0, MAX_NAMED) };
  });
}
