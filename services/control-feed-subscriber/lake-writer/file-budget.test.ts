import { expect, test } from 'vitest';
import { FileBudget } from './file-budget.js';

/** The times of an hour's commits, each of this many files, by a writer that always has a change waiting. */
function commitTimes(files: number, maxDelayMs = 7500) {
  const budget = new FileBudget({ commitIntervalMs: 2000, filesPerInterval: 4, maxDelayMs });
  const times = [];
  for (let nowMs = 0; nowMs < 3_600_000; nowMs = Math.max(nowMs + 2000, budget.paidUpMs)) {
    times.push(nowMs);
    budget.spend(files, nowMs);
  }
  return times;
}
const gaps = (times: number[]) => times.slice(1).map((ms, at) => ms - times[at]!);

test.each([
  [1, 2000],
  [4, 2000],
  [8, 4000],
  [19, 9500],
  [4096, 9500],
])('commits of %i files settle at one every %i ms', (files, gapMs) => {
  const all = gaps(commitTimes(files));
  expect(all.at(-1)).toBe(gapMs);
  expect(Math.max(...all)).toBe(gapMs);
});

test('a short load after a quiet time is not held back', () => {
  expect(gaps(commitTimes(32)).slice(0, 5)).toEqual([2000, 2000, 2000, 2000, 9500]);
});

test('where the delay may be long, the files keep to the budget', () => {
  expect(commitTimes(32, 60_000).length * 32).toBeLessThanOrEqual((1800 + 30) * 4 + 32);
});
