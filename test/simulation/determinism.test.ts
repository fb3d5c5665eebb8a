import { expect, test } from 'vitest';
import { simulate } from './simulate.js';

test('a seed gives the same trace whatever ran before it', { timeout: 60_000 }, async () => {
  const seeds = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10];
  const traceOf = async (seed: number) => {
    const { trace, steps } = await simulate(seed);
    return [...trace, `${steps} steps`].join('\n');
  };

  const traces = new Map<number, string>();
  for (const seed of seeds) traces.set(seed, await traceOf(seed));
  for (const seed of seeds.toReversed()) expect(await traceOf(seed)).toBe(traces.get(seed));

  expect(new Set(traces.values()).size).toBe(seeds.length);
});
