/** Finds the parts of a snapshot's line without parsing it, if it is as `writeSnapshot` writes nearly all. */
import { Buffer } from 'node:buffer';
import { MAX_KEY_BYTES } from './limits.js';

const BEFORE_KEY = markOf('{"key":"');
const BEFORE_VERSION = markOf('","version":');
const BEFORE_RECORD = markOf(',"record":');
const [QUOTE, BACKSLASH, CLOSING_BRACE, ZERO] = [0x22, 0x5c, 0x7d, 0x30];
const MAX_DIGITS = 15;

/** Places in `bytes`. The key is a good one, with no escape. Nothing has looked at the record. */
export interface UsualRow {
  readonly bytes: Buffer;
  /** The same bytes, to be read four at a time. */
  readonly words: DataView;
  readonly keyStart: number;
  readonly keyEnd: number;
  readonly version: number;
  readonly recordStart: number;
  readonly recordEnd: number;
}

export function wordsOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** The line must be UTF-8, and have its newline at `end`. */
export function usualRowAt(
  bytes: Buffer,
  words: DataView,
  start: number,
  end: number,
): UsualRow | undefined {
  if (!hasAt(words, start, BEFORE_KEY) || bytes[end - 1] !== CLOSING_BRACE) return undefined;
  const keyStart = start + BEFORE_KEY.length;
  let keyEnd = keyStart;
  while (isPlainAt(bytes, keyEnd)) keyEnd += 1;
  if (keyEnd === keyStart || keyEnd - keyStart > MAX_KEY_BYTES) return undefined;
  if (!hasAt(words, keyEnd, BEFORE_VERSION)) return undefined;

  const digitsStart = keyEnd + BEFORE_VERSION.length;
  let at = digitsStart;
  let version = 0;
  for (let digit; (digit = (bytes[at] ?? 0) - ZERO) >= 0 && digit <= 9; at++)
    version = 10 * version + digit;
  if (version === 0 || bytes[digitsStart] === ZERO || at - digitsStart > MAX_DIGITS)
    return undefined;
  if (!hasAt(words, at, BEFORE_RECORD)) return undefined;
  const recordStart = at + BEFORE_RECORD.length;
  return { bytes, words, keyStart, keyEnd, version, recordStart, recordEnd: end - 1 };
}

export type KeyBytes = Pick<UsualRow, 'bytes' | 'keyStart' | 'keyEnd'>;

/** As `Buffer.compare`, whose call costs more than a short key does. */
export function isKeyBefore(a: KeyBytes, b: KeyBytes): boolean {
  for (let x = a.keyStart, y = b.keyStart; y < b.keyEnd; x++, y++) {
    if (x === a.keyEnd) return true;
    const order = (a.bytes[x] ?? 0) - (b.bytes[y] ?? 0);
    if (order !== 0) return order < 0;
  }
  return false;
}

/** A text of 8 to 12 bytes, as three words that cover it. */
interface Mark {
  readonly length: number;
  readonly first: number;
  readonly second: number;
  readonly last: number;
}

function markOf(text: string): Mark {
  const wordAt = (at: number): number => Buffer.from(text).readInt32LE(at);
  return {
    length: text.length,
    first: wordAt(0),
    second: wordAt(4),
    last: wordAt(text.length - 4),
  };
}

function hasAt(words: DataView, start: number, { length, first, second, last }: Mark): boolean {
  return (
    start + length <= words.byteLength &&
    words.getInt32(start, true) === first &&
    words.getInt32(start + 4, true) === second &&
    words.getInt32(start + length - 4, true) === last
  );
}

/** Whether it is part of a character that is no control and needs no escape. */
function isPlainAt(bytes: Buffer, at: number): boolean {
  const byte = bytes[at] ?? 0;
  if (byte === 0xc2) return (bytes[at + 1] ?? 0) >= 0xa0;
  return byte >= 0x20 && byte !== QUOTE && byte !== BACKSLASH && byte !== 0x7f;
}
