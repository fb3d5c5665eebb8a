import { getPostgreSQLEventStore } from '@event-driven-io/emmett-postgresql';

/** After a batch that is not full it waits, for up to a second. So the smallest gives the least latency. */
const BATCH_SIZES = { drain: 1000, latency: 1 };

/** The PostgreSQL consumer with one reactor, and no pause between batches. Its events are its only table. */
export async function open({ connectionString, publish }) {
  const store = getPostgreSQLEventStore(connectionString);
  await store.schema.migrate();
  let last = Promise.resolve();
  return {
    async start(measure) {
      const consumer = store.consumer({
        pulling: { batchSize: BATCH_SIZES[measure], pullingFrequencyInMs: 0 },
      });
      consumer.reactor({
        processorId: 'relay',
        eachMessage: async ({ data }) => void (await publish(data)),
      });
      void consumer.start();
    },
    async write(records) {
      const events = records.map((data) => ({ type: 'put', data }));
      // Its consumer passes over events whose appends overlap.
      await (last = last.then(() => store.appendToStream(`stock-${records[0].ticker}`, events)));
    },
  };
}
