import { setImmediate as nextTurn } from 'node:timers/promises';
import { z } from 'zod';
import { ControlfeedError } from '../base/index.js';
import {
  assertReplayable,
  probeAnswerSchema,
  readDelta,
  SNAPSHOT_HEARTBEAT,
  type Delta,
  type FeedReader,
  type Probe,
  type ProbeAnswer,
} from '../feed/index.js';
import type { ServiceClient } from './service-client.js';

const JOURNAL_PAGE_ENTRIES = 1000;

const journalSchema = z.object({ entries: z.array(z.unknown()), replayFloor: z.int().optional() });

/** A source's routes, as a subscriber calls them. */
export class FeedClient implements FeedReader {
  private readonly path: string;

  constructor(
    private readonly service: ServiceClient,
    source: string,
  ) {
    this.path = `/feeds/${source}`;
  }

  async snapshot(signal: AbortSignal): Promise<AsyncIterable<Uint8Array>> {
    const call = {
      path: `${this.path}/snapshot`,
      headers: { 'cache-control': 'max-stale', prefer: 'heartbeats' },
      signal,
    };
    return oneEachTurn(withoutHeartbeats(await this.service.open(call)));
  }

  probe(probe: Probe, signal: AbortSignal): Promise<ProbeAnswer> {
    const call = { method: 'POST', path: `${this.path}/head`, body: probe, signal } as const;
    return this.service.json(call, probeAnswerSchema);
  }

  async journal(after: number, signal: AbortSignal): Promise<Delta[]> {
    const query = { after, limit: JOURNAL_PAGE_ENTRIES };
    const call = { path: `${this.path}/journal`, query, signal };
    const { entries, replayFloor } = await this.service.json(call, journalSchema);
    assertReplayable(after, replayFloor);
    return entries.map((entry) => {
      const delta = readDelta(entry);
      if (delta.ok) return delta.value;
      const message = `${this.service.address} sent an entry that is no delta: ${delta.reason}`;
      throw new ControlfeedError('BAD_RESPONSE', message);
    });
  }
}

async function* withoutHeartbeats(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  for await (const chunk of chunks) {
    const hasOne = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length).includes(
      SNAPSHOT_HEARTBEAT,
    );
    yield hasOne ? chunk.filter((byte) => byte !== SNAPSHOT_HEARTBEAT) : chunk;
  }
}

/** A fast source keeps the socket full, and Node would read megabytes of it before doing anything else. */
async function* oneEachTurn(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  for await (const chunk of chunks) {
    yield chunk;
    await nextTurn();
  }
}
