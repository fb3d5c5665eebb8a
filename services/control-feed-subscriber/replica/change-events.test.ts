import { expect, test } from 'vitest';
import { systemClock } from '../../../shared/base/index.js';
import { GENESIS as position } from '../../../shared/feed/index.js';
import { Changes } from './change-events.js';
import { Replica, Table } from './replica.js';

test('a listener that comes before the first readiness hears all, and an outage merges changes', async () => {
  const changes = new Changes(new Replica<{ n: number }>('test', systemClock));
  const held = (n: number) => ({ version: n, record: { n } });
  const put = (key: string, n: number) =>
    changes.apply({ type: 'advance', changes: [{ key, held: held(n) }], position });
  const told: string[] = [];
  const hear = async () => (await Promise.resolve(), told.splice(0));

  const table = new Table<{ n: number }>();
  table.set('a', held(1));
  changes.apply({ type: 'replace', table, position });
  changes.tell = ({ key, before, after }) =>
    told.push(`${key} ${before?.version}>${after?.version}`);
  put('b', 2);
  expect(await hear()).toEqual([]);
  changes.apply({ type: 'vouch', untilMs: Infinity });
  expect(await hear()).toEqual(['a undefined>1', 'b undefined>2']);

  changes.apply({ type: 'vouch', untilMs: -Infinity });
  for (const n of [3, 4]) {
    put('a', n);
    expect(await hear()).toEqual([]);
  }
  changes.apply({ type: 'vouch', untilMs: Infinity });
  expect(await hear()).toEqual(['a 1>4']);
});
