import type { Consumer, StreamReader } from '../../../shared/feed/index.js';
import { REQUEST_TIMEOUT_MS } from '../../../shared/jetstream/broker.js';
import type { Broker, Stored, Stream } from './broker.js';
import type { Link } from './network.js';

const HEARTBEAT_MS = 1000;
const MAX_SILENCE_MS = 2500;
const MAX_DELIVERY_WAIT_MS = 3;

/** Stands in for `JetStreamReader`, which reports a consumer lost if it jumps or falls silent. */
export class SimulatedStreamReader implements StreamReader {
  constructor(
    private readonly link: Link,
    private readonly broker: Broker,
  ) {}

  async subscribe(consumer: Consumer, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const { stream, startsAfter } = await this.link.call(REQUEST_TIMEOUT_MS, () => {
      const { stream } = this.broker;
      if (stream === undefined) throw this.link.unavailable('there is no stream');
      return { stream, startsAfter: stream.lastSequence };
    });
    signal.throwIfAborted();

    const { client } = this.link;
    let lastSequence = startsAfter;
    let ended = false;
    const isOver = () => ended || signal.aborted || !client.isAlive;
    const lose = (cause: string) => {
      if (isOver()) return;
      ended = true;
      client.timeline.note(`consumer ${cause}`, client.name);
      consumer.onLost(cause);
    };
    const awaitHeartbeat = () => client.after(MAX_SILENCE_MS, () => lose('fell silent'));
    let cancelWait = awaitHeartbeat();

    this.deliver(stream, startsAfter, isOver, (messages) => {
      if (isOver()) return;
      cancelWait();
      cancelWait = awaitHeartbeat();
      if (messages.length === 0) return;
      if (messages[0]!.sequence !== lastSequence + 1) {
        lose('jumped');
        return;
      }
      lastSequence += messages.length;
      consumer.onMessages(messages.map(({ bytes }) => bytes));
    });
  }

  /** The server's side. A packet with no messages is a heartbeat. */
  private deliver(
    stream: Stream,
    startsAfter: number,
    isOver: () => boolean,
    receive: (messages: Stored[]) => void,
  ): void {
    const { client } = this.link;
    const { timeline, dice } = client;
    const channel = this.link.channel();
    let sentThrough = startsAfter;
    let cancel: () => void;

    const send = () => {
      if (isOver() || this.broker.stream !== stream) {
        stream.consumers.delete(sendSoon);
        return;
      }
      const messages = stream.after(sentThrough);
      sentThrough = stream.lastSequence;
      channel(() => client.run(() => receive(messages)));
      cancel = timeline.after(HEARTBEAT_MS, send);
    };
    const sendSoon = () => {
      cancel();
      cancel = timeline.after(dice.between(0, MAX_DELIVERY_WAIT_MS), send);
    };
    stream.consumers.add(sendSoon);
    send();
  }
}
