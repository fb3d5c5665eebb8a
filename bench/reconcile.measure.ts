import { expect, test } from 'vitest';
import { auditedStocks } from '../test/support/audited.js';
import { DATABASES, type DatabaseKind } from '../test/support/databases.js';
import { range } from '../test/support/wait.js';

const KEYS = 5000;
const NEW_ENTRIES = 1000;
const RUNS = 11;

/** Returns a function that adds the new entries and times one run over them. */
async function withHistory(kind: DatabaseKind, entries: number) {
  const { refdata, find } = await auditedStocks(kind);
  let generation = 0;
  const rename = (count: number) => {
    generation += 1;
    const rows = range(count).map((n) => `T${n},name ${generation}\n`);
    return refdata.ok('POST', '/stocks/import', `Symbol,Name\n${rows.join('')}`);
  };
  while (generation < entries / KEYS) await rename(KEYS);
  await find();

  return async () => {
    await rename(NEW_ENTRIES);
    const startedMs = performance.now();
    expect(await find()).toEqual([]);
    return performance.now() - startedMs;
  };
}

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1]!;

test.each(DATABASES)('a run behind ten times the history, on %s', async (kind) => {
  const [timeShort, timeLong] = [await withHistory(kind, 20_000), await withHistory(kind, 200_000)];
  const [short, long]: [number[], number[]] = [[], []];
  // In turns, so that whatever else the machine does falls on both alike.
  while (short.length < RUNS) {
    short.push(await timeShort());
    long.push(await timeLong());
  }
  const [a, b] = [median(short), median(long)];
  console.log(`${kind}: ${a.toFixed(0)} ms, then ${b.toFixed(0)} ms, ratio ${(b / a).toFixed(2)}`);
});
