import { connect, type ConnectionOptions } from 'nats';
import { onTestFinished } from 'vitest';
import type { Site } from './site.js';
import { range } from './wait.js';

/** A bare NATS client on one source's stream, for looking at it and for meddling with it. */
export async function streamOf(site: Site, source = 'security', options: ConnectionOptions = {}) {
  const servers = site.env.NATS_ADDRESS!.split(',');
  const connection = await connect({
    servers,
    maxReconnectAttempts: -1,
    reconnectTimeWait: 100,
    ...options,
  });
  onTestFinished(() => connection.close());
  const manager = await connection.jetstreamManager({ checkAPI: false, timeout: 2000 });
  const namespace = site.env.CONTROLFEED_NAMESPACE!;
  const name = `${namespace}_CONTROL_${source}`.toUpperCase();
  const subject = `${namespace}.control.${source}.deltas`;
  const info = () => manager.streams.info(name);
  const at = async (seq: number) => (await manager.streams.getMessage(name, { seq })).json<any>();

  return {
    name,
    subject,
    manager,
    info,
    last: async () => at((await info()).state.last_seq),
    async messages() {
      const { first_seq: first, messages } = (await info()).state;
      return Promise.all(range(messages).map((offset) => at(first + offset)));
    },
    consumers: () => manager.consumers.list(name).next(),
    publish: (message: string | object) =>
      connection
        .jetstream()
        .publish(subject, typeof message === 'string' ? message : JSON.stringify(message)),
  };
}
