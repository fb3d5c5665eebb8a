/** Tables that the database itself acts on: foreign keys, triggers, row-level security and views. */
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { createLogin } from '../../support/audited.js';
import { DATABASES } from '../../support/databases.js';
import { ownServer } from '../../support/servers.js';
import { runningThings, serve, things, thingsSite } from '../../support/table-rig.js';
import { eventually, range } from '../../support/wait.js';

const [id, n] = [z.int(), z.int()];
const refusal = (text: string) => ({ status: 'open', refusal: expect.stringContaining(text) });

describe.each(DATABASES)('on %s', (kind) => {
  const isPostgres = kind === 'postgres';
  const tree = (rule: string) => `
    CREATE TABLE things (id int PRIMARY KEY, parent int, FOREIGN KEY (parent) REFERENCES things (id) ON DELETE ${rule});
    INSERT INTO things VALUES (1, NULL), (2, 1), (3, 2), (4, 3), (5, NULL), (6, 5), (7, NULL);
    UPDATE things SET parent = 4 WHERE id = 1`;

  test('a delete that cascades within the table reaches replicas whole', async () => {
    const rig = await runningThings(kind, tree('CASCADE'), things({ id, parent: n.nullable() }));
    expect(await rig.source.delete('2')).toBe(true);
    expect(Object.keys(await rig.held())).toEqual(['5', '6', '7']);
    await Promise.all([
      rig.source.put({ id: 7, parent: null }),
      rig.source.delete('5'),
      rig.source.delete('6'),
    ]);
    expect(Object.keys(await rig.held())).toEqual(['7']);
    expect(await rig.reconcile()).toEqual([]);
  });

  test('so do the rows that a delete sets to NULL, and no others', async () => {
    const rig = await runningThings(kind, tree('SET NULL'), things({ id, parent: n.nullable() }));
    const { version } = await rig.source.head();
    await rig.source.delete('2');
    expect(await rig.held()).toMatchObject({ 3: { parent: null }, 4: { parent: 3 } });
    expect((await rig.source.head()).version).toBe(version + 2);
    expect(await rig.reconcile()).toEqual([]);
  });

  test.for(['SET NULL', 'CASCADE'])('a repair does not set off ON UPDATE %s', async (rule) => {
    const rig = await runningThings(
      kind,
      `CREATE TABLE things (id int PRIMARY KEY, code int UNIQUE, n int);
       CREATE TABLE trades (code int, FOREIGN KEY (code) REFERENCES things (code) ON UPDATE ${rule});
       INSERT INTO things VALUES (1, NULL, 1), (2, 20, 2), (3, 30, 3)`,
      things({ id, code: n.nullable(), n }),
    );
    await rig.database
      .script(`UPDATE things SET code = 11 WHERE id = 1; UPDATE things SET n = 9 WHERE id = 2;
      UPDATE things SET code = 31 WHERE id = 3; INSERT INTO trades VALUES (11), (20)`);
    expect(await rig.repair()).toMatchObject([
      refusal('rows of "trades"'),
      { status: 'repaired' },
      { status: 'repaired' },
    ]);
    expect(await rig.database.count('trades WHERE code IN (11, 20)')).toBe(2);
  });

  test('a row that refers only to itself can be repaired away', async () => {
    const rig = await runningThings(kind, tree('CASCADE'), things({ id, parent: n.nullable() }));
    await rig.database.query('INSERT INTO things VALUES (9, 9)');
    expect(await rig.repair()).toMatchObject([{ key: '9', status: 'repaired' }]);
  });

  test('a view can be the table, and no repair deletes through it', async () => {
    const before = await runningThings(
      kind,
      `CREATE TABLE things (id int PRIMARY KEY, n int, hidden text);
       INSERT INTO things VALUES (1, 1, 'a'), (2, 2, 'b')`,
      things({ id, n }),
    );
    await before.stop();
    await before.database
      .script(`ALTER TABLE things RENAME TO base; INSERT INTO base VALUES (3, 0, 'c');
      CREATE TABLE trades (thing int, FOREIGN KEY (thing) REFERENCES base (id) ON DELETE CASCADE);
      CREATE VIEW things AS SELECT id, n FROM base WHERE n > 0;
      GRANT SELECT ON things TO ${before.auditor.reader.name}`);
    const rig = await serve(before, before.definition);
    await rig.source.put({ id: 4, n: 4 });
    await rig.source.delete('2');
    await expect(rig.source.put({ id: 1, n: 0 })).rejects.toMatchObject({ code: 'VALUE_REFUSED' });
    expect(await rig.held()).toEqual({ 1: { id: 1, n: 1 }, 4: { id: 4, n: 4 } });
    await rig.database.script('UPDATE base SET n = 7 WHERE id < 4; INSERT INTO trades VALUES (3)');
    expect(await rig.repair()).toMatchObject([{ status: 'repaired' }, refusal('is a view')]);
    expect([await rig.database.count('base'), await rig.database.count('trades')]).toEqual([3, 1]);
  });

  test('a column whose type is altered is read again, though its form stays', async () => {
    const rig = await runningThings(
      kind,
      'CREATE TABLE things (id int PRIMARY KEY, price decimal(9,4)); INSERT INTO things VALUES (1, 1.2345)',
      things({ id, price: z.number() }),
    );
    await rig.database.query(
      `ALTER TABLE things ${isPostgres ? 'ALTER price TYPE' : 'MODIFY price'} decimal(9,2)`,
    );
    await eventually(async () => expect(await rig.held()).toEqual({ 1: { id: 1, price: 1.23 } }));
    await rig.settled();
    expect(await rig.reconcile()).toEqual([]);
  });

  test("a put leaves JSON's null and SQL's as they are", async () => {
    const rig = await runningThings(
      kind,
      `CREATE TABLE things (id int PRIMARY KEY, n int, doc ${isPostgres ? 'jsonb' : 'json'});
       INSERT INTO things VALUES (1, 1, 'null'), (2, 1, NULL)`,
      things({ id, n, doc: z.object({}).nullable() }),
    );
    for (const record of Object.values(await rig.held())) {
      expect(record.doc).toBeNull();
      await rig.source.put({ ...record, n: 2 });
    }
    expect(await rig.database.query('SELECT id FROM things WHERE doc IS NULL')).toEqual([
      { id: 2 },
    ]);
    expect(await rig.reconcile()).toEqual([]);
  });

  test('long keys that differ only at their ends are all met, with no index', async () => {
    const keys = range(150).map((at) => 'k'.repeat(240) + String(1000 + ((at * 67) % 150)));
    const rig = await runningThings(
      kind,
      `${isPostgres ? '' : 'SET GLOBAL max_sort_length = 64;'} CREATE TABLE things (id text, n int);
       INSERT INTO things VALUES ${keys.map((key) => `('${key}', 1)`).join()}`,
      things({ id: z.string(), n }),
      { databaseServerUrl: isPostgres ? undefined : (await ownServer(kind)).url },
    );
    expect(Object.keys(await rig.held()).length).toBe(keys.length);
    expect((await rig.pageThrough(7)).length).toBe(keys.length);
  });
});

describe('on postgres', () => {
  const trigger = (when: string, body: string) => `
    CREATE FUNCTION act() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ${body}; END $$;
    CREATE ${when} FOR EACH ROW EXECUTE FUNCTION act();`;
  const TABLE =
    'CREATE TABLE things (id int PRIMARY KEY, n int); INSERT INTO things VALUES (1, 1), (2, 2);';

  /** The source has a login that owns only the engine's tables. */
  async function withLogin(script: string) {
    const place = await thingsSite('postgres', script);
    const { name, url } = await createLogin(place.database);
    await place.database.script(
      `GRANT ALL ON SCHEMA public TO ${name}; GRANT ALL ON ALL TABLES IN SCHEMA public TO ${name}`,
    );
    place.env.THINGS_DATABASE_URL = url;
    return { ...place, login: name };
  }

  test('an update that cascades within the table reaches replicas whole', async () => {
    const rig = await runningThings(
      'postgres',
      `CREATE TABLE things (id int PRIMARY KEY, code text UNIQUE, parent text REFERENCES things (code) ON UPDATE CASCADE);
       INSERT INTO things VALUES (1, 'a', NULL), (2, 'b', 'a')`,
      things({ id, code: z.string(), parent: z.string().nullable() }),
    );
    await rig.source.put({ id: 1, code: 'z', parent: null });
    expect((await rig.held())[2]).toEqual({ id: 2, code: 'b', parent: 'z' });
    expect(await rig.reconcile()).toEqual([]);
  });

  test('so does a delete that cascades across partitions, by a key of two columns', async () => {
    const rig = await runningThings(
      'postgres',
      `CREATE TABLE things (book text, id int, parent int, PRIMARY KEY (book, id),
         FOREIGN KEY (book, parent) REFERENCES things ON DELETE CASCADE) PARTITION BY RANGE (id);
       CREATE TABLE low PARTITION OF things FOR VALUES FROM (0) TO (3);
       CREATE TABLE high PARTITION OF things FOR VALUES FROM (3) TO (9);
       INSERT INTO things VALUES ('a', 1, NULL), ('a', 2, 1), ('a', 3, 2), ('b', 1, NULL), ('b', 3, 1)`,
      things({ book: z.string(), id, parent: n.nullable() }, { key: ['book', 'id'] }),
    );
    await rig.source.delete('a|1');
    expect(Object.keys(await rig.held()).sort()).toEqual(['b|1', 'b|3']);
    expect(await rig.reconcile()).toEqual([]);
  });

  test('a delete that a trigger cancels is refused, and not journalled', async () => {
    const rig = await runningThings(
      'postgres',
      TABLE +
        trigger(
          'TRIGGER soft BEFORE DELETE ON things',
          'UPDATE things SET n = -1 WHERE id = OLD.id; RETURN NULL',
        ),
      things({ id, n }),
    );
    await expect(rig.source.delete('1')).rejects.toMatchObject({ code: 'VALUE_REFUSED' });
    expect((await rig.held())[1]).toEqual({ id: 1, n: 1 });
    expect(await rig.reconcile()).toEqual([]);
  });

  test('what a deferred trigger does is journalled, and undoes no repair in silence', async () => {
    const rig = await runningThings(
      'postgres',
      `${TABLE} UPDATE things SET n = 50 WHERE id = 2;` +
        trigger(
          'CONSTRAINT TRIGGER cap AFTER INSERT OR UPDATE ON things INITIALLY DEFERRED',
          'UPDATE things SET n = 10 WHERE id = NEW.id AND n > 10; RETURN NULL',
        ),
      things({ id, n }),
    );
    expect(await rig.source.put({ id: 1, n: 99 })).toEqual({ id: 1, n: 10 });
    await rig.database.query('UPDATE things SET n = 3 WHERE id = 2');
    expect(await rig.repair()).toMatchObject([{ key: '2', ...refusal('would not keep') }]);
    expect(await rig.database.count('things WHERE n = 3')).toBe(1);
  });

  test('a delete that row-level security ignores is refused', async () => {
    const place = await withLogin(`${TABLE} ALTER TABLE things ENABLE ROW LEVEL SECURITY;
      CREATE POLICY a ON things FOR SELECT USING (true); CREATE POLICY b ON things FOR UPDATE USING (true)`);
    const rig = await serve(place, things({ id, n }));
    await expect(rig.source.delete('1')).rejects.toMatchObject({ code: 'VALUE_REFUSED' });
    expect(Object.keys(await rig.held())).toEqual(['1', '2']);
  });

  test('a row that may be read and not locked does not pass for absent', async () => {
    const place = await withLogin(`${TABLE} ALTER TABLE things ENABLE ROW LEVEL SECURITY;
      CREATE POLICY a ON things FOR SELECT USING (true); CREATE POLICY b ON things USING (id <> 2)`);
    const rig = await serve(place, things({ id, n }));
    expect(await rig.held()).toEqual({ 1: { id: 1, n: 1 }, 2: 'withheld' });
    const refused = {
      code: 'VALUE_REFUSED',
      message: expect.stringContaining('row-level security'),
    };
    await expect(rig.source.delete('2')).rejects.toMatchObject(refused);
    await expect(rig.source.put({ id: 2, n: 3 })).rejects.toMatchObject(refused);
    expect(await rig.resync()).toMatchObject({ deleted: 0 });
    expect(await rig.held()).toEqual({ 1: { id: 1, n: 1 }, 2: 'withheld' });
  });

  test.for([
    ['row-level security', 'ALTER TABLE trades ENABLE ROW LEVEL SECURITY'],
    ['a lack of privilege', 'REVOKE ALL ON trades FROM $LOGIN'],
  ])('no repair cascades into rows that %s hides', async ([, hide]) => {
    const place = await withLogin(
      `${TABLE} CREATE TABLE trades (thing int REFERENCES things ON DELETE CASCADE)`,
    );
    const rig = await serve(place, things({ id, n }));
    await rig.database.script(
      `${hide!.replace('$LOGIN', place.login)}; INSERT INTO things VALUES (3, 3); INSERT INTO trades VALUES (3)`,
    );
    expect(await rig.repair()).toMatchObject([refusal('"trades"')]);
    expect(await rig.database.count('trades')).toBe(1);
  });

  test('no repair deletes a row of an inheriting table, which has columns of its own', async () => {
    const rig = await runningThings(
      'postgres',
      `${TABLE} CREATE TABLE bonds (coupon int) INHERITS (things)`,
      things({ id, n }),
    );
    await rig.database.script(
      'INSERT INTO bonds VALUES (3, 3, 5); INSERT INTO things VALUES (4, 4)',
    );
    expect(await rig.repair()).toMatchObject([refusal('inherits'), { status: 'repaired' }]);
  });
});

test('on mariadb, SELECT on a table that refers to this one keeps a repair from cascading into it', async () => {
  const place = await thingsSite(
    'mariadb',
    `CREATE TABLE things (id int PRIMARY KEY, n int); CREATE DATABASE $DATABASE_other;
     CREATE TABLE $DATABASE_other.trades (
       thing int, FOREIGN KEY (thing) REFERENCES $DATABASE.things (id) ON DELETE CASCADE)`,
  );
  const { database } = place;
  const { name, url } = await createLogin(database);
  const trades = `${database.name}_other.trades`;
  await database.script(
    `GRANT ALL ON ${database.name}.* TO ${name}; GRANT SELECT ON ${trades} TO ${name}`,
  );
  place.env.THINGS_DATABASE_URL = url;
  const rig = await serve(place, things({ id, n }));
  await database.script(`INSERT INTO things VALUES (1, 1); INSERT INTO ${trades} VALUES (1)`);
  expect(await rig.repair()).toMatchObject([refusal('rows of "trades"')]);
  expect(await database.count(trades)).toBe(1);
});
