import fc from 'fast-check';
import { expect, test } from 'vitest';
import { wordsOf } from '../../../../shared/feed/index.js';
import { hashOf } from './key-index.js';
import { PackedRows } from './packed-rows.js';

const SEGMENT_BYTES = 512;

/** Keys of one shard, so that they meet in its slots. Two pairs have the same hash too. */
const CROWDED = (() => {
  const seen = new Map<number, string>();
  const twins: string[] = [];
  const neighbours: string[] = [];
  for (let n = 0; twins.length < 4; n++) {
    const key = (n * 2654435761).toString(36);
    const twin = seen.get(hashOf(key));
    if (twin !== undefined) twins.push(twin, key);
    seen.set(hashOf(key), key);
    if (hashOf(key) >>> 22 === 0 && neighbours.length < 40) neighbours.push(key);
  }
  return [...twins, ...neighbours, 'é', 'e', 'éé', '😀', 'a', 'ab', 'aé', '\ufffd'];
})();

const sorted = (rows: Iterable<{ key: string }>) =>
  [...rows].sort((a, b) => (a.key < b.key ? -1 : 1));

/** As a snapshot would have it, with other bytes around. */
function usual({ key, version, json }: { key: string; version: number; json: string }) {
  const bytes = Buffer.from(`"${key}:${json}}`);
  const keyEnd = 1 + Buffer.byteLength(key);
  return {
    bytes,
    words: wordsOf(bytes),
    keyStart: 1,
    keyEnd,
    version,
    recordStart: keyEnd + 1,
    recordEnd: bytes.length - 1,
  };
}

test('whatever is copied, set and deleted, it equals a Map, and a walk sees the moment that it began at', () => {
  const step = fc.record({
    key: fc.constantFrom(...CROWDED),
    version: fc.integer({ min: 0, max: 2 ** 48 - 1 }),
    json: fc.option(fc.string({ unit: 'binary', maxLength: 30 }), { nil: undefined, freq: 3 }),
    isCopied: fc.boolean(),
  });
  fc.assert(
    fc.property(fc.array(step, { minLength: 200, maxLength: 600 }), (steps) => {
      const [rows, oracle] = [new PackedRows(SEGMENT_BYTES), new Map<string, any>()];
      const walks: [Iterable<any>, any[]][] = [];
      const put = (row: any, isCopied: boolean) =>
        isCopied && !oracle.has(row.key) ? rows.copy(usual(row)) : rows.set(row);
      for (const { key, version, json } of steps.slice(0, 50)) {
        const row = { key, version, json };
        if (json !== undefined && !oracle.has(key) && put(row, true)) oracle.set(key, row);
      }
      walks.push([rows.rows(), [...oracle.values()]]);
      for (const [at, { key, version, json, isCopied }] of steps.entries()) {
        if (at % 100 === 50) walks.push([rows.rows(), [...oracle.values()]]);
        if (json === undefined) {
          rows.delete(key);
          oracle.delete(key);
        } else if (put({ key, version, json }, isCopied)) oracle.set(key, { key, version, json });
      }
      expect(CROWDED.map((key) => rows.get(key))).toEqual(CROWDED.map((key) => oracle.get(key)));
      expect([rows.size, [...rows.keys()].sort()]).toEqual([
        oracle.size,
        [...oracle.keys()].sort(),
      ]);
      for (const [walk, then] of walks) expect(sorted(walk)).toEqual(sorted(then));
    }),
  );
});

test.each([
  ['spread evenly', (n: number) => (n * 7919) % 2000],
  ['to a few keys', (n: number) => n % 3],
])('after years of changes %s, it holds little more than what is live', (_, keyOf) => {
  const rows = new PackedRows(4096);
  const put = (n: number, version: number) =>
    rows.set({ key: `K${n}`, version, json: 'x'.repeat(40) });
  for (let n = 0; n < 2000; n++) put(n, 1);
  const fresh = rows.heldBytes;
  let most = 0;
  for (let n = 0; n < 100_000; n++) {
    put(keyOf(n), n);
    most = Math.max(most, rows.heldBytes);
  }
  expect(most).toBeLessThan(1.5 * fresh);
  for (let n = 0; n < 2000; n++) rows.delete(`K${n}`);
  expect(rows.heldBytes).toBeLessThanOrEqual(4 * 4096);
});

test('what does not fit is turned away, and what cannot be a key is not found', () => {
  const rows = new PackedRows(4096);
  const row = { key: '\ufffd', version: 1, json: '{}' };
  expect(rows.set(row)).toBe(true);
  for (const misfit of [
    { json: 'x'.repeat(4096) },
    { version: 2 ** 48 },
    { key: 'é'.repeat(128) },
    { key: '\ud800' },
  ])
    expect(rows.set({ ...row, ...misfit })).toBe(false);
  expect([[...rows.rows()], rows.has('\ud800')]).toEqual([[row], false]);
});

test('a record of any length is copied whole, and none that is too long', () => {
  const rows = new PackedRows(1024);
  const all = Array.from({ length: 1020 }, (_, n) => ({
    key: `k${n}`,
    version: n,
    json: 'abcdefg'.repeat(n).slice(0, n),
  }));
  const copied = all.filter((row) => rows.copy(usual(row)));
  expect(copied).toEqual(all.slice(0, 1010));
  expect(copied.map(({ key }) => rows.get(key))).toEqual(copied);
});
