import type { Peers } from '../../../shared/feed/index.js';
import type { Broker } from './broker.js';
import type { Link } from './network.js';

/** Stands in for `peersOf`: a question goes to every listener, and the first answer comes back. */
export class SimulatedPeers implements Peers {
  constructor(
    private readonly link: Link,
    private readonly broker: Broker,
  ) {}

  ask<T>(question: string, timeoutMs: number, read: (answer: string) => T | undefined) {
    const { listeners } = this.broker;
    const spread = () =>
      new Promise<T | undefined>((resolve) => {
        if (listeners.size === 0) resolve(undefined);
        for (const listener of listeners)
          listener(question, (text) => read(text) !== undefined && resolve(read(text)));
      });
    return this.link.call(timeoutMs, spread).catch(() => undefined);
  }

  listen(answer: (question: string) => Promise<string | undefined>): void {
    const { link, broker } = this;
    const listener = (question: string, reply: (text: string) => void) => {
      if (!link.client.isAlive) broker.listeners.delete(listener);
      const respond = (text: string | undefined) => {
        if (text !== undefined) link.channel()(() => reply(text));
      };
      link.channel()(() =>
        link.client.run(() => void answer(question).then(respond, () => undefined)),
      );
    };
    broker.listeners.add(listener);
  }
}
