import type { Messages, PublishOutcome, StreamWriter, Tail } from '../../../shared/feed/index.js';
import { REQUEST_TIMEOUT_MS } from '../../../shared/jetstream/broker.js';
import type { Broker, Stream } from './broker.js';
import type { Link } from './network.js';

/** Stands in for `JetStreamWriter`. A batch travels message by message, so two can interleave. */
export class SimulatedStreamWriter implements StreamWriter {
  constructor(
    private readonly link: Link,
    private readonly broker: Broker,
  ) {}

  async tail(): Promise<Tail> {
    const { sequence, isEmpty } = await this.link.call(REQUEST_TIMEOUT_MS, () => {
      const { lastSequence, messages } = this.broker.findOrCreate();
      return { sequence: lastSequence, isEmpty: messages.length === 0 };
    });
    if (isEmpty) return { sequence, message: undefined };
    return { sequence, message: (await this.read(sequence)) ?? new Uint8Array() };
  }

  read(sequence: number): Promise<Uint8Array | undefined> {
    return this.link.call(
      REQUEST_TIMEOUT_MS,
      () => this.stream().messages.find((message) => message.sequence === sequence)?.bytes,
    );
  }

  async publish(after: number, messages: Messages): Promise<PublishOutcome> {
    const pipeline = this.link.channel();
    const acks: Promise<boolean>[] = [];
    for (const [at, message] of [...messages].entries()) {
      if (at === 0 || at === messages.length - 1) {
        const store = () => this.stream().store(message, after + at);
        acks.push(this.link.call(REQUEST_TIMEOUT_MS, store, pipeline));
      } else {
        pipeline(() => this.broker.stream?.store(message, after + at));
      }
    }
    const [first = true, last = first] = await Promise.all(acks);
    if (first !== last) this.broker.timeline.note('pipeline split', this.link.client.name);
    return { first, last };
  }

  private stream(): Stream {
    if (this.broker.stream === undefined) throw this.link.unavailable('there is no stream');
    return this.broker.stream;
  }
}
