import type { Peers } from '../feed/index.js';
import { isApiError, STREAM_NOT_FOUND, type Broker } from './broker.js';

/** Its subject is beside those of the audits, so a login that may ask replicas may ask these. */
export function peersOf(broker: Broker, source: string, onStop: (stop: () => void) => void): Peers {
  const subject = `${broker.settings.namespace}.audit.${source}.primary`;
  let mayHaveStream = false;
  return {
    ask: (question, maxWait, read) =>
      broker
        .use(async ({ connection, manager }) => {
          // With no stream there is no other publisher, and someone else's stream may hold the whole namespace.
          mayHaveStream ||= await manager.streams.info(broker.addressOf(source).stream).then(
            () => true,
            (error: unknown) => !isApiError(error, STREAM_NOT_FOUND),
          );
          if (!mayHaveStream) return undefined;
          for await (const reply of await connection.requestMany(subject, question, { maxWait })) {
            const answer = read(reply.string());
            if (answer !== undefined) return answer;
          }
          return undefined;
        })
        .catch(() => undefined),

    listen(answer) {
      const stop = broker.subscribeAlways(subject, (message) => {
        answer(message.string())
          .then((text) => text !== undefined && message.respond(text))
          // The database or the connection has gone. The asker asks again.
          .catch(() => undefined);
      });
      onStop(stop);
    },
  };
}
