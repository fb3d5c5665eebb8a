import { expect, test } from 'vitest';
import { silentLog } from '../runtime/log.js';
import { Sequencer } from './sequencer.js';

const { signal } = new AbortController();

/** Its clock jumps to the end of each wait. */
function sequencerWith(
  hasOutboxRows: (nowMs: number) => boolean,
  { entries = 0, passMs = 0, coveredId = Infinity } = {},
) {
  let nowMs = 0;
  const passedAt: number[] = [];
  const pass = {
    coveredId,
    counts: { entries, deadLetters: 0 },
    firstDeadLetters: [],
    lastEntries: [],
  };
  const sequencer = new Sequencer({
    journal: {
      hasOutboxRows: async () => hasOutboxRows(nowMs),
      async withHeadLock() {
        passedAt.push(nowMs);
        nowMs += passMs;
        return pass;
      },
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
  return { sequencer, passedAt };
}

test('it looks again soon after a poll has found rows, and slows down with the quiet', async () => {
  const polledAt: number[] = [];
  const { sequencer } = sequencerWith((nowMs) => polledAt.push(nowMs) === 3);
  while (polledAt.length < 14) await sequencer.step(signal);
  const gaps = polledAt.slice(1).map((atMs, n) => Math.round(atMs - polledAt[n]!));
  expect(gaps).toEqual([25, 25, 2, 2, 2, 3, 5, 7, 10, 15, 23, 25, 25]);
});

test.for([
  ['a few rows', { entries: 15, passMs: 5 }, 5],
  ['many rows', { entries: 16, passMs: 5 }, 20],
  ['many rows that took long', { entries: 3000, passMs: 100 }, 140],
  ['part of a backlog', { entries: 4000, passMs: 100, coveredId: 4000 }, 100],
] as const)('the next pass after one of %s', async ([, pass, expectedMs]) => {
  const { sequencer, passedAt } = sequencerWith(() => true, pass);
  while (passedAt.length < 2) {
    sequencer.wake();
    await sequencer.step(signal);
  }
  expect(passedAt).toEqual([0, expectedMs]);
});
