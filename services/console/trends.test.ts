import { expect, test } from 'vitest';
import { Trends } from './trends.js';

const answer = (source: string, atMs: number, version: number, epoch = 1): any => ({
  answeredMs: atMs,
  status: {
    source,
    head: { epoch, version },
    outbox: { lagSeconds: version / 100 },
    replicas: [
      { contact: 'probing', state: 'live' },
      { contact: 'stalled', state: 'live' },
      { contact: 'probing', state: 'stale' },
    ],
  },
});

test('a silence and a restore are gaps, and all sources together are the worst lag and the sums', () => {
  const trends = new Trends();
  trends.note([answer('a', 0, 100), answer('b', 0, 0)], 0);
  trends.note([answer('a', 2000, 120), answer('b', 2000, 4)], 2000);
  trends.note([answer('b', 4000, 4)], 4000);
  trends.note([answer('a', 6000, 130), answer('b', 6000, 50, 2)], 6000);
  expect(trends.of('a').changesPerSecond).toEqual([null, 10, null, null]);
  expect(trends.of()).toEqual({
    seconds: [0, 2, 4, 6],
    lagSeconds: [1, 1.2, 0.04, 1.3],
    changesPerSecond: [null, 12, 0, null],
    readyReplicas: [2, 2, 1, 2],
  });
});

test('it keeps ten minutes, in order, even if the clock is put back', () => {
  const trends = new Trends();
  for (let ms = 0; ms < 3_600_000; ms += 500) trends.note([], ms);
  expect(trends.of().seconds).toHaveLength(300);
  trends.note([], 1000);
  expect(trends.of().seconds).toEqual([1]);
});
