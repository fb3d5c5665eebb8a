import fc from 'fast-check';
import { expect, test } from 'vitest';
import { timeAsJson } from './time.js';

test('a time is written as JSON.stringify writes it, whichever came before', () => {
  const check = (time: Date, laterMs: number) => {
    const times = [time, new Date(time.getTime() + laterMs)];
    expect(times.map(timeAsJson)).toEqual(times.map((one) => JSON.stringify(one)));
  };
  fc.assert(fc.property(fc.date(), fc.integer({ min: -1e8, max: 1e8 }), check), {
    numRuns: 5000,
    examples: [
      [new Date(-1), 1],
      [new Date(NaN), 0],
    ],
  });
});
