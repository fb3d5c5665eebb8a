import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareKeys, joinKey, keyFault, splitKey } from './key.js';

const RUNS = { seed: 255, numRuns: 2000 };

test('keys are ordered as their UTF-8 bytes', () => {
  const edges = [
    0x41, 0x7f, 0x80, 0x7ff, 0x800, 0xd7ff, 0xe000, 0xffff, 0x10000, 0x10001, 0x10ffff,
  ];
  const key = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.string({
      unit: fc.constantFrom(...edges.map((n) => String.fromCodePoint(n))),
      maxLength: 3,
    }),
  );
  fc.assert(
    fc.property(key, key, (a, b) => {
      expect(Math.sign(compareKeys(a, b))).toBe(Buffer.compare(Buffer.from(a), Buffer.from(b)));
    }),
    RUNS,
  );
});

test('a joined key splits into the same parts', () => {
  const part = fc.string({ unit: fc.constantFrom('|', '\\', 'a', '😀'), maxLength: 4 });
  fc.assert(
    fc.property(fc.array(part, { minLength: 1, maxLength: 4 }), (parts) => {
      expect(splitKey(joinKey(parts), parts.length)).toEqual(parts);
    }),
    RUNS,
  );
});

test('only a key of several fields is escaped', () => {
  expect(joinKey(['a|b\\'])).toBe('a|b\\');
  expect(joinKey(['a|b\\', '7'])).toBe(String.raw`a\|b\\|7`);
});

test.each([
  ['', 'the key is empty'],
  ['é'.repeat(128), 'the key is over 255 bytes'],
  ['a\nb', 'the key has a control character'],
  ['a\x7f', 'the key has a control character'],
  ['a\x85', 'the key has a control character'],
  ['a\ud800', 'the key has a lone surrogate'],
  ['€'.repeat(85), undefined],
  [' 😀 ', undefined],
])('key %#: %j', (key, fault) => expect(keyFault(key)).toBe(fault));
