import { expect, test } from 'vitest';
import { MAX_RANGE_KEYS, RangeMap } from './range-map.js';

const COUNT = 3 * MAX_RANGE_KEYS + 5;
const padded = (n: number) => String(n).padStart(7, '0');

test.each([
  ['rising', padded],
  ['falling', (n: number) => padded(COUNT - n)],
  ['scattered', (n: number) => `${['é', '😀', '\uffee'][n % 3]}${(n * 7919) % 1_000_003}`],
])('with %s keys it holds what a Map does', (_, keyOf) => {
  const [ours, plain] = [new RangeMap<number>(), new Map<string, number>()];
  for (const map of [ours, plain]) {
    for (let n = 0; n < COUNT; n++) {
      map.set(keyOf(n), n);
      if (n % 7 === 0) map.set(keyOf(n >> 1), -n);
      if (n % 11 === 0) map.delete(keyOf(n >> 2));
    }
  }
  const keys = ['', ...Array.from({ length: COUNT + 1 }, (_, n) => keyOf(n))];
  expect(keys.filter((key) => ours.get(key) !== plain.get(key))).toEqual([]);
  const listed = [...ours.entries()];
  expect([ours.size, listed.length, new Map(listed).size]).toEqual(Array(3).fill(plain.size));
  expect(listed.filter(([key, value]) => plain.get(key) !== value)).toEqual([]);
  expect([...ours.values()].join()).toBe(listed.map(([, value]) => value).join());
});

test('a scan misses no key while ranges split around it', () => {
  const map = new RangeMap<boolean>();
  for (let n = 0; n < COUNT; n++) map.set(padded(n), true);
  const seen = new Set<string>();
  for (const [key, isOld] of map.entries()) {
    if (!isOld || seen.has(key)) continue;
    seen.add(key);
    map.set(`${padded((seen.size * 7919) % COUNT)}+`, false);
  }
  expect([seen.size, map.size]).toEqual([COUNT, 2 * COUNT]);
});

test('after a snapshot, scattered new keys split its ranges one at a time', () => {
  const [loaded, batchKeys] = [10 * MAX_RANGE_KEYS, 1000];
  const map = new RangeMap<boolean>();
  for (let n = 0; n < loaded; n++) map.set(padded(n), true);
  const splits = [];
  for (let n = 0; n < loaded / 2;) {
    const before = map.rangeCount;
    for (const end = n + batchKeys; n < end; n++) map.set(`${padded((n * 7919) % loaded)}+`, false);
    splits.push(map.rangeCount - before);
  }
  expect([splits[0], Math.max(...splits)]).toEqual([0, 1]);
});

test('falling keys just above a full range do not get a range each', () => {
  const map = new RangeMap<boolean>();
  for (let n = 0; n < MAX_RANGE_KEYS; n++) map.set(`A${padded(n)}`, true);
  map.set('Z', true);
  for (let n = MAX_RANGE_KEYS; n > 0; n--) map.set(`M${padded(n)}`, true);
  expect(map.rangeCount).toBeLessThanOrEqual(5);
});
