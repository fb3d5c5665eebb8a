import fc from 'fast-check';
import { expect, test } from 'vitest';
import { marked, shortened } from '../../services/console/page/marked.js';

test('what is marked holds the whole difference, and what is not is the same on both sides', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', ' ', '"', '😀', '😁') });
  fc.assert(
    fc.property(text, text, (one, other) => {
      const parts = marked(one, other);
      expect(parts.join('')).toBe(one);
      expect([other.startsWith(parts[0]), other.endsWith(parts[2])]).toEqual([true, true]);
    }),
  );
});

test('a difference deep in a long value shows in a list', () => {
  const [pad, limit] = ['word '.repeat(1000), 200];
  const parts = shortened(marked(`${pad}1500 ${pad}`, `${pad}1000 ${pad}`));
  expect(parts[1]).toBe('1500');
  expect(parts.join('').length).toBeLessThan(limit);
});

test('a word that both have is not marked', () => {
  expect(marked('"JPMorgan Chase"', '"JPMorgan"')).toEqual(['"JPMorgan', ' Chase', '"']);
  expect(marked('"JPMorgan"', '"JPMorgan Chase"')[1]).toBe('');
});
