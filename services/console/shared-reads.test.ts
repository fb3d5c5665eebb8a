import { expect, test } from 'vitest';
import { systemClock } from '../../shared/base/index.js';
import { SharedReads } from './shared-reads.js';

async function askedIn(seconds: number, questions: string[]) {
  let [nowMs, asked] = [0, 0];
  const reads = new SharedReads({ ...systemClock, nowMs: () => nowMs });
  for (; nowMs < 1000 * seconds; nowMs += 1000)
    for (const question of questions) await reads.read(question, async () => ++asked).answer;
  return asked;
}

test('pages that ask the same cost what one does', async () => {
  expect(await askedIn(100, Array(50).fill('same'))).toBe(await askedIn(100, ['same']));
  expect(await askedIn(100, ['same'])).toBe(50);
});

test.each([10, 100, 400])(
  '%i pages that all ask something else cost four reads a second',
  async (pages) => {
    const asked = await askedIn(
      300,
      Array.from({ length: pages }, (_, n) => String(n)),
    );
    expect(asked).toBeGreaterThan(3 * 300);
    expect(asked).toBeLessThanOrEqual(4 * 300 + pages);
  },
);

test('an answer says how old it is, and an urgent one is never old', async () => {
  let nowMs = 0;
  const reads = new SharedReads({ ...systemClock, nowMs: () => nowMs });
  const oldest = { urgent: 0, usual: 0 };
  for (; nowMs < 60_000; nowMs += 1000) {
    for (let n = 0; n < 60; n++) await reads.read(String(n), async () => n).answer;
    for (const name of ['urgent', 'usual'] as const) {
      const { answer, ageMs } = reads.read(name, async () => name, name === 'urgent');
      await answer;
      oldest[name] = Math.max(oldest[name], ageMs);
    }
  }
  expect(oldest).toEqual({ urgent: 1000, usual: 15_000 });
});
