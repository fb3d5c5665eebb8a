import { CALL_TIMEOUT_MS } from '../../../shared/client/service-client.js';
import {
  decodeDelta,
  probeSchema,
  type Delta,
  type FeedReader,
  type Probe,
  type ProbeAnswer,
} from '../../../shared/feed/index.js';
import type { Link } from './network.js';
import type { Process } from './process.js';

/** One copy of a source's service. */
export interface Routes {
  readonly process: Process;
  probe(probe: Probe): Promise<ProbeAnswer>;
  snapshot(): Promise<Uint8Array>;
  journalPage(after: number): Promise<string[]>;
}

/** What stands between subscribers and the copies: a load balancer, and perhaps a bad cache. */
export interface Front {
  pick(): Routes;
  passOn(snapshot: Uint8Array): Uint8Array;
}

/** Stands in for `FeedClient`. */
export class SimulatedFeedReader implements FeedReader {
  lastSnapshotAskedMs = -Infinity;

  constructor(
    private readonly link: Link,
    private readonly front: Front,
  ) {}

  async snapshot(signal: AbortSignal): Promise<AsyncIterable<Uint8Array>> {
    this.lastSnapshotAskedMs = this.link.client.timeline.nowMs;
    const bytes = await this.request(async (routes) => this.front.passOn(await routes.snapshot()));
    return this.chunksOf(bytes, signal);
  }

  async probe(probe: Probe): Promise<ProbeAnswer> {
    const sent = probeSchema.parse(probe);
    return this.request((routes) => routes.probe(sent));
  }

  async journal(after: number): Promise<Delta[]> {
    const page = await this.request((routes) => routes.journalPage(after));
    return page.map((text) => {
      const delta = decodeDelta(Buffer.from(text));
      if (!delta.ok) throw new Error(delta.reason);
      return delta.value;
    });
  }

  private request<T>(handle: (routes: Routes) => Promise<T>): Promise<T> {
    return this.link.call(CALL_TIMEOUT_MS, () => {
      const routes = this.front.pick();
      if (!routes.process.isAlive) throw this.link.unavailable('the connection was refused');
      return new Promise<T>((resolve) => routes.process.run(() => resolve(handle(routes))));
    });
  }

  /** Cut at any byte, with the deadline on each silence and none on the whole. */
  private async *chunksOf(bytes: Uint8Array, signal: AbortSignal): AsyncGenerator<Uint8Array> {
    const { dice } = this.link.client;
    const maxChunkBytes = dice.pick([100, 1000]);
    for (let start = 0; start < bytes.length;) {
      signal.throwIfAborted();
      const chunk = bytes.subarray(start, start + dice.between(1, maxChunkBytes));
      start += chunk.length;
      yield await this.link.call(CALL_TIMEOUT_MS, () => chunk);
    }
  }
}
