import { expect, onTestFinished, test, vi } from 'vitest';
import { defineSource, z } from '../../../shared/feed/public.js';
import { createTestReplica } from './public-testing.js';

const balances = defineSource({
  name: 'balances',
  schema: z.object({ id: z.int(), amount: z.int() }),
  key: ['id'],
  table: { name: 'balances' },
  atomic: true,
});
const transfer = (amount: number) =>
  [
    { op: 'put', record: { id: 1, amount } },
    { op: 'put', record: { id: 2, amount: -amount } },
  ] as const;

test.for(['stale', 'closed'])('one that is %s in its first turn says so', async (reason) => {
  const replica = createTestReplica(balances);
  const told: string[] = [];
  replica.on('ready', (event) => told.push(event.reason));
  replica.on('unready', (event) => told.push(event.reason));
  if (reason === 'stale') replica.makeStale();
  else await replica.close();
  await new Promise(setImmediate);
  expect(told).toEqual([reason]);
});

test('a listener that comes while others are owed a cut hears none of it, and all of the next', async () => {
  const replica = createTestReplica(balances);
  const listen = () => {
    const amounts: unknown[] = [];
    const stop = replica.on('change', ({ record }) => amounts.push(record?.amount));
    return { amounts, stop };
  };
  const early = listen();
  let during: ReturnType<typeof listen> | undefined;
  replica.on('change', () => (during ??= listen()));
  replica.commit(transfer(5));
  const after = listen();
  await replica.sync();
  early.stop();
  replica.commit(transfer(7));
  await replica.sync();
  expect([early, during, after].map((one) => one?.amounts)).toEqual([
    [5, -5],
    [7, -7],
    [7, -7],
  ]);
});

test.for(['keys', 'values', 'entries', Symbol.iterator] as const)(
  'a loop that breaks off leaves the rest of walk %#',
  (method) => {
    const replica = createTestReplica(balances);
    replica.commit(transfer(5));
    const walk = replica[method]();
    const [first] = walk;
    expect([first, ...walk]).toEqual([...replica[method]()]);
  },
);

test('a listener that another has stopped is not called again', async () => {
  const replica = createTestReplica(balances);
  const stopped = vi.fn();
  replica.on('change', () => stop());
  const stop = replica.on('change', stopped);
  replica.commit(transfer(5));
  await replica.sync();
  expect(stopped).not.toHaveBeenCalled();
});

test('under fake timers, a listener that writes is told of its own write', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const replica = createTestReplica(balances);
  const keys: string[] = [];
  replica.on('change', ({ key }) => keys.push(key) === 1 && replica.put({ id: 2, amount: 0 }));
  replica.put({ id: 1, amount: 0 });
  await replica.sync();
  expect(keys).toEqual(['1', '2']);
});

test('a bad listener, time or set of indexes is refused by name', () => {
  const replica = createTestReplica(balances);
  expect(() => replica.on('change', undefined as never)).toThrow('a listener must be a function');
  for (const time of [new Date(NaN), '2026-01-01' as never])
    expect(() => replica.delete(1, { time })).toThrow('time: must be a valid Date');
  for (const indexes of [null, () => 1, new Map()] as never[])
    expect(() => createTestReplica(balances, { indexes })).toThrow('indexes: must be an object');
});
