// One peer, as a process of its own: node run.js NAME DATABASE_URL NATS_URL SUBJECT
// Each publishes to JetStream one message at a time, and waits for the ack before it records progress.
import { connect } from 'nats';

const [name, databaseUrl, servers, subject] = process.argv.slice(2);
const stream = (await connect({ servers, noAsyncTraces: true })).jetstream();
const { open } = await import(`./${name}.js`);
const peer = await open(databaseUrl, (record) =>
  stream.publish(subject, JSON.stringify({ record })),
);

process.on('message', ({ id, method, args }) => {
  peer[method](...args).then(
    (result) => process.send({ id, result }),
    (error) => process.send({ id, error: error.stack }),
  );
});
process.on('disconnect', () => process.exit());
process.send({ id: 0 });
