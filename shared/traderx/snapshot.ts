import { createHash } from 'node:crypto';
import { isJsonObject, type JsonObject } from '../base/index.js';
import { MAX_KEY_BYTES, SNAPSHOT_SCHEMA_VERSION, type SnapshotRow } from '../feed/index.js';
import type { LatestPages, SnapshotFormat } from '../journal/index.js';
import { z } from 'zod';

const MAX_ID_DIGITS = String(Number.MAX_SAFE_INTEGER).length;

export interface TraderxShape {
  /** How the REST routes list the records. */
  readonly order: 'text' | 'number';
  /** The field that the checksum covers, beside the key. */
  readonly nameField: string;
  present(record: JsonObject): JsonObject;
}

export function traderxSnapshotSchema(record: z.ZodType): z.ZodType {
  return z.object({
    schemaVersion: z.literal(SNAPSHOT_SCHEMA_VERSION),
    sourceEpoch: z.int(),
    watermark: z.int(),
    records: z.array(record),
    count: z.int(),
    checksum: z.string(),
  });
}

/** The one JSON object that TraderX's subscriber reads. It has no way to show a withheld key. */
export function traderxSnapshot(shape: TraderxShape): SnapshotFormat {
  return async function* ({ epoch, version }, pages) {
    const checksum = createHash('sha256');
    let count = 0;
    yield Buffer.from(
      `{"schemaVersion":${SNAPSHOT_SCHEMA_VERSION},"sourceEpoch":${epoch},"watermark":${version},"records":[`,
    );
    for await (const page of shape.order === 'number' ? inNumberOrder(pages) : pages()) {
      let text = '';
      for (const row of page) {
        const record: unknown = JSON.parse(row.record ?? 'null');
        if (!isJsonObject(record)) continue;
        checksum.update(`${row.key}:${String(record[shape.nameField])};`);
        text += (count === 0 ? '' : ',') + JSON.stringify(shape.present(record));
        count += 1;
      }
      yield Buffer.from(text);
    }
    yield Buffer.from(`],"count":${count},"checksum":"sha256:${checksum.digest('hex')}"}`);
  };
}

/** Decimal keys of one length are in number order already. Longer ones are withheld, and count in the sum. */
async function* inNumberOrder(pages: LatestPages): AsyncGenerator<SnapshotRow<string>[]> {
  for (let digits = 1; digits <= MAX_ID_DIGITS; digits++) {
    yield* pages({ least: digits, most: digits < MAX_ID_DIGITS ? digits : MAX_KEY_BYTES });
  }
}
