import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  canonicalJson,
  decodeUtf8,
  deepFreeze,
  MAX_NESTING_DEPTH,
  parseExactJson,
} from './json.js';
import type { Parsed } from './parsed.js';

const RUNS = { seed: 8785, numRuns: 1000 };
const anyJson = fc.jsonValue({ maxDepth: 5, stringUnit: 'binary' });

function valueOf<T>(parsed: Parsed<T>) {
  if (!parsed.ok) throw new Error(parsed.reason);
  return parsed.value;
}

const reasonOf = (parsed: Parsed<unknown>) => (parsed.ok ? 'accepted' : parsed.reason);
const canonical = (value: unknown) => valueOf(canonicalJson(value));

describe('canonical JSON', () => {
  test.each([
    ['0000000000000000', '0'],
    ['8000000000000000', '0'],
    ['0000000000000001', '5e-324'],
    ['ffefffffffffffff', '-1.7976931348623157e+308'],
    ['4340000000000000', '9007199254740992'],
    ['4430000000000000', '295147905179352830000'],
    ['44b52d02c7e14af5', '9.999999999999997e+22'],
    ['44b52d02c7e14af6', '1e+23'],
    ['444b1ae4d6e2ef4f', '999999999999999900000'],
    ['444b1ae4d6e2ef50', '1e+21'],
    ['3eb0c6f7a0b5ed8c', '9.999999999999997e-7'],
    ['3eb0c6f7a0b5ed8d', '0.000001'],
    ['41b3de4355555554', '333333333.33333325'],
    ['becbf647612f3696', '-0.0000033333333333333333'],
    ['43143ff3c1cb0959', '1424953923781206.2'],
  ])('writes the double %s as %s, as appendix B of RFC 8785 does', (bits, text) => {
    expect(canonical(Buffer.from(bits, 'hex').readDoubleBE())).toBe(text);
  });

  test('orders names by UTF-16 units, and not by number, locale or code point', () => {
    const ordered = ['', '10', '9', 'B', 'a', 'ö', '€', '😀', '\ufb33'];
    const object = Object.fromEntries(ordered.toReversed().map((name) => [name, 0]));
    expect(canonical([object])).toBe(`[{${ordered.map((name) => `"${name}":0`).join()}}]`);
  });

  test('escapes only what it must, and never normalises', () => {
    expect(canonical('\b\t\n\f\r\0\x1f"\\')).toBe(String.raw`"\b\t\n\f\r\u0000\u001f\"\\"`);
    const literal = '/\x7f\u2028e\u0301😀';
    expect(canonical(literal)).toBe(`"${literal}"`);
  });

  test('keeps every value, whatever the order of its members', () => {
    const reversed = (_: string, value: any) =>
      value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
    fc.assert(
      fc.property(anyJson, (value) => {
        const text = JSON.stringify(value);
        expect(JSON.parse(canonical(value))).toEqual(JSON.parse(text));
        expect(canonical(JSON.parse(text, reversed))).toBe(canonical(value));
      }),
      RUNS,
    );
  });

  test('leaves out a member that is undefined', () => {
    expect(canonical({ a: undefined, b: null })).toBe('{"b":null}');
  });

  test.each([[NaN], [-Infinity], [1n], [new Date(0)], [new Map()], [undefined], ['\ud800']])(
    'refuses %o, which JSON would change',
    (value) => expect(canonicalJson([value]).ok).toBe(false),
  );

  test('refuses a cycle', () => {
    const cycle: unknown[] = [];
    cycle.push(cycle);
    expect(reasonOf(canonicalJson(cycle))).toMatch(/nests deeper/);
  });
});

describe('exact JSON', () => {
  test('reads any JSON, however it is laid out', () => {
    fc.assert(
      fc.property(anyJson, fc.nat(3), (value, indent) => {
        const text = JSON.stringify(value, null, indent);
        expect(valueOf(parseExactJson(text))).toEqual({
          value: JSON.parse(text),
          canonical: canonical(value),
        });
      }),
      RUNS,
    );
  });

  test('gives a value or a reason for any damage to a document', () => {
    const junk = fc.string({ unit: fc.constantFrom(...Array.from('{}[]":,\\-.e09u \0')) });
    fc.assert(
      fc.property(anyJson, fc.nat(), fc.nat(3), junk, (value, place, removed, inserted) => {
        const whole = JSON.stringify(value);
        const at = place % whole.length;
        const text = whole.slice(0, at) + inserted + whole.slice(at + removed);
        const parsed = parseExactJson(text);
        if (parsed.ok) expect(parsed.value.value).toEqual(JSON.parse(text));
        else expect(parsed.reason).toMatch(/^[^\0\n]{1,300}$/);
      }),
      RUNS,
    );
  });

  /** A numeral's exact value, as a whole number of very small units. */
  function exactly(numeral: string) {
    const [, whole, fraction = '', exponent = '0'] = /^(-?\d+)(?:\.(\d+))?(?:e(.+))?$/i.exec(
      numeral,
    )!;
    return BigInt(whole! + fraction) * 10n ** BigInt(500 + Number(exponent) - fraction.length);
  }

  test('refuses exactly the numbers that would come back as another', () => {
    const mantissa = fc.stringMatching(/^-?(0|[1-9]\d{0,19})(\.\d{1,12}0{0,9})?$/);
    const exponent = fc.integer({ min: -340, max: 320 });
    const numerals = fc.oneof(
      mantissa,
      fc.tuple(mantissa, fc.constantFrom('e', 'E'), exponent).map((parts) => parts.join('')),
      fc.bigInt(2n ** 53n - 5n, 2n ** 53n + 20n).map(String),
      fc.double({ noNaN: true, noDefaultInfinity: true }).map((n) => n.toPrecision(17)),
    );
    const seen = { true: 0, false: 0 };
    fc.assert(
      fc.property(numerals, (numeral) => {
        const double = Number(numeral);
        const survives = Number.isFinite(double) && exactly(String(double)) === exactly(numeral);
        expect(parseExactJson(`{"n": [${numeral}]}`).ok).toBe(survives);
        seen[`${survives}`] += 1;
      }),
      RUNS,
    );
    expect(Math.min(seen.true, seen.false)).toBeGreaterThan(200);
  });

  test.each(['9007199254740993', '0.10000000000000001', '1e-400'])(
    'names the field that holds %s, and takes it as a string',
    (numeral) => {
      expect(reasonOf(parseExactJson(`{"id":${numeral}}`))).toContain(`"${numeral}" (after "id")`);
      expect(parseExactJson(String.raw`{ "id":"\"\\", "${numeral}":"${numeral}"}`).ok).toBe(true);
    },
  );

  test.each([
    '{"a":1,"a":1}',
    String.raw`{"a":1,"\u0061":2}`,
    '{"a":{"b":1},"a":2}',
    '[{"b":[{"a":1,"c":"}","a":2}]}]',
  ])('refuses the repeated name in %s', (text) => {
    expect(reasonOf(parseExactJson(text))).toBe('the name "a" appears twice in one object');
  });

  test('allows one name in several objects, and as a value', () => {
    expect(parseExactJson('{"b": {"a": "a"}, "a": [{"a": 1}, {"a": "a:"}]}').ok).toBe(true);
  });

  test('refuses a lone surrogate in a value or a name, and takes a pair', () => {
    for (const text of [String.raw`"\ud83d"`, String.raw`{"\ude00\ud83d":1}`]) {
      expect(reasonOf(parseExactJson(text))).toMatch(/lone surrogate/);
    }
    expect(valueOf(parseExactJson(String.raw`"\ud83d\ude00"`)).canonical).toBe('"😀"');
  });

  test.each([
    ['[', ']'],
    ['{"a":', '}'],
  ])('follows %s to the limit of nesting, and no further', (open, close) => {
    const nested = (depth: number) =>
      parseExactJson(`${open.repeat(depth)}1${close.repeat(depth)}`);
    expect(nested(MAX_NESTING_DEPTH).ok).toBe(true);
    for (const depth of [MAX_NESTING_DEPTH + 1, 100_000]) {
      expect(reasonOf(nested(depth))).toBe('it nests deeper than 32 levels');
    }
  });

  test('keeps __proto__ as data', () => {
    const parsed = valueOf(parseExactJson('{"a": 1, "__proto__": {"admin": true}}'));
    expect(parsed.canonical).toBe('{"__proto__":{"admin":true},"a":1}');
    expect(Object.getPrototypeOf(parsed.value)).toBe(Object.prototype);
    expect(Object.keys(parsed.value as object)).toEqual(['a', '__proto__']);
  });
});

test('deepFreeze reaches every level', () => {
  const frozen = deepFreeze({ a: [{ b: 1 }] });
  expect(() => (frozen.a[0]!.b = 2)).toThrow(TypeError);
});

test('decodeUtf8 neither mends bytes nor drops a byte order mark', () => {
  for (const hex of ['ff', 'c080', 'eda080', 'e282']) {
    expect(reasonOf(decodeUtf8(Buffer.from(hex, 'hex')))).toBe('it is not UTF-8');
  }
  expect(valueOf(decodeUtf8(Buffer.from('\ufeffa')))).toBe('\ufeffa');
});
