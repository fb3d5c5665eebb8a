import fc from 'fast-check';
import { expect, test } from 'vitest';
import { systemClock } from '../../../shared/base/index.js';
import { GENESIS as position } from '../../../shared/feed/index.js';
import { silentLog } from '../../../shared/runtime/log.js';
import { Replica } from '../replica/replica.js';
import { Table } from '../replica/table.js';
import { Events } from './events.js';

const held = (n: number) => ({ version: n, record: { n } });

function rig(isAtomic = false) {
  const replica = new Replica('test', systemClock);
  const upstream: any = { isAtomic, whyUnready: () => ({ reason: 'stale' }) };
  const events = new Events(replica, () => upstream, systemClock, silentLog);
  const snapshotOf = (rows: Iterable<readonly [string, number]>) => {
    const table = new Table<any>();
    for (const [key, n] of rows) table.set(key, held(n));
    return { table, position };
  };
  const write = (key: string, n?: number) => {
    const change = { key, held: n === undefined ? n : held(n), cause: { version: n ?? 0 } };
    events.apply({ type: 'advance', changes: [change], position });
  };
  const vouch = (isReady: boolean) =>
    events.apply({ type: 'vouch', untilMs: isReady ? Infinity : -Infinity });
  return { replica, events, snapshotOf, write, vouch };
}

test('a listener that comes before the first readiness hears all, and an outage merges changes', async () => {
  const { events, snapshotOf, write, vouch } = rig();
  const told: string[] = [];
  const hear = async () => (await events.told(), told.splice(0));

  events.apply({ type: 'replace', ...snapshotOf([['a', 1]]) });
  events.on('change', ({ key, previous, record }: any) =>
    told.push(`${key} ${previous?.n}>${record?.n}`),
  );
  write('b', 2);
  expect(await hear()).toEqual([]);
  vouch(true);
  expect(await hear()).toEqual(['a undefined>1', 'b undefined>2']);

  vouch(false);
  for (const n of [3, 4]) {
    write('a', n);
    expect(await hear()).toEqual([]);
  }
  vouch(true);
  expect(await hear()).toEqual(['a 1>4']);
});

test.each([
  { isAtomic: false, tellingTurns: 10 },
  { isAtomic: true, tellingTurns: 1 },
])(
  "a bootstrap's difference lets other work in between: %j",
  async ({ isAtomic, tellingTurns }) => {
    const { events, snapshotOf, vouch } = rig(isAtomic);
    let turn = 0;
    let ticker = setImmediate(function tick() {
      turn += 1;
      ticker = setImmediate(tick);
    });
    const toldIn: number[] = [];
    events.on('change', () => toldIn.push(turn));
    const snapshot = snapshotOf(Array.from({ length: 20_000 }, (_, n) => [`k${n}`, n] as const));

    await events.prepare(snapshot, new AbortController().signal);
    expect(turn).toBeGreaterThanOrEqual(9);
    snapshot.table.entries = () => expect.unreachable('the difference is worked out again');
    events.apply({ type: 'replace', ...snapshot });
    vouch(true);
    await events.told();
    clearImmediate(ticker);
    expect([toldIn.length, new Set(toldIn).size]).toEqual([20_000, tellingTurns]);
  },
);

test('whatever happens, a copy that is kept from the events equals the replica', async () => {
  const key = fc.constantFrom('a', 'b', 'c');
  const n = fc.integer({ min: 1, max: 3 });
  const step = fc.oneof(
    fc.record({ write: fc.tuple(key, fc.option(n, { nil: undefined })) }),
    fc.record({ vouch: fc.boolean() }),
    fc.record({ load: fc.array(fc.tuple(key, n)), isPrepared: fc.boolean() }),
    fc.constant({ install: true }),
    fc.constant({ wait: true }),
    fc.constant({ listen: true }),
  );
  const property = fc.asyncProperty(
    fc.array(step, { maxLength: 30, size: 'max' }),
    async (steps) => {
      const { replica, events, snapshotOf, write, vouch } = rig();
      const copyOfReplica = () =>
        new Map<string, unknown>(
          [...replica.current().entries()].map(([k, { version }]) => [k, version]),
        );
      const copies: Map<string, unknown>[] = [];
      const faults: unknown[] = [];
      const keep = (copy: Map<string, unknown>) => {
        copies.push(copy);
        events.on('change', (change) => {
          if (!replica.isReady || change.previous?.n !== copy.get(change.key)) faults.push(change);
          if (change.op === 'put') copy.set(change.key, change.record.n);
          else if (!copy.delete(change.key)) faults.push(change);
        });
      };
      keep(new Map());
      let snapshot;
      for (const one of steps) {
        if ('write' in one) write(...one.write);
        else if ('vouch' in one) vouch(one.vouch);
        else if ('wait' in one) await events.told();
        else if ('listen' in one) {
          if (replica.isReady) keep(copyOfReplica());
        } else if ('load' in one) {
          snapshot = snapshotOf(one.load);
          if (one.isPrepared) await events.prepare(snapshot, new AbortController().signal);
        } else if (snapshot !== undefined) {
          events.apply({ type: 'replace', ...snapshot });
          snapshot = undefined;
        }
      }
      vouch(true);
      await events.told();
      expect(faults).toEqual([]);
      for (const copy of copies) expect(copy).toEqual(copyOfReplica());
    },
  );
  await fc.assert(property, { numRuns: 2000 });
});
