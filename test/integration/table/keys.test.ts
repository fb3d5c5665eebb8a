import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { append } from '../../../shared/publisher/public/outbox.js';
import { startSource } from '../../../shared/publisher/public/source.js';
import { DATABASES, type DatabaseKind } from '../../support/databases.js';
import { runningThings, serve, things, thingsSite } from '../../support/table-rig.js';
import { range } from '../../support/wait.js';
import { connect } from '../library/limits.js';

const UUID = '0190a1b2-c3d4-7e5f-8a9b-0c1d2e3f4a5b';
const n = z.int();

function keyedBy(kind: DatabaseKind, type: string, id: z.ZodType, before = '') {
  return runningThings(
    kind,
    `${before} CREATE TABLE things (id ${type} PRIMARY KEY, n int)`,
    things({ id, n }),
  );
}

/** A type, a field, the key's one spelling, and others. */
type Spelled = [type: string, schema: z.ZodType, key: string, ...others: string[]];

const SPELLED: Record<DatabaseKind | 'both', Spelled[]> = {
  both: [
    ['char(6)', z.string(), 'XNYS', 'XNYS  ', 'XNYS '],
    ['bigint', z.string(), '7', '007', '+7'],
    ['decimal(12,2)', z.string(), '1.50', '1.5', '15e-1'],
  ],
  postgres: [
    ['uuid', z.uuid(), UUID, UUID.toUpperCase()],
    ['uuid', z.string(), UUID, `{${UUID}}`, UUID.replaceAll('-', '')],
    ['numeric', z.string(), '1.5', '1.50', '1.500'],
    [
      'timestamptz',
      z.string(),
      '2026-01-15T12:00:00.000Z',
      '2026-01-15T07:00:00-05:00',
      '2026-01-15 12:00:00+00',
    ],
    ['timestamp', z.iso.datetime(), '2026-01-15T12:00:00.123400Z', '2026-01-15T12:00:00.1234Z'],
    ['bytea', z.hex(), 'ff00', 'FF00'],
  ],
  mariadb: [
    ['binary(16)', z.uuid(), UUID, UUID.toUpperCase()],
    [
      'datetime(6)',
      z.string(),
      '2026-01-15T12:00:00.000Z',
      '2026-01-15 12:00:00',
      '2026-01-15T13:00:00+01:00',
    ],
    ['varbinary(4)', z.hex(), 'ff00', 'FF00'],
  ],
};

describe.each(DATABASES)('on %s', (kind) => {
  const isPostgres = kind === 'postgres';

  test.each([...SPELLED.both, ...SPELLED[kind]])(
    'a key in %s has one spelling, wherever it is given: %#',
    async (type, schema, key, ...others) => {
      const rig = await keyedBy(kind, type, schema);
      const { source, replica, service, database, definition } = rig;
      for (const id of others) {
        const path = `/records/${encodeURIComponent(id)}`;
        expect(await source.put({ id, n: 1 })).toEqual({ id: key, n: 1 });
        expect([await rig.held(), await rig.repair()]).toEqual([{ [key]: { id: key, n: 1 } }, []]);
        for (const found of [replica.get(id), replica.get({ id }), await service.ok('GET', path)]) {
          expect(found).toEqual({ id: key, n: 1 });
        }

        await rig.announce('UPDATE things SET n = 2', 'put', id, { id: others[0], n: 2 });
        expect(await rig.held()).toEqual({ [key]: { id: key, n: 2 } });
        const { connection, run } = await connect(database);
        await run('BEGIN');
        await run('DELETE FROM things');
        await append(connection, definition, { op: 'delete', key: id });
        await run('COMMIT');
        expect(await rig.held()).toEqual({});

        await source.put({ id: key, n: 3 });
        expect(await source.delete(id)).toBe(true);
        await source.put({ id, n: 4 });
        await service.ok('DELETE', `/records/${encodeURIComponent(key)}`);
        expect([await rig.held(), await database.count('things')]).toEqual([{}, 0]);
      }
      expect(new Set((await rig.journal()).map((entry) => entry.key))).toEqual(new Set([key]));
    },
  );

  test('a key that only the server can spell', async () => {
    const [type, key, id] = isPostgres
      ? ['inet', '2001:db8::1', '2001:DB8:0::1']
      : ['time(3)', '01:02:03.000', '1:2:3'];
    const rig = await keyedBy(kind, type, z.string());
    expect(await rig.source.put({ id, n: 1 })).toEqual({ id: key, n: 1 });
    await rig.announce('UPDATE things SET n = 2', 'put', id, { id, n: 2 });
    await rig.announce('SELECT 1', 'delete', 'no such value');
    expect([await rig.held(), await rig.repair()]).toEqual([{ [key]: { id: key, n: 2 } }, []]);
    expect(await rig.source.delete('no such value')).toBe(false);
    expect(await rig.source.delete(id)).toBe(true);
    expect(await rig.held()).toEqual({});
  });

  test('where a unique index ignores case, a write in any case is to the one row', async () => {
    const type = isPostgres ? 'citext' : 'varchar(9) COLLATE utf8mb4_general_ci';
    const rig = await keyedBy(kind, type, z.string(), isPostgres ? 'CREATE EXTENSION citext;' : '');
    const { source } = rig;
    const spellings = ['Ibm', 'IBM', 'ibm', 'other'];
    expect(await Promise.all(spellings.map((id, at) => source.put({ id, n: at })))).toEqual(
      ['Ibm', 'Ibm', 'Ibm', 'other'].map((id, at) => ({ id, n: at })),
    );
    expect(await rig.service.ok('GET', '/records/IBM')).toMatchObject({ id: 'Ibm' });
    expect(await rig.repair()).toEqual([]);
    expect(
      await Promise.all([source.delete('iBM'), source.delete('OTHER'), source.delete('x')]),
    ).toEqual([true, true, false]);
    expect(await rig.held()).toEqual({});
  });

  test('with no unique index, keys that a collation equates are different rows', async () => {
    const type = isPostgres ? 'citext' : 'varchar(9) COLLATE utf8mb4_general_ci';
    const ids = ['a', 'A', 'a ', 'b', 'B'];
    const rig = await runningThings(
      kind,
      `${isPostgres ? 'CREATE EXTENSION citext;' : ''} CREATE TABLE things (id ${type}, n int);
       INSERT INTO things VALUES ${ids.map((id) => `('${id}', 0)`).join()}`,
      things({ id: z.string(), n }),
    );
    for (const limit of [1, 2, 3])
      expect((await rig.pageThrough(limit)).sort()).toEqual(ids.toSorted());
    await Promise.all([
      rig.source.put({ id: 'A', n: 1 }),
      rig.source.put({ id: 'b', n: 2 }),
      rig.source.delete('a'),
    ]);
    const counts = Object.values(await rig.held()).map((record) => `${record.id}=${record.n}`);
    expect([counts.sort(), await rig.repair()]).toEqual([['A=1', 'B=0', 'a =0', 'b=2'], []]);
  });

  test('rows that share a key and differ withhold it', async () => {
    const script =
      'CREATE TABLE things (id int, n int); INSERT INTO things VALUES (1, 1), (1, 2), (2, 5), (2, 5)';
    const rig = await runningThings(kind, script, things({ id: n, n }));
    expect(await rig.held()).toEqual({ 1: 'withheld', 2: { id: 2, n: 5 } });
  });

  test('a key that its column would round, or that is absent, is refused', async () => {
    const rig = await keyedBy(kind, 'decimal(12,2)', z.string().optional());
    await expect(rig.source.put({ id: '1.005', n: 1 })).rejects.toThrow(
      'cannot hold the key "1.005"',
    );
    await expect(rig.source.put({ n: 1 })).rejects.toMatchObject({ code: 'INVALID_INPUT' });
    expect(await rig.source.delete('abc')).toBe(false);
    expect(await rig.database.count('things')).toBe(0);
  });

  test('keys that are numbers and flags are looked up as such', async () => {
    const rig = await runningThings(
      kind,
      'CREATE TABLE things (rate decimal(9,3), is_open boolean, n int, PRIMARY KEY (rate, is_open))',
      things({ rate: z.number(), isOpen: z.boolean(), n }, { key: ['rate', 'isOpen'] }),
    );
    const record = { rate: 0.25, isOpen: true, n: 1 };
    await rig.source.put(record);
    expect(await rig.held()).toEqual({ '0.25|true': record });
    expect([rig.replica.get(record), rig.replica.get('0.250|1')]).toEqual([record, record]);
    expect(await rig.source.delete(record)).toBe(true);
  });

  const MANY: [type: string, id: z.ZodType, of: (n: number) => string][] = isPostgres
    ? [
        ['uuid', z.guid(), (at) => `md5('${at}')::uuid`],
        ['date', z.iso.date(), (at) => `DATE '2020-01-01' + ${at}`],
        [
          'timestamptz',
          z.iso.datetime(),
          (at) => `TIMESTAMPTZ '2020-01-01' + ${at} * INTERVAL '1 microsecond'`,
        ],
        ['label', z.string(), (at) => `'${at}'`],
        ['text COLLATE "und-x-icu"', z.string(), (at) => `'${'aAäZ _'[at % 6]}${at}'`],
      ]
    : [
        ['binary(16)', z.guid(), (at) => `UNHEX(SUBSTRING(SHA2('${at}', 256), 1, 32))`],
        ['datetime(6)', z.iso.datetime(), (at) => `'2020-01-01' + INTERVAL ${at} MICROSECOND`],
        ['bigint unsigned', z.string(), (at) => `18446744073709551615 - ${at}`],
        ['float', z.number(), (at) => `${at} / 7e0`],
      ];

  test.each(MANY)(
    'a table of many pages with a key in %s is journalled whole, and is clean',
    async (type, id, literal) => {
      const labels = range(1300).map((at) => `'${1299 - at}'`);
      const rig = await runningThings(
        kind,
        `${isPostgres ? `CREATE TYPE label AS ENUM (${labels.join()});` : ''}
       CREATE TABLE things (id ${type} PRIMARY KEY, n int);
       INSERT INTO things VALUES ${range(1300)
         .map((at) => `(${literal(at)}, ${at})`)
         .join()}`,
        things({ id, n }),
      );
      expect(new Set(Object.values(await rig.held()).map((record) => record.n))).toEqual(
        new Set(range(1300)),
      );
      expect(await rig.journal()).toHaveLength(1300);
      expect(await rig.pageThrough(100)).toHaveLength(1300);
      expect(await rig.repair()).toEqual([]);
      for (let run = 0; run < 4; run++) expect(await rig.reconcile({ sweepKeys: 500 })).toEqual([]);
    },
  );

  test('a table in another schema', async () => {
    const place = await thingsSite(kind, 'SELECT 1');
    const schema = isPostgres ? 'risk' : `${place.database.name}_risk`;
    await place.database.script(`CREATE SCHEMA ${schema};
      CREATE TABLE ${schema}.things (id int PRIMARY KEY, n int); INSERT INTO ${schema}.things VALUES (1, 1);
      CREATE TABLE things (id int PRIMARY KEY, n int); INSERT INTO things VALUES (9, 9)`);
    const rig = await serve(place, things({ id: n, n }, { table: { name: `${schema}.things` } }));
    await rig.source.put({ id: 2, n: 2 });
    await rig.database.query(`UPDATE ${schema}.things SET n = 7 WHERE id = 1`);
    expect(await rig.repair()).toMatchObject([{ key: '1', status: 'repaired' }]);
    expect(Object.keys(await rig.held())).toEqual(['1', '2']);
    expect(await rig.database.query('SELECT * FROM things')).toEqual([{ id: 9, n: 9 }]);
  });

  test('a partitioned table, with a row that moves between partitions', async () => {
    const script = isPostgres
      ? `CREATE TABLE things (id int, n int) PARTITION BY RANGE (n);
         CREATE TABLE low PARTITION OF things FOR VALUES FROM (0) TO (10);
         CREATE TABLE high PARTITION OF things DEFAULT;`
      : `CREATE TABLE things (id int, n int) PARTITION BY RANGE (n)
           (PARTITION low VALUES LESS THAN (10), PARTITION high VALUES LESS THAN MAXVALUE);`;
    const rig = await runningThings(
      kind,
      `${script} INSERT INTO things VALUES (1, 1), (2, 20)`,
      things({ id: n, n }),
    );
    await rig.source.put({ id: 1, n: 11 });
    await rig.database.query('UPDATE things SET n = 2 WHERE id = 2');
    expect(await rig.repair()).toMatchObject([{ key: '2', status: 'repaired' }]);
    expect(Object.values(await rig.held())).toEqual(
      await rig.database.query('SELECT * FROM things ORDER BY id'),
    );
    expect(await rig.database.count(isPostgres ? 'high' : 'things PARTITION (high)')).toBe(2);
  });
});

describe('?schema= in a PostgreSQL URL', () => {
  const query = '?schema=My%20Risk';
  const create = 'CREATE TABLE IF NOT EXISTS things (id int PRIMARY KEY, n int)';
  const definition = things({ id: n, n }, { table: { migrations: [create] } });

  test("puts the table, its migrations and the engine's tables there", async () => {
    const rig = await runningThings('postgres', 'CREATE SCHEMA "My Risk"', definition, { query });
    await rig.source.put({ id: 1, n: 1 });
    await rig.database.query('UPDATE "My Risk".things SET n = 2');
    expect(await rig.repair()).toMatchObject([{ status: 'repaired' }]);
    expect(await rig.held()).toEqual({ 1: { id: 1, n: 1 } });
    expect(await rig.database.count("pg_tables WHERE schemaname = 'public'")).toBe(0);
  });

  test('leaves tables that were made without it where they are, unless that is ambiguous', async () => {
    const place = await thingsSite('postgres', 'SELECT 1');
    const start = async () => {
      const source = await startSource(definition, {
        env: place.env,
        port: 0,
        databaseUrl: place.database.url + query,
      });
      onTestFinished(() => source.close());
      await source.ready();
      return source;
    };
    await expect(start()).rejects.toThrow('the schema "My Risk", which does not exist');

    const first = await serve(place, definition);
    await first.source.put({ id: 1, n: 1 });
    await place.database.query('CREATE SCHEMA "My Risk"');
    expect(await (await start()).head()).toEqual(await first.source.head());

    await place.database.query('CREATE TABLE "My Risk".things (id int, n int)');
    await expect(start()).rejects.toThrow('has a journal in "public"');
  });
});

test('a binary key that a plain string cannot hold is withheld under its hex, and doctor says what would', async () => {
  const definition = things({ id: z.string(), n });
  const rig = await runningThings(
    'mariadb',
    "CREATE TABLE things (id binary(2) PRIMARY KEY, n int); INSERT INTO things VALUES (X'ff00', 1), (X'fe01', 2), ('ok', 3)",
    definition,
  );
  expect(await rig.held()).toEqual({
    '\\xff00': 'withheld',
    '\\xfe01': 'withheld',
    ok: { id: 'ok', n: 3 },
  });
  expect(await rig.problems(definition)).toContainEqual(
    expect.objectContaining({
      cause: 'keys-withheld',
      what: expect.stringContaining('the column id, which z.base64() would hold'),
    }),
  );
});
