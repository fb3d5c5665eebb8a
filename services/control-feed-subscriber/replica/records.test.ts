import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { systemClock, processOptionChecker } from '../../../shared/base/index.js';
import { defineSource, z } from '../../../shared/feed/public.js';
import { silentLog } from '../../../shared/runtime/log.js';
import { LibraryReplica, type Downstream } from '../library/library-replica.js';
import { Holdings } from '../subscription/holdings.js';
import { checkUnread, Records } from './records.js';

/** More than are kept as objects. The keys of the tests all come after these. */
const FILLERS = 17_000;
const LARGE = 250_000;
const { signal } = new AbortController();
const WATERMARK = 5;

const good = (id: string) => `{"id":"${id}","n":1}`;
const line = (key: string, rest: string) => `{"key":"${key}","version":2,"record":${rest}}`;
const LINES = {
  'x-broken': '{"id":',
  'x-deep': `{"id":"x-deep","n":1,"more":${'['.repeat(40)}${']'.repeat(40)}}`,
  'x-good': good('x-good'),
  'x-list': '[]',
  'x-misfiled': good('other'),
  'x-negative': '{"id":"x-negative","n":-1}',
  'x-newer': `${good('x-newer')},"note":{"of":"a later release"}`,
  'x-withheld': `${good('x-withheld')},"withheld":true`,
  'x-é😀': good('x-é😀'),
};
const PRESENT = ['x-good', 'x-newer', 'x-é😀'];
const WITHHELD = Object.keys(LINES).filter((key) => !PRESENT.includes(key));
const REFUSED = WITHHELD.filter((key) => key !== 'x-withheld');

function snapshotOf(lines: Record<string, string>, count = FILLERS) {
  const header = {
    schemaVersion: 1,
    source: 's',
    epoch: 1,
    watermark: WATERMARK,
    hash: '0'.repeat(64),
  };
  const fillers = Array.from({ length: count }, (_, n) => `a${String(n).padStart(6, '0')}`);
  const rows = [
    ...fillers.map((key) => line(key, good(key))),
    ...Object.entries(lines).map(([key, rest]) => line(key, rest)),
  ];
  const text = `${[JSON.stringify(header), ...rows].join('\n')}\n`;
  const checksum = `sha256:${createHash('sha256').update(text).digest('hex')}`;
  return Readable.from([
    Buffer.from(`${text}${JSON.stringify({ count: rows.length, checksum })}\n`),
  ]);
}

function rig(view = {}) {
  const checked = new Set<string>();
  const schema = z.object({ id: z.string().refine((id) => checked.add(id)), n: z.int().min(0) });
  const definition: any = defineSource({ name: 's', schema, key: ['id'], table: { name: 't' } });
  const refused: string[] = [];
  const records = new Records<any>(definition, view, (key) => refused.push(key));
  return { definition, records, checked, refused };
}

const presentIn = (entries: Iterable<[string, any]>) =>
  [...entries].flatMap(([key, held]) => (key in LINES && held.record ? [key] : [])).sort();

test('a packed record is checked when it is read, and reads the same once all have been', async () => {
  const { records, checked, refused } = rig();
  const { table, rows } = await records.load(snapshotOf(LINES));
  expect([rows, checked.has('x-good')]).toEqual([FILLERS + 9, false]);

  const early = table.copy();
  const read = () => Object.keys(LINES).map((key): [string, any] => [key, table.get(key)]);
  const before = read();
  expect(presentIn(before)).toEqual(PRESENT);
  expect(presentIn(table.entries())).toEqual(PRESENT);
  expect(Object.isFrozen(table.get('x-good')!.record)).toBe(true);
  expect(table.get('x-newer')).toEqual({ version: 2, record: { id: 'x-newer', n: 1 } });

  await checkUnread(table, () => true);
  expect(read()).toEqual(before);
  expect([presentIn(early), presentIn(table.copy())]).toEqual([PRESENT, PRESENT]);
  expect([table.present, table.withheld]).toEqual([FILLERS + PRESENT.length, WITHHELD.length]);
  expect(refused.sort()).toEqual(REFUSED);
});

test('a change that comes before the check is not undone by it', async () => {
  const { records, refused } = rig();
  const { table } = await records.load(snapshotOf(LINES));
  const record = { id: 'x-negative', n: 7 };
  const deltas = [
    { op: 'put', key: 'x-negative', version: WATERMARK + 1, record },
    { op: 'delete', key: 'x-broken', version: WATERMARK + 2, record: undefined },
  ] as const;
  for (const { key, held } of records.changesIn(deltas)) table.set(key, held);

  const rest = (keys: string[]) => keys.filter((key) => !deltas.some((one) => one.key === key));
  expect(table.withheldKeys().sort()).toEqual(rest(WITHHELD));
  expect([table.get('x-negative')?.record, table.get('x-broken')]).toEqual([record, undefined]);
  expect(refused.sort()).toEqual(rest(REFUSED));
});

test('the check of a table ends once another has taken its place', async () => {
  const { definition, records, refused } = rig();
  const holdings = new Holdings({ definition, clock: systemClock, apply() {} } as any, records);
  const [first, second] = [
    await records.load(snapshotOf({ 'x-first': '[]' }, 2 * FILLERS)),
    await records.load(snapshotOf({ 'x-second': '[]' }, 4 * FILLERS)),
  ];
  for (const snapshot of [first, second]) holdings.install({ snapshot }, signal);

  while (second.table.checkUnread(0)) await nextTurn();
  expect([first.table.checkUnread(0), refused.includes('x-second')]).toEqual([true, true]);
  expect(first.table.get('x-first')?.record).toBeUndefined();
});

test.each([{}, { where: () => true }])(
  'what a schema writes to its input is in every record, packed or not, with %o',
  async (view) => {
    const fill = (value: any) => Object.assign(value, { unit: value.unit ?? 'USD' });
    const schema = z.preprocess(fill, z.object({ id: z.string(), unit: z.string() }));
    const key = { column: 'id', of: ({ id }: any) => id };
    const table = { name: 't', columns: { id: 'id' } };
    const definition: any = defineSource({ name: 's', schema, key, table } as any);
    const loaded = await new Records<any>(definition, view, () => {}).load(snapshotOf({}));
    const units = () => new Set([...loaded.table.entries()].map(([, held]) => held.record?.unit));

    expect(units()).toEqual(new Set(['USD']));
    await checkUnread(loaded.table, () => true);
    expect(units()).toEqual(new Set(['USD']));
  },
);

test('a filter sees every record as it is loaded', async () => {
  const { records } = rig({ where: ({ id }: any) => id !== 'x-good' });
  const { table } = await records.load(snapshotOf({ 'x-good': good('x-good'), y: good('y') }));
  expect([table.present, table.has('x-good')]).toEqual([FILLERS + 1, false]);
});

test('a library leaves records unchecked only at the first start of a large source', async () => {
  const { definition, records, checked } = rig();
  let events!: Downstream['events'];
  const replica = new LibraryReplica({
    definition,
    options: {},
    clock: systemClock,
    log: silentLog,
    checker: processOptionChecker,
    connect: (downstream) => (({ events } = downstream), { spellKey: String }) as any,
  });
  const bootstrap = async (lines: Record<string, string>, count?: number) => {
    const snapshot = await records.load(snapshotOf(lines, count));
    await events.prepare(snapshot, signal);
    events.apply({ type: 'replace', ...snapshot });
    events.apply({ type: 'vouch', untilMs: Infinity });
  };

  const small = await records.load(snapshotOf({ z: good('z') }));
  await events.prepare(small, signal);
  expect(checked.has('z')).toBe(true);

  await bootstrap(LINES, LARGE);
  expect(checked.has('x-good')).toBe(false);
  expect(() => replica.get('x-negative')).toThrow(
    expect.objectContaining({ code: 'RECORD_WITHHELD' }),
  );
  expect(replica.withheldKeys().sort()).toEqual(WITHHELD);
  expect(replica.size).toBe(LARGE + PRESENT.length);

  await bootstrap({ y: good('y') }, LARGE);
  expect(checked.has('y')).toBe(true);
}, 60_000);
