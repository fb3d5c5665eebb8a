/** Finds the parts of a snapshot's line without parsing it, if it is as `writeSnapshot` writes nearly all. */
import { Buffer } from 'node:buffer';
import { MAX_KEY_BYTES } from './limits.js';

const BEFORE_KEY = Buffer.from('{"key":"');
const BEFORE_VERSION = Buffer.from('","version":');
const BEFORE_RECORD = Buffer.from(',"record":');
const [QUOTE, BACKSLASH, CLOSING_BRACE, ZERO] = [0x22, 0x5c, 0x7d, 0x30];
const MAX_DIGITS = 15;

/** Places in `bytes`. The key is a good one, with no escape. Nothing has looked at the record. */
export interface UsualRow {
  readonly bytes: Buffer;
  readonly keyStart: number;
  readonly keyEnd: number;
  readonly version: number;
  readonly recordStart: number;
  readonly recordEnd: number;
}

/** The line must be UTF-8, and have its newline at `end`. */
export function usualRowAt(bytes: Buffer, start: number, end: number): UsualRow | undefined {
  if (!hasAt(bytes, start, BEFORE_KEY) || bytes[end - 1] !== CLOSING_BRACE) return undefined;
  const keyStart = start + BEFORE_KEY.length;
  let keyEnd = keyStart;
  while (isPlainAt(bytes, keyEnd)) keyEnd += 1;
  if (keyEnd === keyStart || keyEnd - keyStart > MAX_KEY_BYTES) return undefined;
  if (!hasAt(bytes, keyEnd, BEFORE_VERSION)) return undefined;

  const digitsStart = keyEnd + BEFORE_VERSION.length;
  let at = digitsStart;
  let version = 0;
  for (let digit; (digit = (bytes[at] ?? 0) - ZERO) >= 0 && digit <= 9; at++)
    version = 10 * version + digit;
  if (version === 0 || bytes[digitsStart] === ZERO || at - digitsStart > MAX_DIGITS)
    return undefined;
  if (!hasAt(bytes, at, BEFORE_RECORD)) return undefined;
  const recordStart = at + BEFORE_RECORD.length;
  return { bytes, keyStart, keyEnd, version, recordStart, recordEnd: end - 1 };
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

function hasAt(bytes: Buffer, start: number, text: Buffer): boolean {
  for (let at = 0; at < text.length; at++) if (bytes[start + at] !== text[at]) return false;
  return true;
}

/** Whether it is part of a character that is no control and needs no escape. */
function isPlainAt(bytes: Buffer, at: number): boolean {
  const byte = bytes[at] ?? 0;
  if (byte === 0xc2) return (bytes[at + 1] ?? 0) >= 0xa0;
  return byte >= 0x20 && byte !== QUOTE && byte !== BACKSLASH && byte !== 0x7f;
}
