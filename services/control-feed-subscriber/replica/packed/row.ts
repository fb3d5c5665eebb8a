/**
 * A row in a segment: the key's length in a byte, the record's in three, the version in six, and then the key and
 * the record's JSON, in UTF-8.
 */

const [KEY_LENGTH, RECORD_LENGTH, VERSION, KEY] = [0, 1, 4, 10];
const MAX_KEY_BYTES = 255;
const MAX_VERSION = 2 ** 48 - 1;
/** Rows begin at a multiple of this, so that 32 bits can address 32 GiB. */
export const ALIGNMENT = 8;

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
  bytes[at + KEY_LENGTH] = keyBytes;
  bytes.writeUIntLE(bytes.write(json, at + KEY + keyBytes), at + RECORD_LENGTH, 3);
  bytes.writeUIntLE(version, at + VERSION, 6);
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
  return endOfKey(bytes, at) + bytes.readUIntLE(at + RECORD_LENGTH, 3);
}

function aligned(bytes: number): number {
  return Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;
}
