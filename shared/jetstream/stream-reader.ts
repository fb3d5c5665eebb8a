import {
  AckPolicy,
  ConsumerEvents,
  DeliverPolicy,
  nanos,
  type ConsumerInfo,
  type JsMsg,
} from 'nats';
import { messageOf } from '../base/index.js';
import type { Consumer, StreamReader } from '../feed/index.js';
import type { Broker, Link, StreamAddress } from './broker.js';
import { REPLICA_DESCRIPTION } from './consumers.js';

/** How long the server keeps a consumer whose process has died. */
const INACTIVE_THRESHOLD_MS = 15_000;
const PULL_EXPIRY_MS = 10_000;
const HEARTBEAT_MS = 1000;
const MAX_MESSAGES_IN_FLIGHT = 2000;

export class JetStreamReader implements StreamReader {
  private readonly address: StreamAddress;

  /** `name` goes in each consumer's description, to tell whose it is. */
  constructor(
    private readonly broker: Broker,
    source: string,
    private readonly name: string,
  ) {
    this.address = broker.addressOf(source);
  }

  subscribe(consumer: Consumer, signal: AbortSignal): Promise<void> {
    return this.broker.use(async (link) => {
      signal.throwIfAborted();
      // Not an ordered consumer: one that resets before its first message steps over messages.
      const info = await link.manager.consumers.add(this.address.stream, {
        description: REPLICA_DESCRIPTION + this.name,
        deliver_policy: DeliverPolicy.New,
        ack_policy: AckPolicy.None,
        inactive_threshold: nanos(INACTIVE_THRESHOLD_MS),
        mem_storage: true,
        num_replicas: 1,
      });
      await pull(link, info, consumer, signal);
    });
  }
}

async function pull(
  link: Link,
  info: ConsumerInfo,
  consumer: Consumer,
  signal: AbortSignal,
): Promise<void> {
  let batch: Uint8Array[] = [];
  let lastSequence: number | undefined;
  let ended = false;

  const flush = (): void => {
    const messages = batch;
    batch = [];
    if (messages.length > 0 && !signal.aborted) consumer.onMessages(messages);
  };
  const receive = (message: JsMsg): void => {
    if (ended) return;
    // A purge, an eviction or a dropped message makes a consumer jump with no error. That is the
    // broker's fault and not the feed's, so it must not reach the subscriber as a gap.
    const { streamSequence, deliverySequence } = message.info;
    const expected = lastSequence === undefined ? info.delivered.stream_seq + 1 : lastSequence + 1;
    if (streamSequence !== expected || (lastSequence === undefined && deliverySequence !== 1)) {
      lose(`it jumped to sequence ${streamSequence} where ${expected} was next`);
      return;
    }
    lastSequence = streamSequence;
    // What one read of the socket brings is handed over together.
    if (batch.push(message.data) === 1) queueMicrotask(flush);
  };

  const messages = await link.manager
    .jetstream()
    .consumers.getPullConsumerFor(info)
    .consume({
      callback: receive,
      // The server puts its own cap in the consumer, and refuses a larger pull with no error that the client shows.
      max_messages: Math.min(MAX_MESSAGES_IN_FLIGHT, info.config.max_batch ?? Infinity),
      expires: PULL_EXPIRY_MS,
      idle_heartbeat: HEARTBEAT_MS,
      abort_on_missing_resource: true,
    });

  const end = (): void => {
    if (ended) return;
    ended = true;
    signal.removeEventListener('abort', end);
    link.lost.removeEventListener('abort', onLinkLost);
    messages.stop();
    // If this fails, the server removes the consumer once it has been inactive.
    link.manager.consumers.delete(info.stream_name, info.name).catch(() => undefined);
  };
  const lose = (cause: string): void => {
    if (ended) return;
    end();
    flush();
    if (!signal.aborted) consumer.onLost(cause);
  };
  const onLinkLost = (): void => lose('the connection to NATS was lost');

  signal.addEventListener('abort', end);
  link.lost.addEventListener('abort', onLinkLost);
  if (signal.aborted || link.lost.aborted) {
    end();
    throw new Error('the subscription ended as it began');
  }

  void messages.closed().then((error) => lose(messageOf(error ?? 'it was closed')));
  void (async () => {
    for await (const { type } of await messages.status()) {
      if (type === ConsumerEvents.HeartbeatsMissed) lose('its heartbeats stopped');
    }
  })();
}
