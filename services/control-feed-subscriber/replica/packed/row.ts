/**
 * A row in a segment: the key's length in a byte, the record's in three, the version in six, and then the key and
 * the record's JSON, in UTF-8.
 */

import type { UsualRow } from '../../../../shared/feed/index.js';

const [KEY_LENGTH, RECORD_LENGTH, VERSION, KEY] = [0, 1, 4, 10];
const MAX_KEY_BYTES = 255;
const MAX_VERSION = 2 ** 48 - 1;
/** For no more than these, the call of `copy` costs more than the copying. */
const FEW_BYTES = 160;
/** Rows begin at a multiple of this, so that 32 bits can address 32 GiB. */
export const ALIGNMENT = 8;

export type Bytes = Pick<UsualRow, 'bytes' | 'words'>;

export interface Row {
  readonly key: string;
  readonly version: number;
  readonly json: string;
}

/** No less than it takes, without measuring it. Infinite if it cannot be a row. */
export function roomFor({ key, version, json }: Row): number {
  const isKeyFit =
    key.isWellFormed() &&
    (3 * key.length <= MAX_KEY_BYTES || Buffer.byteLength(key) <= MAX_KEY_BYTES);
  return isKeyFit && version <= MAX_VERSION
    ? aligned(KEY + 3 * (key.length + json.length))
    : Infinity;
}

export function writeRow(bytes: Buffer, at: number, { key, version, json }: Row): void {
  const keyBytes = writeKey(bytes, at + KEY, key);
  writeHeader(bytes, at, keyBytes, bytes.write(json, at + KEY + keyBytes), version);
}

export function roomForCopy(row: UsualRow): number {
  const keyBytes = row.keyEnd - row.keyStart;
  return keyBytes <= MAX_KEY_BYTES && row.version <= MAX_VERSION
    ? aligned(KEY + keyBytes + row.recordEnd - row.recordStart)
    : Infinity;
}

export function copyRow(to: Bytes, at: number, row: UsualRow): void {
  const keyBytes = copyBytes(row, row.keyStart, row.keyEnd, to, at + KEY);
  const recordBytes = copyBytes(row, row.recordStart, row.recordEnd, to, at + KEY + keyBytes);
  writeHeader(to.bytes, at, keyBytes, recordBytes, row.version);
}

function copyBytes(from: Bytes, start: number, end: number, to: Bytes, at: number): number {
  const length = end - start;
  if (length > FEW_BYTES) return from.bytes.copy(to.bytes, at, start, end);
  const [source, target] = [from.words, to.words];
  let n = 0;
  for (; n + 4 <= length; n += 4) target.setInt32(at + n, source.getInt32(start + n, true), true);
  for (; n < length; n++) target.setInt8(at + n, source.getInt8(start + n));
  return length;
}

function writeHeader(
  bytes: Buffer,
  at: number,
  keyBytes: number,
  recordBytes: number,
  version: number,
): void {
  bytes[at + KEY_LENGTH] = keyBytes;
  writeThreeBytes(bytes, at + RECORD_LENGTH, recordBytes);
  writeThreeBytes(bytes, at + VERSION, version);
  writeThreeBytes(bytes, at + VERSION + 3, version / 2 ** 24);
}

/** The low three. `writeUIntLE` spends longer on its arguments. */
function writeThreeBytes(bytes: Buffer, at: number, value: number): void {
  bytes[at] = value;
  bytes[at + 1] = value >>> 8;
  bytes[at + 2] = value >>> 16;
}

/** For a few letters, the call of `write` costs more than the copying. */
function writeKey(bytes: Buffer, at: number, key: string): number {
  for (let n = 0; n < key.length; n++) {
    const unit = key.charCodeAt(n);
    if (unit > 0x7f) return bytes.write(key, at);
    bytes[at + n] = unit;
  }
  return key.length;
}

export function sizeAt(bytes: Buffer, at: number): number {
  return aligned(endOfRecord(bytes, at) - at);
}

export function keyAt(bytes: Buffer, at: number): string {
  return bytes.toString('utf8', at + KEY, endOfKey(bytes, at));
}

/** It makes no string of a key that is ASCII. */
export function hasKeyAt(bytes: Buffer, at: number, key: string): boolean {
  for (let n = 0; n < key.length; n++) {
    const unit = key.charCodeAt(n);
    if (unit > 0x7f) return keyAt(bytes, at) === key;
    if (unit !== bytes[at + KEY + n]) return false;
  }
  return bytes[at + KEY_LENGTH] === key.length;
}

export function versionAt(bytes: Buffer, at: number): number {
  return bytes.readUIntLE(at + VERSION, 6);
}

export function jsonAt(bytes: Buffer, at: number): string {
  return bytes.toString('utf8', endOfKey(bytes, at), endOfRecord(bytes, at));
}

function endOfKey(bytes: Buffer, at: number): number {
  return at + KEY + (bytes[at + KEY_LENGTH] ?? 0);
}

function endOfRecord(bytes: Buffer, at: number): number {
  const length = at + RECORD_LENGTH;
  const [low, middle, high] = [bytes[length] ?? 0, bytes[length + 1] ?? 0, bytes[length + 2] ?? 0];
  return endOfKey(bytes, at) + (low | (middle << 8) | (high << 16));
}

function aligned(bytes: number): number {
  return Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;
}
