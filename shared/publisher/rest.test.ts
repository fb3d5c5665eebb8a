import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { systemClock } from '../base/index.js';
import { RestingClock } from './rest.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** A loop that would turn ten times a second. */
async function afterQuiet(mayRest: boolean) {
  const clock = new RestingClock(systemClock, mayRest);
  let turns = 0;
  const turn = () => ((turns += 1), clock.after(100, turn));
  turn();
  const see = (look: Promise<number>) => clock.watch(look, (head) => [head]);
  await see(Promise.resolve(1));
  vi.advanceTimersByTime(11_000);
  const turnsIn = (ms: number) => (vi.advanceTimersByTime(ms), [turns, (turns = 0)][0]);
  turnsIn(0);
  return { clock, see, turnsIn };
}

test('a quiet source looks every ten seconds, unless it may not rest', async () => {
  expect((await afterQuiet(false)).turnsIn(30_000)).toBe(300);
  const { see, turnsIn } = await afterQuiet(true);
  await see(Promise.resolve(1));
  expect(turnsIn(30_000)).toBe(3);
});

test.each([
  ['a change', () => Promise.resolve(2)],
  ['a failure', () => Promise.reject(new Error('away'))],
])('%s wakes its loops at once, and for a while', async (_, look) => {
  const { see, turnsIn } = await afterQuiet(true);
  await Promise.allSettled([see(look())]);
  expect([turnsIn(0), turnsIn(10_000), turnsIn(10_000)]).toEqual([1, 100, 1]);
});

test('a wait that was cancelled is not ended by a stir', async () => {
  const { clock } = await afterQuiet(true);
  const ring = vi.fn();
  clock.after(100, ring)();
  clock.stir();
  vi.advanceTimersByTime(20_000);
  expect(ring).not.toHaveBeenCalled();
});
