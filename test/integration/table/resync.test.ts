import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { startSource } from '../../../shared/publisher/public/source.js';
import { runCommand } from '../../support/command.js';
import { DATABASES } from '../../support/databases.js';
import { moduleOf, runningThings, serve, things } from '../../support/table-rig.js';
import { eventually, keepBusy, range } from '../../support/wait.js';

const [id, n] = [z.int(), z.int()];
const plain = things({ id, n });

const table = (rows: number, type = 'int') =>
  `CREATE TABLE things (id int PRIMARY KEY, n ${type}); INSERT INTO things VALUES ${range(rows)
    .map((at) => `(${at}, ${at})`)
    .join()}`;

type Rig = Awaited<ReturnType<typeof runningThings>>;

async function expectEqualToTable({ held, database }: Rig) {
  const rows = await database.query('SELECT * FROM things ORDER BY id');
  expect(Object.values(await held())).toEqual(rows);
}

describe.each(DATABASES)('a resync on %s', (kind) => {
  const command = async (rig: Rig, ...args: string[]) =>
    runCommand(['resync', 'things', ...args], {
      ...rig.env,
      CONTROLFEED_SOURCES: await moduleOf('{ id: z.int(), n: z.int() }'),
    });

  test('journals only what differs, shows it first in a dry run, and leaves evidence', async () => {
    const rig = await runningThings(kind, table(1200), plain);
    await rig.announce('SELECT 1', 'put', '4', { id: 4, n: 4, extra: true });
    await rig.announce('SELECT 1', 'put', '5', { id: 5 });
    await rig.database
      .script(`UPDATE things SET n = -1 WHERE id IN (4, 1100); UPDATE things SET n = NULL WHERE id = 6;
      DELETE FROM things WHERE id = 700; INSERT INTO things VALUES (5000, 1)`);
    const { version } = await rig.source.head();
    const summary = 'things: 1,200 rows read, 2 added, 2 changed, 1 withheld, 1 deleted';

    const rehearsal = await command(rig, '--dry-run');
    expect(rehearsal).toMatchObject({ code: 0, stdout: expect.stringContaining(summary) });
    expect(rehearsal.stdout).toContain('would delete "700"');
    expect([(await rig.source.head()).version, await rig.auditor.evidence()]).toEqual([
      version,
      [],
    ]);

    expect(await command(rig)).toMatchObject({ code: 0, stdout: expect.stringContaining(summary) });
    expect((await rig.source.head()).version).toBe(version + 6);
    expect(await rig.held()).toMatchObject({
      4: { n: -1, extra: true },
      5: { n: 5 },
      6: 'withheld',
      5000: { n: 1 },
    });
    expect(rig.replica.has(700)).toBe(false);
    expect(await rig.auditor.evidence()).toMatchObject([
      { kind: 'resync', actor: 'anonymous', resync: { stage: 'keys' } },
      { kind: 'resync', actor: 'anonymous', resync: { stage: 'done', changed: 2, deleted: 1 } },
    ]);
    expect(await rig.reconcile()).toMatchObject([{ class: 'dead-lettered', key: '6' }]);
    expect(JSON.parse((await command(rig, '--json')).stdout)).toMatchObject({
      added: 0,
      changed: 0,
      withheld: 0,
      deleted: 0,
    });
  });

  test('changes nothing if it would delete too much, and needs an operator', async () => {
    const rig = await runningThings(kind, table(400), plain);
    await rig.database.script('DELETE FROM things WHERE id < 21; UPDATE things SET n = 0');
    for (const [args, allowed] of [
      [[], 20],
      [['--max-delete', '0'], 0],
      [['--dry-run'], 20],
    ] as const) {
      expect(await command(rig, ...args)).toMatchObject({
        code: 1,
        stderr: expect.stringContaining(
          `it would delete 21 of 400 keys, and --max-delete allows ${allowed}`,
        ),
      });
    }
    expect((await rig.source.head()).version).toBe(400);
    expect(
      (await rig.service.post('/feeds/things/resync', {}, { authorization: 'Bearer s-audit' }))
        .status,
    ).toBe(403);
    expect((await command(rig, '--max-delete', 'all')).code).toBe(2);

    expect((await command(rig, '--max-delete', '21')).code).toBe(0);
    await expectEqualToTable(rig);
  });

  test('beside writers, it undoes no write', async () => {
    const rig = await runningThings(kind, table(1500), plain);
    const client = await rig.database.connect();
    const stop = keepBusy(3, async (writer, turn) => {
      const key = (turn * 37 + writer) % 1500;
      if (writer === 0) await rig.source.put({ id: key, n: turn });
      else if (writer === 1) await rig.source.delete(key);
      else {
        await client.query('BEGIN');
        const [{ affected }] = await client.query('UPDATE things SET n = ? WHERE id = ?', [
          turn,
          key,
        ]);
        const append =
          "INSERT INTO things_control_outbox (op, record_key, record) VALUES ('put', ?, ?)";
        if (affected > 0)
          await client.query(append, [`0${key}`, JSON.stringify({ id: key, n: turn })]);
        await client.query('COMMIT');
      }
    });
    for (const round of range(3)) {
      await rig.database.script(
        `UPDATE things SET n = n + 1; DELETE FROM things WHERE id % 10 = ${round}`,
      );
      expect(await rig.resync({ maxDelete: 1500 })).toMatchObject({ stage: 'done' });
    }
    await stop();
    await expectEqualToTable(rig);
    expect(await rig.reconcile()).toEqual([]);
  });
});

test("on mariadb, a write waits for another program's bulk insert into the outbox", async () => {
  const rig = await runningThings('mariadb', table(5), plain);
  await rig.database.script(
    'CREATE TABLE doomed (k int PRIMARY KEY); INSERT INTO doomed VALUES (8), (9)',
  );
  const sleeping = `${await rig.database.processList()} WHERE db = DATABASE() AND state = 'User sleep'`;
  // It holds the outbox's counter from its first row to its last.
  const bulk = rig.database.query(`INSERT INTO things_control_outbox (op, record_key)
    SELECT 'delete', k FROM doomed WHERE k = 8 OR SLEEP(1) = 0`);
  let isOver = false;
  void bulk.finally(() => (isOver = true));
  await eventually(async () =>
    expect(isOver || (await rig.database.count(sleeping)) > 0).toBe(true),
  );

  expect(await rig.source.put({ id: 1, n: 77 })).toEqual({ id: 1, n: 77 });
  expect(await bulk).toEqual([{ affected: 2 }]);
  await expectEqualToTable(rig);
});

describe.each(DATABASES)('a changed mapping on %s', (kind) => {
  const addTier = 'ALTER TABLE things ADD COLUMN tier int DEFAULT 3';

  test.each([
    ['an optional', n.optional()],
    ['a required', n],
  ])('%s new field reaches every replica, and no repair clears it', async (_, tier) => {
    const before = await runningThings(kind, table(1200), plain);
    await before.source.close();
    await before.database.script(`${addTier}; UPDATE things SET n = -1 WHERE id = 7`);
    const holder = await before.database.begin();
    await holder.query('SELECT * FROM things WHERE id = 200 FOR UPDATE');

    // The backfill is held up part of the way, and the source serves.
    const rig = await serve(before, things({ id, n, tier }));
    await eventually(async () => expect((await rig.held())[0]).toEqual({ id: 0, n: 0, tier: 3 }));
    expect(await rig.problems(rig.definition)).toContainEqual(
      expect.objectContaining({
        level: 'warning',
        what: expect.stringMatching(/backfill of tier is under way: [\d,]+ rows read/),
      }),
    );
    await rig.database.query('UPDATE things SET n = -1, tier = 4 WHERE id = 1100');
    expect(await rig.repair()).toMatchObject([
      { key: '1100', status: 'repaired' },
      { key: '7', status: 'repaired' },
    ]);
    if (tier !== n)
      expect(await rig.source.put({ id: 1100, n: 5 })).toEqual({ id: 1100, n: 5, tier: 4 });
    expect(await rig.status()).toMatchObject({
      running: { kind: 'backfill' },
      newFields: ['tier'],
    });

    await holder.query('COMMIT');
    expect(await rig.settled()).toMatchObject({ newFields: [], needsResync: false });
    await expectEqualToTable(rig);
    expect([await rig.database.count('things WHERE tier = 3'), await rig.repair()]).toEqual([
      1199,
      [],
    ]);
    // A replica with the older schema has followed all along.
    expect((await before.held())[1199]).toEqual({ id: 1199, n: 1199, tier: 3 });
  });

  test('a backfill adopts no hand edit, and a restart with the same mapping reads nothing', async () => {
    const before = await runningThings(kind, table(3), plain);
    await before.stop();
    await before.database.script(`${addTier}; UPDATE things SET n = -1 WHERE id = 0;
      DELETE FROM things WHERE id = 1; INSERT INTO things VALUES (9, 9, 9)`);
    const definition = things({ id, n, tier: n.optional() });
    const rig = await serve(before, definition);
    await rig.settled();
    expect(Object.values(await rig.held())).toEqual([
      { id: 0, n: 0, tier: 3 },
      { id: 1, n: 1 },
      { id: 2, n: 2, tier: 3 },
    ]);

    await rig.stop();
    await rig.database.query('UPDATE things SET tier = 8');
    const again = await serve(before, definition);
    expect([(await again.status()).running, (await again.source.head()).version]).toEqual([
      undefined,
      5,
    ]);
  });

  test('doctor names a cause once, and its schema then releases the keys', async () => {
    const definition = things({ id, n: z.number(), note: z.string() });
    const before = await runningThings(
      kind,
      `${table(300, 'bigint')}; ALTER TABLE things ADD COLUMN note text;
       UPDATE things SET n = 9007199254740993 + 2 * id WHERE id < 200; UPDATE things SET note = 'x' WHERE id < 250`,
      definition,
    );
    // The source knows a replica by its last probe, which may be from before it was ready.
    await before.held();
    const errors = (await before.problems(definition)).filter(({ level }) => level === 'error');
    expect(errors.map(({ what }) => what)).toEqual([
      '200 keys are withheld because of the column n, which z.string().nullable() would hold',
      '50 keys are withheld because of the column note, which z.string().nullable() would hold',
    ]);
    expect(errors[0]!.why).toMatch(
      /^n: the column n \(bigint.*\) holds a number that a double would round$/,
    );

    await before.stop();
    const rig = await serve(
      before,
      things({ id, n: z.string().nullable(), note: z.string().nullable() }),
    );
    await rig.settled();
    expect(await rig.held()).toMatchObject({
      0: { n: '9007199254740993' },
      299: { n: '299', note: null },
    });
    expect([rig.replica.size, await rig.reconcile()]).toEqual([300, []]);
  });

  test('a column that is altered under a running source is read again, or named', async () => {
    const rig = await runningThings(kind, table(2, 'decimal(9,1)'), things({ id, n: z.string() }));
    const alter = (type: string) =>
      rig.database.query(
        kind === 'postgres'
          ? `ALTER TABLE things ALTER n TYPE ${type}`
          : `ALTER TABLE things MODIFY n ${type}`,
      );
    await alter('decimal(9,3)');
    await eventually(async () => expect((await rig.held())[1]).toEqual({ id: 1, n: '1.000' }));

    await rig.database.query('ALTER TABLE things RENAME COLUMN n TO m');
    await eventually(async () =>
      expect((await rig.problems(rig.definition))[0]).toMatchObject({
        cause: 'table-unreadable',
        why: expect.stringContaining('has no column n'),
      }),
    );
    await expect(rig.source.put({ id: 1, n: '2' })).rejects.toThrow('has no column n');
    await rig.announce('DELETE FROM things WHERE id = 0', 'delete', '0');
    expect(Object.keys(await rig.held())).toEqual(['1']);

    await rig.database.query('ALTER TABLE things RENAME COLUMN m TO n');
    await eventually(() => rig.source.put({ id: 1, n: '2' }));
  });
});

test('while two mappings run, the older repairs nothing, and the one that is left takes over', async () => {
  const older = await runningThings(
    'postgres',
    `${table(2)}; ALTER TABLE things ADD tier int DEFAULT 3`,
    plain,
  );
  const newer = await startSource(things({ id, n, tier: n }), { env: older.env, port: 0 });
  onTestFinished(() => newer.close());
  await eventually(async () => expect((await older.held())[1]).toMatchObject({ tier: 3 }));

  await older.database.query('DELETE FROM things WHERE id = 0');
  expect(await older.repair()).toMatchObject([
    { status: 'open', refusal: expect.stringContaining('another definition') },
  ]);
  await newer.close();
  await eventually(async () => expect((await older.status()).repairsRefused).toBeUndefined());
  expect(await older.repair()).toMatchObject([{ status: 'repaired' }]);
});
