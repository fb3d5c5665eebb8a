/**
 * One value can be written in many ways: `1.5` and `1.50`, or a uuid in either case. A spelling picks one,
 * so that a row has one key. A source names the spelling of each part of its key, and tells its replicas.
 */
import { Buffer } from 'node:buffer';
import { parseExactJson, survivesParsing } from '../base/index.js';
import { joinKey, partOf, splitKey } from './key.js';
import { spellDate, spellTimestamp } from './spelling-of-times.js';

/** Gives nothing for text that is no value of its kind. */
export type Spell = (text: string) => string | undefined;

const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)\.?(\d*)(?:e([+-]?\d{1,3}))?$/i;
const USUAL_INTEGER = /^[1-9]\d{0,14}$/;
const UUID = /^\{?([\da-f]{8})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{12})\}?$/;

const NOT_FINITE = new Map([
  ['nan', 'NaN'],
  ...['inf', 'infinity'].flatMap((word) => [
    [word, 'Infinity'] as const,
    [`+${word}`, 'Infinity'] as const,
    [`-${word}`, '-Infinity'] as const,
  ]),
]);

const BOOLEANS = new Map([
  ...['true', 't', '1'].map((word) => [word, 'true'] as const),
  ...['false', 'f', '0'].map((word) => [word, 'false'] as const),
]);

/** With no exponent, and no more zeros than it takes to have `scale` digits after the point. */
export function spellDecimal(text: string, scale = 0): string | undefined {
  if (scale === 0 && USUAL_INTEGER.test(text)) return text;
  const match = DECIMAL.exec(text.trim());
  if (match === null) return NOT_FINITE.get(text.toLowerCase());
  const [, sign, whole = '', fraction = '', exponent = '0'] = match;
  const point = whole.length + Number(exponent);
  const digits = '0'.repeat(Math.max(0, -point)) + (whole + fraction).padEnd(point, '0');
  const before = digits.slice(0, Math.max(0, point)).replace(/^0+/, '');
  const after = withoutTrailing('0', digits.slice(Math.max(0, point)));
  const minus = sign === '-' && before + after !== '' ? '-' : '';
  const decimals = after.padEnd(scale, '0');
  return `${minus}${before || '0'}${decimals === '' ? '' : '.'}${decimals}`;
}

/** As JSON writes the number, unless that would change it. */
function spellNumber(text: string): string | undefined {
  if (USUAL_INTEGER.test(text)) return text;
  const decimal = spellDecimal(text);
  return decimal !== undefined && survivesParsing(decimal) ? String(Number(decimal)) : decimal;
}

function spellFloat(text: string): string | undefined {
  const decimal = spellDecimal(text);
  return decimal && String(Number(decimal));
}

/** A pattern that ends in `+$` would take time by the square of a long run. */
export function withoutTrailing(character: string, text: string): string {
  let end = text.length;
  while (text[end - 1] === character) end -= 1;
  return text.slice(0, end);
}

function spellBase64(encoding: 'base64' | 'base64url'): Spell {
  return (text) =>
    /^[\w+/-]*={0,2}$/.test(text) ? Buffer.from(text, 'base64').toString(encoding) : undefined;
}

function spellJson(text: string): string | undefined {
  const json = parseExactJson(text);
  return json.ok ? partOf(json.value.value) : undefined;
}

function spellArray(spell: Spell): Spell {
  const respell = (item: unknown): unknown => {
    if (Array.isArray(item)) return item.map(respell);
    return typeof item === 'string' ? (spell(item) ?? item) : item;
  };
  return (text) => {
    const json = parseExactJson(text);
    return json.ok && Array.isArray(json.value.value)
      ? partOf(respell(json.value.value))
      : undefined;
  };
}

const SPELLINGS = new Map<string, Spell>([
  ['padded', (text) => withoutTrailing(' ', text)],
  ['number', spellNumber],
  ['float', spellFloat],
  ['boolean', (text) => BOOLEANS.get(text.toLowerCase())],
  ['uuid', (text) => UUID.exec(text.toLowerCase())?.slice(1).join('-')],
  ['date', spellDate],
  ['timestamp', spellTimestamp],
  [
    'hex',
    (text) => (/^[\da-f]*$/i.test(text) && text.length % 2 === 0 ? text.toLowerCase() : undefined),
  ],
  ['base64', spellBase64('base64')],
  ['base64url', spellBase64('base64url')],
  ['json', spellJson],
]);

/** `text`, and any name that a later release adds, leaves the text as it is. */
export function spellerOf(spelling: string): Spell {
  if (spelling.endsWith('[]')) return spellArray(spellerOf(spelling.slice(0, -2)));
  const [, scale] = /^decimal\((\d{1,4})\)$/.exec(spelling) ?? [];
  if (scale !== undefined) return (text) => spellDecimal(text, Number(scale));
  return SPELLINGS.get(spelling) ?? ((text) => text);
}

/** Whatever cannot be spelled stays as it is, and is then the key of no row. */
export function keySpellerOf(spellings: readonly string[]): (key: string) => string {
  const spellers = spellings.map(spellerOf);
  const [only] = spellers;
  if (spellings.every((spelling) => spelling === 'text')) return (key) => key;
  if (only !== undefined && spellers.length === 1) return (key) => only(key) ?? key;
  return (key) => {
    const parts = splitKey(key, spellers.length);
    if (parts.length !== spellers.length) return key;
    return joinKey(parts.map((part, at) => spellers[at]?.(part) ?? part));
  };
}
