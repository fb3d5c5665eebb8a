import { Buffer } from 'node:buffer';
import { canonicalJson } from '../base/index.js';
import { MAX_KEY_BYTES } from './limits.js';

/** Why this text cannot be a key, or `undefined` if it can. */
export function keyFault(key: string): string | undefined {
  if (key === '') return 'the key is empty';
  if (3 * key.length > MAX_KEY_BYTES && Buffer.byteLength(key) > MAX_KEY_BYTES)
    return `the key is over ${MAX_KEY_BYTES} bytes`;
  if (/\p{Cc}/u.test(key)) return 'the key has a control character';
  if (!key.isWellFormed()) return 'the key has a lone surrogate';
  return undefined;
}

/** Orders keys as their UTF-8 bytes, without encoding them. */
export function compareKeys(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let at = 0; at < shared; at++) {
    const x = a.charCodeAt(at);
    const y = b.charCodeAt(at);
    if (x !== y) return rank(x) - rank(y);
  }
  return a.length - b.length;
}

/** UTF-16 puts surrogates below U+E000, and UTF-8 puts what they stand for above U+FFFF. */
function rank(unit: number): number {
  return unit >= 0xd800 && unit <= 0xdfff ? unit + 0x10000 : unit;
}

/** A field's value, as its part of a key. */
export function partOf(value: unknown): string {
  if (typeof value === 'string') return value;
  const json = typeof value === 'object' ? canonicalJson(value) : undefined;
  return json?.ok ? json.value : String(value);
}

/** One field is the key as it stands. Several are joined by `|`, with `|` and `\` escaped. */
export function joinKey(parts: readonly string[]): string {
  if (parts.length === 1) return parts[0] ?? '';
  return parts.map((part) => part.replace(/[|\\]/g, '\\$&')).join('|');
}

export function splitKey(key: string, partCount: number): string[] {
  if (partCount === 1) return [key];
  const parts: string[] = [];
  let part = '';
  for (let at = 0; at < key.length; at++) {
    if (key[at] === '|') {
      parts.push(part);
      part = '';
    } else {
      if (key[at] === '\\') at += 1;
      part += key.charAt(at);
    }
  }
  return [...parts, part];
}
