/** Values that a driver's own guess gets wrong, each with the right one. */
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { startSource } from '../../../shared/publisher/public/source.js';
import { DATABASES, type DatabaseKind } from '../../support/databases.js';
import { runningThings, things, thingsSite } from '../../support/table-rig.js';

const id = z.int();

/** A table with one column, `v`, and a row for each literal. */
function column(
  kind: DatabaseKind,
  type: string,
  v: z.ZodType,
  literals: string[] = [],
  before = '',
) {
  const rows = literals.map((literal, at) => `INSERT INTO things VALUES (${at + 1}, ${literal});`);
  const script = `${before} CREATE TABLE things (id int PRIMARY KEY, v ${type}); ${rows.join(' ')}`;
  return runningThings(kind, script, things({ id, v }));
}

type Rig = Awaited<ReturnType<typeof column>>;

const values = async ({ held }: Rig) =>
  Object.values(await held()).map((record) => (record === 'withheld' ? record : record.v));

const reasons = async ({ service }: Rig) =>
  (await service.ok('GET', '/feeds/things/dead-letters')).deadLetters.map(
    ({ reason }: any) => reason,
  );

/** As the server writes them. */
const stored = async ({ database }: Rig, expression = 'v') =>
  (await database.query(`SELECT CONCAT(${expression}) AS v FROM things ORDER BY id`)).map(
    ({ v }) => v,
  );

describe.each(DATABASES)('on %s', (kind) => {
  const isPostgres = kind === 'postgres';
  const timestamp = isPostgres ? 'timestamp' : 'datetime(6)';

  test('bytes that are not text reach a replica, and a repair puts back the same bytes', async () => {
    const literal = isPostgres ? "'\\xff0080'" : "X'ff0080'";
    const rig = await column(kind, isPostgres ? 'bytea' : 'blob', z.base64(), [literal]);
    expect(await values(rig)).toEqual(['/wCA']);
    await rig.database.query("UPDATE things SET v = 'edited'");
    expect(await rig.repair()).toMatchObject([{ status: 'repaired' }]);
    expect(await rig.database.count(`things WHERE v = ${literal}`)).toBe(1);
  });

  test('the same bytes in a plain string are withheld, and never written back', async () => {
    const literal = isPostgres ? "'\\xff0080'" : "X'ff0080'";
    const rig = await column(kind, isPostgres ? 'bytea' : 'blob', z.string(), [literal, "'text'"]);
    expect(await values(rig)).toEqual(['withheld', 'text']);
    expect(await reasons(rig)).toEqual([
      expect.stringMatching(/^v: the column v .* bytes that are not UTF-8/),
    ]);
    expect(await rig.repair()).toMatchObject([{ class: 'dead-lettered' }]);
    expect(await rig.database.count(`things WHERE v = ${literal}`)).toBe(1);
    expect((await rig.service.get('/records/1')).body.code).toBe('RECORD_WITHHELD');
    expect(await rig.service.ok('GET', '/records')).toEqual([{ id: 2, v: 'text' }]);
  });

  test('a timestamp with no zone is UTC in any process, keeps its microseconds, and can be put back', async () => {
    vi.stubEnv('TZ', 'America/New_York');
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(new Date(2026, 0, 15).getTimezoneOffset()).toBe(300);
    const rig = await column(kind, timestamp, z.iso.datetime(), [
      "'2026-01-15 12:00'",
      "'2026-01-15 12:00:00.123456'",
    ]);
    const read = ['2026-01-15T12:00:00.000Z', '2026-01-15T12:00:00.123456Z'];
    expect(await values(rig)).toEqual(read);
    for (const [at, v] of read.entries()) await rig.source.put({ id: at + 3, v });
    const [first, second, ...copies] = await stored(rig);
    expect(copies).toEqual([first, second]);
  });

  test.each([
    ['decimal(12,2)', '1.5'],
    ['decimal(12,2)', '+01.500'],
    [timestamp, '2026-01-15T12:00:00Z'],
    [timestamp, '2026-01-15T13:30:00+01:30'],
    ['char(8)', 'abc'],
  ])('in %s, %s is equal in value: it stays as written, and is no drift', async (type, v) => {
    const rig = await column(kind, type, z.string());
    expect(await rig.source.put({ id: 1, v })).toEqual({ id: 1, v });
    expect([await values(rig), await rig.repair()]).toEqual([[v], []]);
    expect(await rig.resync()).toMatchObject({ changed: 0 });
  });

  test.each([
    ['decimal(12,2)', z.number(), 1.005, 1.01],
    ['decimal(12,2)', z.string(), '1.005', '1.01'],
    ['float4', z.number(), 0.123456789, 0.12345679],
    ['varchar(3)', z.string(), 'ab     ', 'ab '],
    ['char(8)', z.string(), 'abc  ', 'abc'],
    [
      isPostgres ? 'timestamp(0)' : 'datetime',
      z.string(),
      '2026-01-15T12:00:00.25Z',
      '2026-01-15T12:00:00.000Z',
    ],
  ])(
    'what %s makes of a value is what put returns and replicas get: %#',
    async (type, schema, given, kept) => {
      const rig = await column(kind, type, schema);
      expect(await rig.source.put({ id: 1, v: given })).toEqual({ id: 1, v: kept });
      expect(await rig.service.ok('PUT', '/records', { id: 1, v: given })).toEqual({
        id: 1,
        v: kept,
      });
      expect([await values(rig), await rig.repair()]).toEqual([[kept], []]);
      expect(await rig.journal()).toHaveLength(1);
    },
  );

  test('JSON with a number that would be rounded is withheld, with the reason', async () => {
    const rig = await column(kind, isPostgres ? 'jsonb' : 'json', z.unknown(), [
      `'{"n": 12345678901234567890}'`,
      `'{"n": 1.0}'`,
      "'null'",
    ]);
    expect(await values(rig)).toEqual(['withheld', { n: 1 }, null]);
    expect(await reasons(rig)).toEqual([
      expect.stringContaining('a number that a double would round'),
    ]);
  });

  test('a value that is too large for a record withholds its key alone', async () => {
    const sizes = [3_000_000, 300_000, 200_000];
    const rig = await column(
      kind,
      isPostgres ? 'text' : 'longtext',
      z.string(),
      sizes.map((n) => `REPEAT('x', ${n})`),
    );
    expect(await values(rig)).toEqual(['withheld', 'withheld', 'x'.repeat(200_000)]);
    expect(await reasons(rig)).toEqual([
      expect.stringContaining('262144'),
      expect.stringContaining('262144'),
    ]);
  });

  test('a first start takes wide rows, however many', async () => {
    const rig = await column(
      kind,
      isPostgres ? 'text' : 'longtext',
      z.string(),
      Array(120).fill("REPEAT('é', 100000)"),
    );
    expect(new Set(await values(rig))).toEqual(new Set(['é'.repeat(100_000)]));
    expect(rig.replica.size).toBe(120);
  });

  test.each([
    ['date', 'yesterday'],
    ['date', '01/02/2026'],
    ['date', '2026-02-30'],
    [timestamp, 'now'],
    [timestamp, '2026-02-30T00:00:00Z'],
    ['decimal(12,2)', '1,5'],
    ['decimal(12,2)', '1e30'],
    ['integer', "1'); DROP TABLE things; --"],
    ['float4', '1e39'],
  ])('%s refuses %s, and nothing is written', async (type, v) => {
    const rig = await column(kind, type, z.string());
    await expect(rig.source.put({ id: 1, v })).rejects.toMatchObject({ code: 'VALUE_REFUSED' });
    expect([await rig.database.count('things'), await rig.held()]).toEqual([0, {}]);
  });

  test('generated and identity columns are read, and a put stores the rest', async () => {
    const identity = isPostgres ? 'int GENERATED ALWAYS AS IDENTITY' : 'int AUTO_INCREMENT';
    const rig = await runningThings(
      kind,
      `CREATE TABLE things (id ${identity} PRIMARY KEY, n int, twice int GENERATED ALWAYS AS (n * 2) STORED)`,
      things({ id, n: z.int(), twice: z.int().optional() }),
    );
    expect(await rig.source.put({ id: 0, n: 2 })).toEqual({ id: 0, n: 2, twice: 4 });
    expect(await rig.source.put({ id: 0, n: 3, twice: 99 })).toEqual({ id: 0, n: 3, twice: 6 });
    expect(await rig.source.put({ id: 0, n: 3, twice: 98 })).toEqual({ id: 0, n: 3, twice: 6 });
    for (const edit of ['UPDATE things SET n = 5', 'DELETE FROM things']) {
      await rig.database.query(edit);
      expect(await rig.repair()).toMatchObject([{ status: 'repaired' }]);
      expect(await rig.database.query('SELECT * FROM things')).toEqual([{ id: 0, n: 3, twice: 6 }]);
    }
    expect(await rig.journal()).toHaveLength(2);
  });

  test('an absent field gets its default or NULL, and one that is worked out only once', async () => {
    const rig = await runningThings(
      kind,
      `CREATE TABLE things (id int PRIMARY KEY, note text, tier int DEFAULT 3,
         made ${timestamp} NOT NULL DEFAULT CURRENT_TIMESTAMP(6))`,
      things({
        id,
        note: z.string().nullish(),
        tier: z.int().nullish(),
        made: z.iso.datetime().optional(),
      }),
    );
    const { made, ...rest } = await rig.source.put({ id: 1 });
    expect([rest, made]).toEqual([{ id: 1, tier: 3 }, expect.stringMatching(/^20/)]);
    expect(await rig.source.put({ id: 1, note: 'x', tier: null })).toEqual({
      id: 1,
      note: 'x',
      tier: null,
      made,
    });
    expect(await rig.source.put({ id: 1 })).toEqual({ id: 1, tier: 3, made });
    await rig.source.put({ id: 1 });
    expect([await rig.held(), await rig.repair()]).toEqual([{ 1: { id: 1, tier: 3, made } }, []]);
    expect(await rig.journal()).toHaveLength(3);
  });

  test('a change to a field that has no column is journalled', async () => {
    const definition = things(
      { id, note: z.string().optional() },
      { table: { columns: { id: 'id' } } },
    );
    const rig = await runningThings(kind, 'CREATE TABLE things (id int PRIMARY KEY)', definition);
    for (const record of [{ id: 1, note: 'a' }, { id: 1, note: 'b' }, { id: 1 }]) {
      await rig.source.put(record);
      expect(await rig.held()).toEqual({ 1: record });
    }
  });

  test('many wide rows can be put at once', async () => {
    const names = Array.from({ length: 150 }, (_, at) => `c${at}`);
    const rig = await runningThings(
      kind,
      `CREATE TABLE things (id int PRIMARY KEY, ${names.map((name) => `${name} int`).join()})`,
      things({ id, ...Object.fromEntries(names.map((name) => [name, z.int()])) }),
    );
    for (const round of [1, 2]) {
      const fields = Object.fromEntries(names.map((name) => [name, round]));
      await Promise.all(
        Array.from({ length: 500 }, (_, n) => rig.source.put({ id: n, ...fields })),
      );
      expect(await rig.database.count(`things WHERE c0 = ${round} AND c149 = ${round}`)).toBe(500);
    }
  });

  test.each([
    [
      timestamp,
      z.number(),
      /column v \((timestamp|datetime).* never fill the field v, .* use z\.string\(\)\.nullable\(\)/,
    ],
    [timestamp, z.date(), /takes no value that JSON has/],
    [timestamp, z.iso.date(), /never fill the field v, which takes this date;/],
    ['date', z.iso.datetime(), /never fill the field v/],
    ['integer', z.uuid(), /use z\.int\(\)/],
    ['integer', z.array(z.int()), /use z\.int\(\)/],
    ['varchar(9)', z.boolean(), /use z\.string\(\)/],
    [isPostgres ? 'bytea' : 'blob', z.number(), /use z\.base64\(\)/],
  ])('a field that %s can never fill stops the start: %#', async (type, v, message) => {
    const { env, port } = await thingsSite(
      kind,
      `CREATE TABLE things (id int PRIMARY KEY, v ${type})`,
    );
    const source = await startSource(things({ id, v, lost: z.string() }), { env, port });
    onTestFinished(() => source.close());
    const failure = source.ready();
    await expect(failure).rejects.toMatchObject({
      code: 'SCHEMA_INCOMPATIBLE',
      message: expect.stringMatching(message),
    });
    await expect(failure).rejects.toThrow('the field lost has no column lost');
  });
});

describe('on postgres', () => {
  test('infinity is text if the schema takes it, is withheld if not, and is never null', async () => {
    const literals = ["'infinity'", 'NULL'];
    expect(
      await values(await column('postgres', 'timestamptz', z.string().nullable(), literals)),
    ).toEqual(['infinity', null]);
    expect(
      await values(await column('postgres', 'timestamptz', z.iso.datetime().nullable(), literals)),
    ).toEqual(['withheld', null]);
  });

  test.each([
    ['bigint[]', z.int(), "'{1,2}'", [1, 2]],
    ['mood[]', z.enum(['ok']), "'{ok}'", ['ok']],
    ['numeric[]', z.string(), "'{0.12345678901234567890}'", ['0.12345678901234567890']],
    ['date[]', z.iso.date(), "'{2026-02-28}'", ['2026-02-28']],
    ['text[]', z.string(), `'{"a,b",c}'`, ['a,b', 'c']],
  ])('%s is read and put by element', async (type, element, literal, v) => {
    const rig = await column(
      'postgres',
      type,
      z.array(element),
      [literal],
      "CREATE TYPE mood AS ENUM ('ok');",
    );
    await rig.source.put({ id: 2, v });
    expect(await values(rig)).toEqual([v, v]);
    expect(await rig.database.count(`things WHERE v = ${literal}`)).toBe(2);
  });

  test('a database whose DateStyle is not ISO', async () => {
    const before = "ALTER DATABASE $DATABASE SET DateStyle = 'SQL, DMY';";
    const rig = await column('postgres', 'date', z.iso.date(), ["'2026-02-03'"], before);
    await rig.source.put({ id: 2, v: '2026-03-02' });
    expect([await values(rig), await stored(rig), await rig.repair()]).toEqual([
      ['2026-02-03', '2026-03-02'],
      ['03/02/2026', '02/03/2026'],
      [],
    ]);
  });

  test("a put leaves the table's own defaults in the database's zone", async () => {
    const rig = await runningThings(
      'postgres',
      `ALTER DATABASE $DATABASE SET TimeZone = 'Asia/Tokyo';
       CREATE TABLE things (id int PRIMARY KEY, v timestamptz, zone text DEFAULT current_setting('TimeZone'))`,
      things({ id, v: z.string() }),
    );
    await rig.source.put({ id: 1, v: '2026-01-15 12:00' });
    expect(await stored(rig, "v, ' ', zone")).toEqual(['2026-01-15 21:00:00+09 Asia/Tokyo']);
  });

  test('an identity that is no key is filled once, and a repair puts it back', async () => {
    const rig = await runningThings(
      'postgres',
      'CREATE TABLE things (id int PRIMARY KEY, n int, serial int GENERATED ALWAYS AS IDENTITY (START 7))',
      things({ id, n: z.int(), serial: z.int() }),
    );
    for (const n of [1, 2])
      expect(await rig.source.put({ id: 1, n, serial: 0 })).toEqual({ id: 1, n, serial: 7 });
    await rig.database.query('DELETE FROM things');
    await rig.repair();
    expect(await rig.database.query('SELECT * FROM things')).toEqual([{ id: 1, n: 2, serial: 7 }]);
  });
});

describe('on mariadb', () => {
  const lax = "SET sql_mode = '';";

  test.each([
    ['ascii', 'ff'],
    ['cp1250', '81'],
    ['utf8mb4', 'eda0bdedb880'],
  ])(
    'bytes in %s that are no character are withheld, and are not taken for ? or U+FFFD',
    async (charset, hex) => {
      const rig = await column(
        'mariadb',
        `varchar(9) CHARACTER SET ${charset}`,
        z.string(),
        [`X'61${hex}'`, "'a?'"],
        lax,
      );
      const [bytes] = await stored(rig, 'HEX(v)');
      // MySQL lets no such bytes into some character sets.
      const isKept = bytes.toLowerCase() === `61${hex}`;
      expect(isKept || (await rig.database.isMySql())).toBe(true);
      expect(await values(rig)).toEqual([
        isKept ? 'withheld' : Buffer.from(bytes, 'hex').toString(),
        'a?',
      ]);
    },
  );

  test('a zero date is text or is withheld, and the year 1 is the year 1', async () => {
    const literals = ["'0000-00-00'", "'0001-01-01'"];
    expect(
      await values(await column('mariadb', 'date', z.string().nullable(), literals, lax)),
    ).toEqual(['0000-00-00', '0001-01-01']);
    expect(
      await values(await column('mariadb', 'datetime', z.iso.datetime().nullable(), literals, lax)),
    ).toEqual(['withheld', '0001-01-01T00:00:00.000Z']);
  });

  test.each([
    ['float', z.number(), '1234567', 1234567],
    ['bigint unsigned', z.string(), '5', '5'],
    ['bit(1)', z.boolean(), "b'1'", true],
  ])('%s is exact', async (type, schema, literal, v) => {
    const rig = await column('mariadb', type, schema, [literal]);
    expect([await values(rig), await rig.repair()]).toEqual([[v], []]);
  });
});
