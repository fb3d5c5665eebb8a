import { expect, test } from 'vitest';
import { silentLog } from '../runtime/log.js';
import { Sequencer } from './sequencer.js';

test('it looks again soon after a poll has found rows, and slows down with the quiet', async () => {
  let nowMs = 0;
  const polledAt: number[] = [];
  const pass = {
    coveredId: Infinity,
    counts: { entries: 0, deadLetters: 0 },
    firstDeadLetters: [],
    lastEntries: [],
  };
  const sequencer = new Sequencer({
    journal: {
      hasOutboxRows: async () => polledAt.push(nowMs) === 3,
      withHeadLock: async () => pass,
    },
    clock: {
      nowMs: () => nowMs,
      after(ms: number, ring: () => void) {
        nowMs += ms;
        queueMicrotask(ring);
        return () => undefined;
      },
    },
    log: silentLog,
    pollIntervalMs: 25,
    busyPollIntervalMs: 2,
  } as any);
  while (polledAt.length < 14) await sequencer.step(new AbortController().signal);
  const gaps = polledAt.slice(1).map((atMs, n) => Math.round(atMs - polledAt[n]!));
  expect(gaps).toEqual([25, 25, 2, 2, 2, 3, 5, 7, 10, 15, 23, 25, 25]);
});
