/** Databases that 0.1.0 itself has misread. */
import { beforeAll, describe, expect, test } from 'vitest';
import { z } from 'zod';
import { runCommand, scratchFolder, spawnCommand } from '../../support/command.js';
import { DATABASES, type DatabaseKind } from '../../support/databases.js';
import { firstRelease } from '../../support/first-release.js';
import { fold } from '../../support/oracle.js';
import { moduleOf, serve, things, thingsSite } from '../../support/table-rig.js';
import { eventually } from '../../support/wait.js';

const UUID = '0190a1b2-c3d4-7e5f-8a9b-0c1d2e3f4a5b';

let release: string;
beforeAll(async () => void (release = await firstRelease()), 600_000);

/** `shape` is source text, since each build needs a definition of its own making. */
async function onFirstRelease(
  kind: DatabaseKind,
  script: string,
  shape: string,
  { isEverReady = true } = {},
) {
  const AUTH_TOKENS = 'auditor:reconciler:s-audit,viewer:read:s-read';
  const place = await thingsSite(kind, script, { env: { AUTH_TOKENS } });
  const entry = `${release}/dist/cli/main.js`;
  const oldEnv = {
    ...place.env,
    TZ: 'America/New_York',
    PORT: String(place.port),
    CONTROLFEED_SOURCES: await moduleOf(shape, release),
  };
  const start = async () => {
    const running = spawnCommand(['serve', 'things'], oldEnv, entry);
    await eventually(() => place.service.ok('GET', isEverReady ? '/readyz' : '/healthz'));
    return running;
  };
  const old = await start();
  const env = { ...place.env, CONTROLFEED_SOURCES: await moduleOf(shape) };
  const rows = async () => {
    const dump = await place.database.backUp();
    return /^(COPY public\.things |INSERT INTO `things` )[^]*?(^\\\.|\);)$/m.exec(dump)![0];
  };

  return {
    ...place,
    start,
    rows,
    oldCommand: (...args: string[]) => runCommand(args, oldEnv, entry),
    command: (args: string[], more = {}) => runCommand(args, { ...env, ...more }),
    async records() {
      await place.service.head('things');
      return Object.fromEntries(
        [...fold(await place.journal())].map(([key, { record }]) => [key, record]),
      );
    },
    async upgrade(definition: Parameters<typeof serve>[1]) {
      old.child.kill('SIGTERM');
      await old.exited;
      return serve(place, definition);
    },
  };
}

describe.each(DATABASES)('on %s', (kind) => {
  const isPostgres = kind === 'postgres';

  test('wrong values are never written back, and a resync makes replicas exact', async () => {
    const old = await onFirstRelease(
      kind,
      `CREATE TABLE things (id int PRIMARY KEY, photo ${isPostgres ? 'bytea' : 'blob'},
         seen ${isPostgres ? 'timestamp' : 'datetime(6)'}, weight float4, price decimal(12,2));
       INSERT INTO things VALUES (1, 'text', '2026-01-15 12:00:00.123456', 1234567, 1),
         (2, ${isPostgres ? "'\\xff0080'" : "X'ff0080'"}, NULL, NULL, 1)`,
      '{ id: z.int(), photo: z.string().optional(), seen: z.string().optional(), weight: z.number().optional(), price: z.number() }',
    );
    await old.service.ok('PUT', '/records', { id: 3, price: 1.005 });
    expect(await old.records()).toMatchObject({
      1: { seen: isPostgres ? '2026-01-15T17:00:00.123Z' : '2026-01-15T12:00:00.123Z' },
      2: { photo: '\ufffd\0\ufffd' },
      3: { price: 1.005 },
    });
    const before = await old.rows();

    const optional = (schema: z.ZodType) => schema.optional();
    const rig = await old.upgrade(
      things({
        id: z.int(),
        photo: optional(z.string()),
        seen: optional(z.string()),
        weight: optional(z.number()),
        price: z.number(),
      }),
    );
    const refused = {
      status: 'open',
      attempts: 0,
      refusal: expect.stringContaining('controlfeed resync things'),
    };
    expect(await rig.repair()).toMatchObject([refused, refused, refused]);
    expect(await rig.settled()).toMatchObject({ needsResync: true });
    expect(await rig.repair()).toMatchObject([refused, refused, refused]);
    expect(await rig.problems(rig.definition)).toContainEqual(
      expect.objectContaining({ cause: 'resync-needed', command: 'controlfeed resync things' }),
    );

    expect(await old.command(['resync', 'things'])).toMatchObject({ code: 0 });
    expect(await rig.held()).toEqual({
      1: { id: 1, photo: 'text', seen: '2026-01-15T12:00:00.123456Z', weight: 1234567, price: 1 },
      2: 'withheld',
      3: { id: 3, price: 1.01 },
    });
    expect(await rig.repair()).toMatchObject([{ class: 'dead-lettered', key: '2' }]);
    expect(await old.rows()).toBe(before);

    await rig.database.query('UPDATE things SET price = 9 WHERE id = 1');
    expect(await rig.repair()).toContainEqual(
      expect.objectContaining({ key: '1', status: 'repaired' }),
    );
  });

  test('a table that it read rightly needs no resync, gets the field that it never journalled, and can go back', async () => {
    const old = await onFirstRelease(
      kind,
      "CREATE TABLE things (id int PRIMARY KEY, price decimal(9,2), day date, tier int DEFAULT 3); INSERT INTO things VALUES (1, 1.5, '2026-02-28', 4)",
      '{ id: z.int(), price: z.string(), day: z.string() }',
    );
    const rig = await old.upgrade(
      things({ id: z.int(), price: z.string(), day: z.string(), tier: z.int().optional() }),
    );
    expect(await rig.repair()).toEqual([]);
    expect(await rig.settled()).toEqual({ newFields: [], needsResync: false });
    expect(await rig.held()).toEqual({ 1: { id: 1, price: '1.50', day: '2026-02-28', tier: 4 } });

    await rig.stop();
    await old.start();
    await old.service.ok('PUT', '/records', { id: 2, price: '2.00', day: '2026-03-01' });
    expect(Object.keys(await old.records())).toEqual(['1', '2']);
  });

  test('whole rows in its evidence are for operators alone', async () => {
    const old = await onFirstRelease(
      kind,
      "CREATE TABLE things (id int PRIMARY KEY, n int, secret text); INSERT INTO things VALUES (1, 1, 'hunter2')",
      '{ id: z.int(), n: z.int() }',
    );
    await old.database.query('UPDATE things SET n = 2');
    expect((await old.oldCommand('reconcile', '--source', 'things', '--repair-tables')).code).toBe(
      1,
    );
    const asReader = () =>
      old.service.get('/feeds/things/evidence', { authorization: 'Bearer s-read' });
    expect((await asReader()).text).toContain('hunter2');

    const rig = await old.upgrade(things({ id: z.int(), n: z.int() }));
    const { text, body } = await asReader();
    expect([text.includes('hunter2'), body.evidence.at(-1).redacted]).toEqual([false, true]);
    const exporting = ['evidence', 'export', 'things', `${await scratchFolder()}/report`];
    expect((await old.command(exporting, { CONTROLFEED_TOKEN: 's-read' })).stderr).toContain(
      "use an operator's token",
    );
    expect((await old.command(exporting)).code).toBe(0);
    expect((await rig.auditor.evidence()).at(-1).rows).toEqual([
      { id: 1, n: 2, secret: 'hunter2' },
    ]);

    await rig.settled();
    expect((await rig.adopt((await rig.auditor.findings())[0].id)).status).toBe(200);
    expect(await rig.held()).toEqual({ 1: { id: 1, n: 2 } });
  });
});

test('keys that it spelled in several ways become one, and no row is deleted', async () => {
  const gone = UUID.replace('0190', 'abcd');
  const old = await onFirstRelease(
    'postgres',
    'CREATE TABLE things (id uuid PRIMARY KEY, n int)',
    '{ id: z.uuid(), n: z.int() }',
  );
  for (const id of [UUID, gone])
    await old.service.ok('PUT', '/records', { id: id.toUpperCase(), n: 1, extra: true });
  await old.service.ok('DELETE', `/records/${gone}`);
  expect(Object.keys(await old.records())).toEqual([UUID.toUpperCase(), gone.toUpperCase()]);
  const before = await old.rows();

  const rig = await old.upgrade(things({ id: z.uuid(), n: z.int() }));
  expect(await rig.settled()).toMatchObject({ needsResync: true });
  expect(Object.keys(await rig.held()).sort()).toEqual([UUID, gone.toUpperCase()]);
  await rig.repair();
  expect((await old.command(['resync', 'things'])).code).toBe(0);
  expect([await rig.held(), await rig.repair()]).toEqual([
    { [UUID]: { id: UUID, n: 1, extra: true } },
    [],
  ]);
  expect(await old.rows()).toBe(before);
});

test('the rows of a binary key, which it never journalled, are not taken for orphans', async () => {
  const old = await onFirstRelease(
    'mariadb',
    `CREATE TABLE things (id binary(16) PRIMARY KEY, n int); INSERT INTO things VALUES (X'${UUID.replaceAll('-', '')}', 1)`,
    '{ id: z.uuid(), n: z.int() }',
  );
  expect(await old.records()).toEqual({});
  const rig = await old.upgrade(things({ id: z.uuid(), n: z.int() }));
  expect(await rig.repair()).toContainEqual(
    expect.objectContaining({ class: 'orphan', status: 'open' }),
  );
  expect((await old.command(['resync', 'things'])).code).toBe(0);
  expect(await rig.held()).toEqual({ [UUID]: { id: UUID, n: 1 } });
});

test('a first start that it could never finish is finished', async () => {
  const old = await onFirstRelease(
    'postgres',
    "CREATE TABLE things (id timestamptz PRIMARY KEY, n int); INSERT INTO things VALUES ('2026-01-15 12:00+00', 1)",
    '{ id: z.string(), n: z.int() }',
    { isEverReady: false },
  );
  await eventually(async () =>
    expect((await old.service.get('/readyz')).text).toContain('the database answered'),
  );
  const rig = await old.upgrade(things({ id: z.string(), n: z.int() }));
  expect(Object.keys(await rig.held())).toEqual(['2026-01-15T12:00:00.000Z']);
});
