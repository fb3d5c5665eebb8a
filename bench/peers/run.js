// One peer, as a process of its own: node run.js NAME DATABASE_URL NATS_URL SUBJECT
import Fastify from 'fastify';
import { connect } from 'nats';

const [name, connectionString, servers, subject] = process.argv.slice(2);
const connection = await connect({ servers, noAsyncTraces: true });
const stream = connection.jetstream();
const { open } = await import(`./${name}.js`);
const peer = await open({
  connectionString,
  connection,
  subject,
  /** The two libraries record their progress after each message, so each must wait for its ack. */
  publish: (record) => stream.publish(subject, JSON.stringify({ record })),
});

/** The same route as ours, so that both are timed from the request. */
peer.listen = () => {
  const app = Fastify();
  app.post('/stocks', async ({ body }, reply) => {
    await peer.write([body]);
    return reply.code(201).send(body);
  });
  return app.listen({ host: '127.0.0.1', port: 0 });
};

process.on('message', ({ id, method, args }) => {
  peer[method](...args).then(
    (result) => process.send({ id, result }),
    (error) => process.send({ id, error: error.stack }),
  );
});
process.on('disconnect', () => process.exit());
process.send({ id: 0 });
