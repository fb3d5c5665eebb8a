import { Buffer, isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { z } from 'zod';
import {
  ControlfeedError,
  describeIssues,
  isJsonObject,
  jsonString,
  nestsTooDeep,
  parseJson,
  quote,
  TOO_DEEP,
  type JsonObject,
  type Parsed,
} from '../base/index.js';
import type { Position } from './chain.js';
import { hashSchema } from './delta.js';
import { keyFault } from './key.js';
import { MAX_RECORD_BYTES } from './limits.js';
import { isKeyBefore, usualRowAt, wordsOf, type KeyBytes, type UsualRow } from './usual-row.js';

export const SNAPSHOT_SCHEMA_VERSION = 1;
const MAX_LINE_BYTES = MAX_RECORD_BYTES + 4096;
const NEWLINE = 0x0a;
/** A carriage return, which no snapshot has. It is sent to a client that asks, which must take it out. */
export const SNAPSHOT_HEARTBEAT = 0x0d;

/** A key that is present, with its record, or withheld, with none. */
export interface SnapshotRow<Content> {
  readonly key: string;
  readonly version: number;
  readonly record: Content | undefined;
}

/** Writes a snapshot from pages of canonical records in key order. Page size leaves no trace. */
export async function* writeSnapshot(
  source: string,
  head: Position,
  pages: AsyncIterable<readonly SnapshotRow<string>[]>,
): AsyncGenerator<Uint8Array> {
  const checksum = createHash('sha256');
  const covered = (text: string): Uint8Array => {
    const bytes = Buffer.from(text);
    checksum.update(bytes);
    return bytes;
  };

  const { epoch, version: watermark, hash } = head;
  const header = { schemaVersion: SNAPSHOT_SCHEMA_VERSION, source, epoch, watermark, hash };
  yield covered(`${JSON.stringify(header)}\n`);
  let count = 0;
  for await (const page of pages) {
    count += page.length;
    yield covered(page.map(writeRow).join(''));
  }
  yield Buffer.from(`${JSON.stringify({ count, checksum: `sha256:${checksum.digest('hex')}` })}\n`);
}

function writeRow({ key, version, record }: SnapshotRow<string>): string {
  const content = record === undefined ? '"withheld":true' : `"record":${record}`;
  return `{"key":${jsonString(key)},"version":${version},${content}}\n`;
}

const headerSchema = z.object({
  schemaVersion: z.literal(SNAPSHOT_SCHEMA_VERSION),
  source: z.string(),
  epoch: z.int().positive(),
  watermark: z.int().nonnegative(),
  hash: hashSchema,
});

/**
 * Checks a snapshot as it arrives, and throws `SNAPSHOT_INVALID` at its first fault. Rows are handed
 * over before the checksum is known, so they must be kept aside until `finish` has returned.
 */
export class SnapshotReader {
  private readonly checksum = createHash('sha256');
  private unfinishedLine: Uint8Array = new Uint8Array();
  private lineNumber = 0;
  private position: Position | undefined;
  private lastKey = bytesOf('');
  private count = 0;
  private complete = false;

  constructor(
    private readonly source: string,
    private readonly onRow: (row: SnapshotRow<JsonObject>) => void,
    /** Is offered most rows before their records are parsed. For one that it takes, that is left to it. */
    private readonly takeUnread?: (row: UsualRow) => boolean,
  ) {}

  /** The chunk must not be written to afterwards. */
  push(chunk: Uint8Array): void {
    const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    const [start, end] = [bytes.indexOf(NEWLINE) + 1, bytes.lastIndexOf(NEWLINE) + 1];
    if (end > 0) {
      this.readLines(Buffer.concat([this.unfinishedLine, bytes.subarray(0, start)]));
      this.readLines(bytes.subarray(start, end));
    }
    this.unfinishedLine = Buffer.concat(
      end > 0 ? [bytes.subarray(end)] : [this.unfinishedLine, bytes],
    );
    if (this.unfinishedLine.length > MAX_LINE_BYTES) throw this.tooLong();
  }

  finish(): Position {
    if (!this.complete || this.position === undefined) throw this.invalid('it is cut short');
    if (this.unfinishedLine.length > 0) throw this.invalid('it goes on after its checksum');
    return this.position;
  }

  private readLines(bytes: Buffer): void {
    if (!isUtf8(bytes)) throw this.invalid('it is not UTF-8');
    const words = wordsOf(bytes);
    for (let start = 0, end; (end = bytes.indexOf(NEWLINE, start)) !== -1; start = end + 1) {
      if (end - start > MAX_LINE_BYTES) throw this.tooLong();
      this.lineNumber += 1;
      if (this.complete) throw this.invalid('it goes on after its checksum');
      const usual = usualRowAt(bytes, words, start, end);
      if (usual !== undefined && this.readUsualRow(usual)) continue;
      const line = this.must(parseJson(bytes.toString('utf8', start, end)));
      if (!isJsonObject(line)) throw this.invalid('the line is not an object');

      if (this.position === undefined) this.position = this.readHeader(line);
      else if ('key' in line) this.readRow(line, this.position.version);
      else this.readTrailer(line, bytes.subarray(0, start));
    }
    if (!this.complete) this.checksum.update(bytes);
  }

  private readHeader(line: JsonObject): Position {
    const header = headerSchema.safeParse(line);
    if (!header.success) throw this.invalid(describeIssues(header.error));
    const { source, epoch, watermark, hash } = header.data;
    if (source !== this.source) throw this.invalid(`it is a snapshot of ${quote(source)}`);
    return { epoch, version: watermark, hash };
  }

  /**
   * It parses no more than the record. If that is whole JSON, the line can mean nothing else. Says whether it has
   * dealt with the row: whatever is wrong with one is for `readRow` to put into words.
   */
  private readUsualRow(row: UsualRow): boolean {
    const { bytes, version } = row;
    if (version > (this.position?.version ?? 0) || !isKeyBefore(this.lastKey, row)) return false;
    if (this.takeUnread?.(row) !== true) {
      const record = parseJson(bytes.toString('utf8', row.recordStart, row.recordEnd));
      if (!record.ok || !isJsonObject(record.value) || nestsTooDeep(record.value)) return false;
      const key = bytes.toString('utf8', row.keyStart, row.keyEnd);
      this.onRow({ key, version, record: record.value });
    }
    this.lastKey = row;
    this.count += 1;
    return true;
  }

  private readRow({ key, version, record, withheld }: JsonObject, watermark: number): void {
    if (typeof key !== 'string') throw this.invalid('the key is not text');
    const fault = keyFault(key);
    if (fault !== undefined) throw this.invalid(fault);
    const keyBytes = bytesOf(key);
    if (!isKeyBefore(this.lastKey, keyBytes)) throw this.invalid(`${quote(key)} is out of order`);
    if (typeof version !== 'number' || !Number.isInteger(version) || version < 1) {
      throw this.invalid(`${quote(key)} has no version`);
    }
    if (version > watermark) throw this.invalid(`${quote(key)} is newer than the watermark`);
    if (nestsTooDeep(record)) throw this.invalid(`${quote(key)}: ${TOO_DEEP}`);

    if (withheld === true) this.onRow({ key, version, record: undefined });
    else if (isJsonObject(record)) this.onRow({ key, version, record });
    else throw this.invalid(`${quote(key)} has no record`);
    this.lastKey = keyBytes;
    this.count += 1;
  }

  private readTrailer({ count, checksum }: JsonObject, before: Uint8Array): void {
    if (count !== this.count) throw this.invalid(`its count is not the ${this.count} rows it has`);
    if (checksum !== `sha256:${this.checksum.update(before).digest('hex')}`) {
      throw this.invalid('its checksum does not match');
    }
    this.complete = true;
  }

  private must<T>(parsed: Parsed<T>): T {
    if (!parsed.ok) throw this.invalid(parsed.reason);
    return parsed.value;
  }

  private tooLong(): ControlfeedError {
    return this.invalid(`the next line is longer than ${MAX_LINE_BYTES} bytes`);
  }

  private invalid(reason: string): ControlfeedError {
    return new ControlfeedError(
      'SNAPSHOT_INVALID',
      `the snapshot is invalid at line ${this.lineNumber}: ${reason}`,
    );
  }
}

function bytesOf(key: string): KeyBytes {
  const bytes = Buffer.from(key);
  return { bytes, keyStart: 0, keyEnd: bytes.length };
}
