import { getPostgreSQLEventStore } from '@event-driven-io/emmett-postgresql';

/** The PostgreSQL consumer with one reactor, large batches, and no pause between them. */
export async function open(connectionString, publish) {
  const store = getPostgreSQLEventStore(connectionString);
  await store.schema.migrate();
  return {
    async start() {
      const consumer = store.consumer({ pulling: { batchSize: 1000, pullingFrequencyInMs: 0 } });
      consumer.reactor({
        processorId: 'relay',
        eachMessage: async ({ data }) => void (await publish(data)),
      });
      void consumer.start();
    },
    async write(records) {
      const events = records.map((data) => ({ type: 'put', data }));
      await store.appendToStream(`stock-${records[0].ticker}`, events);
    },
  };
}
