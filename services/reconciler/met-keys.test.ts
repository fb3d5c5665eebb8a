import { expect, test } from 'vitest';
import { MetKeys } from './met-keys.js';

const keys = (count: number) => Array.from({ length: count }, (_, n) => String(n));

test('each key is new once, however alike they are', () => {
  const met = new MetKeys();
  const all = [...keys(300_000), 'ab', 'ba', 'a\0', 'a', '𠀀'];
  expect(all.filter((key) => met.meet(key))).toHaveLength(all.length);
  expect(all.filter((key) => met.meet(key))).toEqual([]);
  expect(met.isFull).toBe(false);
});

test('once it is full, it forgets none and takes no more', () => {
  const met = new MetKeys(8192);
  const all = keys(10_000);
  expect(all.every((key) => met.meet(key))).toBe(true);
  expect(met.isFull).toBe(true);
  expect(all.filter((key) => met.meet(key))).toEqual(all.slice(6144));
});
