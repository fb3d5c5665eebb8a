import { survivesParsing } from '../../base/index.js';
import { spellDecimal, spellerOf } from '../../feed/index.js';
import { defineForm, Unfit, type Form } from './form.js';

/** Which of the two a field takes. With both, a value is a number wherever that is exact. */
export type Numeric = 'number' | 'string' | 'either';

const ROUNDED = new Unfit('a number that a double would round');
const NOT_FINITE = new Unfit('NaN or an infinity');
const NOT_A_NUMBER = new Unfit('text that is no number');

function decimalOf(value: unknown): string | undefined {
  const isNumeric = typeof value === 'number' || typeof value === 'string';
  return isNumeric ? spellDecimal(String(value)) : undefined;
}

export function integerForm(takes: Numeric): Form {
  const write = (value: unknown): string | undefined => {
    // Past 2^53, a double's shortest decimal is not its value.
    const text = Number.isInteger(value) ? BigInt(Number(value)).toString() : decimalOf(value);
    return text !== undefined && /^-?\d+$/.test(text) ? text : undefined;
  };
  return defineForm({
    name: `integer as ${takes}`,
    spelling: takes === 'string' ? 'decimal(0)' : 'number',
    read(text) {
      if (takes === 'string') return spellDecimal(text);
      const number = Number(text);
      if (text.length <= 15 || BigInt(number) === BigInt(text)) return number;
      return takes === 'number' ? ROUNDED : spellDecimal(text);
    },
    // The database decides whether to round a fraction.
    write: (value) => write(value) ?? decimalOf(value),
    textOf: write,
  });
}

/** With no scale, each value has its own. */
export function decimalForm(takes: Numeric, scale: number | undefined): Form {
  return defineForm({
    name: takes === 'number' ? 'decimal as number' : `decimal(${scale ?? ''}) as ${takes}`,
    spelling: takes === 'string' ? `decimal(${scale ?? 0})` : 'number',
    read(text) {
      const decimal = spellDecimal(text);
      if (decimal === undefined) return NOT_A_NUMBER;
      if (takes !== 'string' && survivesParsing(decimal)) return Number(decimal);
      if (takes !== 'number') return scale === undefined ? text : spellDecimal(text, scale);
      return /\d/.test(decimal) ? ROUNDED : NOT_FINITE;
    },
    write: decimalOf,
  });
}

export function floatForm(takes: Numeric, isSingle: boolean): Form {
  const spell = spellerOf('float');
  const shortest = isSingle ? shortestSingle : (number: number): number => number;
  // Adding zero turns -0, which JSON cannot tell from 0, into it.
  const numberIn = (text: string): number => shortest(Number(text)) + 0;
  return defineForm({
    name: `${isSingle ? 'single' : 'double'} as ${takes}`,
    spelling: 'float',
    read(text) {
      const number = numberIn(text);
      if (takes !== 'string' && Number.isFinite(number)) return number;
      return takes === 'number' ? NOT_FINITE : String(number);
    },
    write(value) {
      const decimal = decimalOf(value);
      const isTooLarge =
        decimal !== undefined && /\d/.test(decimal) && !Number.isFinite(Number(decimal));
      return isTooLarge ? undefined : decimal && String(Number(decimal));
    },
    same(stored, other) {
      const spelled = spell(String(other));
      const exactly = isSingle ? Math.fround(Number(stored)) : Number(stored);
      return spelled === String(stored) || spelled === String(exactly);
    },
    partOf: (text) => String(numberIn(text)),
  });
}

/** The fewest digits that are still the same 32-bit float. */
function shortestSingle(number: number): number {
  for (let digits = 1; digits < 9; digits++) {
    const shorter = Number(number.toPrecision(digits));
    if (Math.fround(shorter) === Math.fround(number)) return shorter;
  }
  return Number(number.toPrecision(9));
}

/** `yes` and `no` are the column's own texts. */
export function booleanForm(yes: string, no: string): Form {
  const spell = spellerOf('boolean');
  const other = new Unfit('a number other than 0 and 1');
  const read = (text: string): boolean | Unfit => {
    const spelled = spell(spellDecimal(text) ?? text);
    return spelled === undefined ? other : spelled === 'true';
  };
  return defineForm({
    name: 'boolean',
    spelling: 'boolean',
    read,
    write: (value) => (typeof value === 'boolean' ? (value ? yes : no) : undefined),
    partOf(text) {
      const value = read(text);
      return typeof value === 'boolean' ? String(value) : text;
    },
    textOf(part) {
      if (part === 'true' || part === 'false') return part === 'true' ? yes : no;
      return yes === '1' && /^-?\d+$/.test(part) ? part : undefined;
    },
  });
}
