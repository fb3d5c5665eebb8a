/** What happens to capture when someone alters the table, or the triggers themselves. */
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { startSource } from '../../../shared/publisher/public/source.js';
import { createLogin } from '../../support/audited.js';
import { DATABASES } from '../../support/databases.js';
import { runningThings, serve, thingsSite } from '../../support/table-rig.js';
import { eventually } from '../../support/wait.js';
import { captured, definitionOf, TABLE, withChecks } from './rig.js';

const FILLED = `${TABLE} INSERT INTO things (id, n) VALUES (1, 1), (2, 2), (3, 3);`;
const INTERRUPTED = { code: 'CAPTURE_INTERRUPTED' };

test('on postgres, migrations that hide rows from the triggers succeed, and the table is read again', async () => {
  const rig = await captured('postgres', FILLED);
  const { database } = rig;
  const owner = await createLogin(database);
  await database.script(`BEGIN; GRANT ALL ON things_control_outbox TO ${owner.name};
    ALTER FUNCTION things_control_capture OWNER TO ${owner.name};
    REVOKE USAGE ON SCHEMA public FROM PUBLIC; UPDATE things SET n = 0; ROLLBACK;`);

  await database.script('ALTER SCHEMA public RENAME TO away; UPDATE away.things SET n = 7;');
  await eventually(async () =>
    expect(await rig.service.metric('source_capture_broken', { source: 'things' })).toBe(1),
  );
  await database.script('ALTER SCHEMA away RENAME TO public;');
  await rig.expectEqualToTable();

  await database.script(`BEGIN; ALTER TABLE things ADD m integer; UPDATE things SET m = id;
    ALTER TABLE things DROP n; ALTER TABLE things RENAME m TO n; COMMIT;`);
  await eventually(() => rig.expectEqualToTable());

  // With no index, to look for each row would be to scan the table for each.
  const writer = await database.begin();
  await writer.query(`DO $$ BEGIN TRUNCATE things; ALTER TABLE things DROP CONSTRAINT things_pkey;
    INSERT INTO things (id, n) SELECT i, i FROM generate_series(1, 100) AS i; END $$`);
  const [{ scans }] = await writer.query(
    "SELECT pg_stat_get_xact_numscans('things'::regclass)::int AS scans",
  );
  expect(scans).toBeLessThan(10);
  await writer.query('ALTER TABLE things ADD PRIMARY KEY (id)');
  await writer.query('COMMIT');
  await eventually(() => rig.expectEqualToTable());
});

describe.each(DATABASES)('on %s', (kind) => {
  const on = kind === 'postgres' ? 'ON things' : '';

  test('a trigger that is dropped stops confirmation, and putting it back reads the table again', async () => {
    const first = await captured(kind, FILLED);
    const { database, source, definition, service } = first;
    const broken = () => service.metric('source_capture_broken', { source: 'things' });
    expect(await broken()).toBe(0);
    await database.script(
      `DROP TRIGGER things_control_delete ${on}; DELETE FROM things WHERE id > 1;`,
    );

    await eventually(() => expect(source.head()).rejects.toMatchObject(INTERRUPTED));
    await expect(first.replica.sync({ timeoutMs: 500 })).rejects.toThrow('not confirmed');
    expect(await broken()).toBe(1);
    expect((await first.problems(definition))[0]).toMatchObject({
      cause: 'trigger-broken',
      why: expect.stringContaining('things_control_delete on things is missing'),
      command: 'controlfeed migrate',
    });
    await source.put({ id: 4, n: 4 });

    // It is not the running source that puts it back, and a restart does not forget the gap.
    await first.stop();
    const second = withChecks(await serve(first, definition));
    expect(await second.values()).toEqual({ 1: 1, 4: 4 });
    expect((await second.status()).last).toMatchObject({ actor: 'trigger', deleted: 2 });
    expect(await second.reconcile()).toEqual([]);
  });

  test('triggers that were off only while no source looked still cause a resync', async () => {
    const first = await captured(kind, FILLED);
    await first.stop();
    const edit = 'UPDATE things SET n = 9 WHERE id = 2;';
    await first.database.script(
      kind === 'postgres'
        ? `BEGIN; ALTER TABLE things DISABLE TRIGGER USER; ${edit} ALTER TABLE things ENABLE TRIGGER USER; COMMIT;`
        : `DROP TRIGGER things_control_update; ${edit}`,
    );
    expect(await withChecks(await serve(first, first.definition)).values()).toEqual({
      1: 1,
      2: 9,
      3: 3,
    });
  });

  test('keys that changed while a column was away are released, although no source saw it go', async () => {
    const first = await captured(kind, FILLED);
    await first.stop();
    await first.database.script(`ALTER TABLE things RENAME COLUMN n TO m; UPDATE things SET m = 9;
      ALTER TABLE things RENAME COLUMN m TO n;`);
    const second = withChecks(await serve(first, first.definition));
    await eventually(() => second.expectEqualToTable());
  });

  test('a dump that is loaded over a running source has its table read again', async () => {
    const rig = await captured(kind, FILLED);
    const { database } = rig;
    const dump = await database.backUp();
    // A dump of MariaDB's has the triggers, and not their procedure.
    if (kind === 'mariadb') await database.query('DROP PROCEDURE IF EXISTS things_control_write');
    await database.restore(dump);
    await database.query('UPDATE things SET n = 9 WHERE id = 1');
    await eventually(async () => expect(await rig.values()).toEqual({ 1: 9, 2: 2, 3: 3 }));
    await eventually(async () => expect((await rig.status()).last?.actor).toBe('trigger'));
    await database.query('DELETE FROM things WHERE id = 2');
    expect(await rig.values()).toEqual({ 1: 9, 3: 3 });
  });

  test('a trigger that has been edited is not believed', async () => {
    const { database, source, capture } = await captured(kind, FILLED);
    await database.script(
      kind === 'postgres'
        ? `CREATE OR REPLACE FUNCTION things_control_capture() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';`
        : `DROP TRIGGER things_control_insert; CREATE TRIGGER things_control_insert AFTER INSERT ON things FOR EACH ROW DO 0;`,
    );
    await eventually(async () => expect((await capture()).fault).toContain('has been altered'));
    await expect(source.head()).rejects.toMatchObject(INTERRUPTED);
  });

  test('writes go on whichever column is added, renamed or dropped', async () => {
    const rig = await captured(kind, FILLED);
    const { database, source, definition } = rig;
    // One connection, which has its plans from before each change.
    const writer = await database.connect();
    const run = async (...statements: string[]) => {
      for (const statement of statements) await writer.query(statement);
    };
    await run(
      'UPDATE things SET n = 10 WHERE id = 1',
      'ALTER TABLE things ADD extra integer',
      'ALTER TABLE things DROP note',
      'UPDATE things SET n = 11, extra = 1 WHERE id = 1',
    );
    expect(await rig.values()).toEqual({ 1: 11, 2: 2, 3: 3 });

    await run(
      'ALTER TABLE things RENAME COLUMN n TO m',
      'UPDATE things SET m = 20 WHERE id = 2',
      'INSERT INTO things (id, m) VALUES (4, 4)',
    );
    expect(await rig.values()).toEqual({ 1: 11, 2: 'withheld', 3: 3, 4: 'withheld' });
    await eventually(async () =>
      expect((await rig.problems(definition))[0]).toMatchObject({
        cause: 'table-unreadable',
        why: expect.stringContaining('the field n has no column n'),
      }),
    );
    expect(await rig.service.metric('source_capture_broken', { source: 'things' })).toBe(1);

    // With the key's column away, nothing says which rows have changed.
    await run('ALTER TABLE things RENAME COLUMN id TO other', 'DELETE FROM things WHERE other = 3');
    await expect(source.head()).rejects.toMatchObject(INTERRUPTED);
    await run(
      'ALTER TABLE things RENAME COLUMN other TO id',
      'ALTER TABLE things RENAME COLUMN m TO n',
    );
    expect(await rig.values()).toEqual({ 1: 11, 2: 20, 4: 4 });

    await run(
      'ALTER TABLE things DROP n',
      'UPDATE things SET extra = 2',
      'DELETE FROM things WHERE id = 4',
    );
    await rig.stop();
    await run(
      'DROP TABLE things_control_outbox',
      'INSERT INTO things (id) VALUES (5)',
      'DELETE FROM things',
      'DROP TABLE things',
    );
  });

  test('a new field is backfilled with no gap, beside a process that does not know it', async () => {
    const old = await captured(kind, FILLED);
    const { database, env } = old;
    const wider = definitionOf({ note: z.string().optional() });
    await database.query("UPDATE things SET note = 'before' WHERE id = 1");
    const source = await startSource(wider, { env, port: 0 });
    try {
      await source.ready();
      for (let turn = 0; turn < 30; turn++)
        await database.query(`INSERT INTO things VALUES (${10 + turn}, 0, 'after')`);
      await eventually(async () => {
        const notes = Object.values(await old.held()).map(({ note }) => note ?? 'none');
        expect(notes.sort()).toEqual([...Array(30).fill('after'), 'before', 'none', 'none']);
      });
      // MySQL cannot replace a trigger in one step.
      expect((await old.settled()).last?.actor).toBe(
        (await database.isMySql()) ? 'trigger' : undefined,
      );
    } finally {
      await source.close();
    }
  });

  test('a source that had outbox rows takes up triggers, and older code is then kept out', async () => {
    const place = await thingsSite(kind, FILLED);
    const barrier = async () =>
      (await place.database.query('SELECT MAX(oldest_code) AS n FROM things_control_migration'))[0]
        .n;
    const before = await serve(place, definitionOf({}, { capture: 'outbox' }));
    await before.stop();
    expect(await barrier()).toBe(2);
    await place.database.query('UPDATE things SET n = 0 WHERE id = 1');

    const rig = withChecks(await serve(place, definitionOf()));
    await place.database.query('DELETE FROM things WHERE id = 2');
    await rig.settled();
    expect([await rig.values(), await barrier()]).toEqual([{ 1: 0, 3: 3 }, 5]);
  });

  test.for([
    ['CREATE TABLE things (id integer, n integer);', 'has no unique index on (id)'],
    [
      'CREATE TABLE base (id integer PRIMARY KEY, n integer); CREATE VIEW things AS SELECT * FROM base;',
      'is a view',
    ],
    ...(kind === 'postgres'
      ? [
          [`${TABLE} CREATE TABLE heir () INHERITS (things);`, 'other tables inherit from things'],
          [
            `CREATE TABLE base (); ${TABLE.replace(';', ' INHERITS (base);')}`,
            'things is part of base',
          ],
        ]
      : []),
  ] as [string, string][])('%s is refused', async ([script, why]) => {
    await expect(runningThings(kind, script, definitionOf())).rejects.toMatchObject({
      code: 'SCHEMA_INCOMPATIBLE',
      message: expect.stringContaining(why),
    });
  });
});
