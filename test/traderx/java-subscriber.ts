/** A model of TraderX's Java subscriber. It shares no code with that, or with the product. */
import { setTimeout as backOff } from 'node:timers/promises';
import { AckPolicy, DeliverPolicy, nanos, type Consumer } from 'nats';
import { onTestFinished } from 'vitest';
import type { streamOf } from '../support/broker.js';
import { sha256 } from '../support/oracle.js';
import { FEEDS, type FeedName } from './old-system.js';

const RETRY_MS = 100;
const FETCH = { max_messages: 256, expires: 1000 };

type Stream = Awaited<ReturnType<typeof streamOf>>;

export class JavaSubscriber {
  /** It never forgets a key. */
  readonly names = new Map<string, string>();
  /** Its own halts. Any record for the key clears one. */
  readonly halted = new Set<string>();
  readonly counts = { bootstraps: 0, applied: 0, undecodable: 0 };
  ready = false;
  epoch = -1;
  watermark = -1;
  private stopped = false;

  /** `snapshot` stands for whatever answers at its snapshot URL. */
  constructor(
    private readonly feed: FeedName,
    private readonly stream: Stream,
    public snapshot: () => Promise<any>,
  ) {
    const running = this.run();
    onTestFinished(() => {
      this.stopped = true;
      return running;
    });
  }

  private async run() {
    while (!this.stopped) await this.follow().catch(() => backOff(RETRY_MS));
  }

  private async follow() {
    const { manager, name } = this.stream;
    const info = await manager.consumers.add(name, {
      deliver_policy: DeliverPolicy.New,
      ack_policy: AckPolicy.None,
      inactive_threshold: nanos(60_000),
    });
    try {
      const consumer = manager.jetstream().consumers.getPullConsumerFor(info);
      this.install(await this.snapshot());
      while (!this.stopped && this.ready) this.receive(await fetchFrom(consumer));
    } finally {
      this.ready = false;
      await manager.consumers.delete(name, info.name);
    }
  }

  private install({ sourceEpoch, watermark, count, checksum, records }: any) {
    const pairs: [string, string][] = records.map((r: any) => pair(r, FEEDS[this.feed].inSnapshot));
    const digest = sha256(pairs.map(([key, name]) => `${key}:${name};`).join(''));
    if (count !== pairs.length || checksum !== `sha256:${digest}`) throw new Error('bad snapshot');
    for (const [key, name] of pairs) this.apply(key, name);
    Object.assign(this, { epoch: sourceEpoch, watermark, ready: true });
    this.counts.bootstraps += 1;
  }

  /** It decodes before it looks at the epoch, and a failure loses the rest of the batch too. */
  private receive(deltas: any[]) {
    try {
      for (const delta of deltas) {
        const [key, name] = pair(delta, FEEDS[this.feed].inDelta);
        if (delta.epoch === this.epoch && delta.version <= this.watermark) continue;
        this.ready = delta.epoch === this.epoch && delta.version === this.watermark + 1;
        if (!this.ready) return;
        this.apply(key, name);
        this.watermark = delta.version;
        this.counts.applied += 1;
      }
    } catch {
      this.counts.undecodable += 1;
    }
  }

  private apply(key: string, name: string) {
    this.names.set(key, name);
    this.halted.delete(key);
  }
}

async function fetchFrom(consumer: Consumer) {
  const deltas: any[] = [];
  for await (const message of await consumer.fetch(FETCH)) deltas.push(message.json());
  return deltas;
}

function pair(json: any, [key, name]: readonly [string, string]): [string, string] {
  if (!(key in json && name in json)) throw new Error('a field is missing');
  return [String(json[key]), String(json[name])];
}
