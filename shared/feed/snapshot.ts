import { Buffer } from 'node:buffer';
import { createHash } from 'node:crypto';
import { z } from 'zod';
import {
  ControlfeedError,
  decodeUtf8,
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
import { compareKeys, keyFault } from './key.js';
import { MAX_RECORD_BYTES } from './limits.js';

export const SNAPSHOT_SCHEMA_VERSION = 1;
const MAX_LINE_BYTES = MAX_RECORD_BYTES + 4096;
const NEWLINE = 0x0a;
/** How `writeRow` begins a row whose key needs no escape. */
const USUAL_ROW = /^\{"key":"([ !#-[\]-\uffff]*)","version":([1-9]\d{0,14}),"record":/;
/** From this length, V8 keeps the whole of a text alive for the sake of a part of it. */
const SHORTEST_SLICE = 13;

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
  private lastKey = '';
  private count = 0;
  private complete = false;

  constructor(
    private readonly source: string,
    /** `json` is the record's own text, where that could be told. It is not to be kept as a string. */
    private readonly onRow: (row: SnapshotRow<JsonObject>, json?: string) => void,
  ) {}

  push(chunk: Uint8Array): void {
    const bytes = Buffer.concat([this.unfinishedLine, chunk]);
    const end = bytes.lastIndexOf(NEWLINE) + 1;
    this.unfinishedLine = bytes.subarray(end);
    if (end > 0) this.readLines(bytes.subarray(0, end));
    if (this.unfinishedLine.length > MAX_LINE_BYTES) throw this.tooLong();
  }

  finish(): Position {
    if (!this.complete || this.position === undefined) throw this.invalid('it is cut short');
    if (this.unfinishedLine.length > 0) throw this.invalid('it goes on after its checksum');
    return this.position;
  }

  private readLines(bytes: Uint8Array): void {
    const text = this.must(decodeUtf8(bytes));
    for (let start = 0, end; (end = text.indexOf('\n', start)) !== -1; start = end + 1) {
      const json = text.slice(start, end);
      if (isTooLong(json)) throw this.tooLong();
      this.lineNumber += 1;
      if (this.complete) throw this.invalid('it goes on after its checksum');
      if (this.position !== undefined && this.readUsualRow(json, this.position.version)) continue;
      const line = this.must(parseJson(json));
      if (!isJsonObject(line)) throw this.invalid('the line is not an object');

      if (this.position === undefined) this.position = this.readHeader(line);
      else if ('key' in line) this.readRow(line, this.position.version);
      else this.readTrailer(line, text.slice(0, start));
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

  /** It parses only the record. If that is whole JSON, the line can mean nothing else. Says whether it was. */
  private readUsualRow(line: string, watermark: number): boolean {
    const found = USUAL_ROW.exec(line);
    if (found === null || !line.endsWith('}')) return false;
    const json = line.slice(found[0].length, -1);
    const record = parseJson(json);
    if (!record.ok) return false;
    const name = found[1] ?? '';
    const key: unknown = name.length < SHORTEST_SLICE ? name : JSON.parse(`"${name}"`);
    this.readRow({ key, version: Number(found[2]), record: record.value }, watermark, json);
    return true;
  }

  private readRow(
    { key, version, record, withheld }: JsonObject,
    watermark: number,
    json?: string,
  ): void {
    if (typeof key !== 'string') throw this.invalid('the key is not text');
    const fault = keyFault(key);
    if (fault !== undefined) throw this.invalid(fault);
    if (compareKeys(this.lastKey, key) >= 0) throw this.invalid(`${quote(key)} is out of order`);
    if (typeof version !== 'number' || !Number.isInteger(version) || version < 1) {
      throw this.invalid(`${quote(key)} has no version`);
    }
    if (version > watermark) throw this.invalid(`${quote(key)} is newer than the watermark`);
    if (nestsTooDeep(record)) throw this.invalid(`${quote(key)}: ${TOO_DEEP}`);

    if (withheld === true) this.onRow({ key, version, record: undefined });
    else if (isJsonObject(record)) this.onRow({ key, version, record }, json);
    else throw this.invalid(`${quote(key)} has no record`);
    this.lastKey = key;
    this.count += 1;
  }

  private readTrailer({ count, checksum }: JsonObject, textBefore: string): void {
    if (count !== this.count) throw this.invalid(`its count is not the ${this.count} rows it has`);
    if (checksum !== `sha256:${this.checksum.update(textBefore).digest('hex')}`) {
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

/** A UTF-16 unit takes at most three bytes, so most lines need no measuring. */
function isTooLong(line: string): boolean {
  return 3 * line.length > MAX_LINE_BYTES && Buffer.byteLength(line) > MAX_LINE_BYTES;
}
