import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { runCommand, scratchFolder } from '../../support/command.js';
import { DATABASES } from '../../support/databases.js';
import { sha256 } from '../../support/oracle.js';
import { moduleOf, runningThings, things } from '../../support/table-rig.js';

const [id, n] = [z.int(), z.int()];

describe.each(DATABASES)('repairs on %s', (kind) => {
  const isPostgres = kind === 'postgres';

  test('a finding names the columns that differ, with both values', async () => {
    const rig = await runningThings(
      kind,
      `CREATE TABLE things (id int PRIMARY KEY, unit_price decimal(9,2), n bigint, note text, same int);
       INSERT INTO things VALUES (1, 1.5, 1, NULL, 0)`,
      things({ id, unitPrice: z.string(), n, note: z.string().optional(), same: n }),
    );
    await rig.database.query(
      "UPDATE things SET unit_price = 2, n = 9007199254740993, note = REPEAT('x', 5000)",
    );
    const [finding] = await rig.reconcile();
    expect(finding!.detail).toContain(
      'unit_price is "2.00" in the table and "1.50" in the journal',
    );
    expect(finding!.columns).toEqual([
      { column: 'unit_price', field: 'unitPrice', table: '2.00', journal: '1.50' },
      {
        column: 'n',
        field: 'n',
        table: '9007199254740993',
        journal: 1,
        unfit: expect.stringContaining('round'),
      },
      { column: 'note', field: 'note', table: `${'x'.repeat(256)}…`, journal: null, cut: true },
    ]);
    expect(await rig.auditor.findings()).toMatchObject([{ columns: finding!.columns }]);
    expect((await rig.adopt(finding!.id)).body.message).toContain('a double would round');
  });

  test('a read token sees only mapped columns, and an operator gets the whole row back', async () => {
    const bytes = isPostgres ? ['bytea', "'\\xff00'"] : ['blob', "X'ff00'"];
    const AUTH_TOKENS = 'auditor:reconciler:s-audit,viewer:read:s-read';
    const rig = await runningThings(
      kind,
      `CREATE TABLE things (id int PRIMARY KEY, n int, secret varchar(20), photo ${bytes[0]}, weight float4)`,
      things({ id, n }),
      { env: { AUTH_TOKENS } },
    );
    const { database, service } = rig;
    await database.script(`INSERT INTO things VALUES (1, 1, 'hunter2', ${bytes[1]}, 1234567)`);
    const before = await database.query(
      'SELECT id, n, secret, photo, weight + 0e0 AS w FROM things',
    );
    const [finding] = await rig.repair();
    expect(await database.count('things')).toBe(0);

    const asReader = { authorization: 'Bearer s-read' };
    for (const path of [
      'evidence',
      'findings?repaired=true',
      'status',
      'journal',
      'dead-letters',
    ]) {
      const { status, text } = await service.get(`/feeds/things/${path}`, asReader);
      expect([status, /hunter2|secret|photo/.test(text)]).toEqual([200, false]);
    }
    const path = `/feeds/things/findings/${finding!.id}/overwritten`;
    expect((await service.get(path, asReader)).status).toBe(403);
    const env = { ...rig.env, CONTROLFEED_SOURCES: await moduleOf('{ id: z.int(), n: z.int() }') };
    const report = `${await scratchFolder()}/report`;
    expect(
      await runCommand(['evidence', 'export', 'things', report], {
        ...env,
        CONTROLFEED_TOKEN: 's-read',
      }),
    ).toMatchObject({ code: 0 });

    const { salt, rows } = await service.ok('GET', path);
    expect(rows).toMatchObject([{ id: '1', n: '1', secret: 'hunter2', photo: '\\xff00' }]);
    expect((await rig.auditor.evidence()).find(({ kind }) => kind === 're-fold').rowsDigest).toBe(
      sha256(JSON.stringify({ salt, rows })),
    );
    expect(JSON.parse((await runCommand(['overwritten', finding!.id], env)).stdout)).toEqual(
      rows[0],
    );
    expect((await rig.adopt(finding!.id)).status).toBe(200);
    expect(
      await database.query('SELECT id, n, secret, photo, weight + 0e0 AS w FROM things'),
    ).toEqual(before);
    expect(await rig.held()).toEqual({ 1: { id: 1, n: 1 } });
  });

  test('a repair that cannot be exact changes nothing, and says why', async () => {
    const rig = await runningThings(
      kind,
      'CREATE TABLE things (id int PRIMARY KEY, price decimal(9,2), n int)',
      things({ id, price: z.string(), n }),
    );
    await rig.announce('INSERT INTO things VALUES (1, 1.005, 1)', 'put', '1', {
      id: 1,
      price: '1.005',
      n: 1,
    });
    await rig.database.query('UPDATE things SET n = 2');
    const refusal = 'the table would not keep the value of price as it is';
    expect(await rig.repair()).toMatchObject([{ status: 'open', refusal }]);
    expect(await rig.database.query('SELECT * FROM things')).toEqual([
      { id: 1, price: '1.01', n: 2 },
    ]);
    expect(await rig.problems(rig.definition)).toContainEqual(
      expect.objectContaining({ cause: 'drift', why: expect.stringContaining(refusal) }),
    );
  });

  test("the database's own refusal is told without its words, which may quote any column", async () => {
    const rig = await runningThings(
      kind,
      "CREATE TABLE things (id int PRIMARY KEY, n int, secret varchar(9), UNIQUE (n, secret)); INSERT INTO things VALUES (1, 1, 'hunter2'), (2, 2, 'hunter2')",
      things({ id, n }),
    );
    await rig.database.script(
      'UPDATE things SET n = 3 WHERE id = 1; UPDATE things SET n = 1 WHERE id = 2',
    );
    const [first] = await rig.repair();
    expect(first!.refusal).toMatch(
      /^the database refused the repair: a unique index[^']*'s log has its answer$/,
    );
  });

  test('a row whose delete would cascade is left', async () => {
    const rig = await runningThings(
      kind,
      `CREATE TABLE things (id int PRIMARY KEY, n int);
       CREATE TABLE trades (thing int, FOREIGN KEY (thing) REFERENCES things (id) ON DELETE CASCADE)`,
      things({ id, n }),
    );
    await rig.database.script(
      'INSERT INTO things VALUES (1, 1), (2, 2); INSERT INTO trades VALUES (1)',
    );
    expect(await rig.repair()).toMatchObject([
      { key: '1', status: 'open', refusal: expect.stringContaining('rows of "trades"') },
      { key: '2', status: 'repaired' },
    ]);
    expect([await rig.database.count('things'), await rig.database.count('trades')]).toEqual([
      1, 1,
    ]);
  });

  test('only the columns that differ are written, and of twins the right one stays whole', async () => {
    const touched = isPostgres ? 'timestamp' : 'datetime(6) ON UPDATE CURRENT_TIMESTAMP(6)';
    const rig = await runningThings(
      kind,
      `CREATE TABLE things (id int, n int, doc text, touched ${touched}, note text);
       INSERT INTO things VALUES (1, 1, '[ 1.0 ]', '2020-01-01', 'mine'), (2, 2, '[]', '2020-01-01', 'first')`,
      things({ id, n, doc: z.array(z.number()) }),
    );
    const rows = () => rig.database.query('SELECT * FROM things ORDER BY id');
    const before = await rows();
    await rig.database.script(`UPDATE things SET n = 9, touched = touched WHERE id = 1;
      INSERT INTO things VALUES (2, 7, '[]', NULL, 'twin')`);
    expect(await rig.repair()).toMatchObject([
      { status: 'repaired' },
      { class: 'duplicate', status: 'repaired' },
    ]);
    expect(await rows()).toEqual(before);
  });

  test('a column that a writer does not know of is not cleared, and a hand edit to a NULL is', async () => {
    const rig = await runningThings(
      kind,
      `CREATE TABLE things (id int PRIMARY KEY, n int, tier int DEFAULT 3, note text);
       INSERT INTO things VALUES (1, 1, NULL, 'kept'), (3, 3, 3, NULL)`,
      things({ id, n, tier: n.optional(), note: z.string().optional() }),
    );
    await rig.announce('UPDATE things SET n = 5 WHERE id = 1', 'put', '1', { id: 1, n: 5 });
    await rig.announce('INSERT INTO things (id, n) VALUES (2, 2)', 'put', '2', { id: 2, n: 2 });
    await rig.database.query("UPDATE things SET note = 'by hand' WHERE id = 3");
    expect(await rig.repair()).toMatchObject([
      { status: 'open', refusal: expect.stringContaining('says nothing of note') },
      { status: 'open', refusal: expect.stringContaining('says nothing of tier') },
      { status: 'repaired' },
    ]);
    expect(await rig.database.query('SELECT tier, note FROM things ORDER BY id')).toEqual([
      { tier: null, note: 'kept' },
      { tier: 3, note: null },
      { tier: 3, note: null },
    ]);
  });

  test('a write that is still in the outbox, under another spelling, is not undone', async () => {
    const rig = await runningThings(
      kind,
      'CREATE TABLE things (id decimal(9,2) PRIMARY KEY, n int); INSERT INTO things VALUES (1.5, 1)',
      things({ id: z.string(), n }),
    );
    const holder = await rig.database.begin();
    await holder.query('SELECT * FROM things_source_epoch FOR UPDATE');
    await rig.announce('UPDATE things SET n = 2', 'put', '1.5', { id: '1.5', n: 2 });
    const { findings, uncovered } = await rig.auditor.run({ full: true, dryRun: true });
    expect([findings, uncovered, await rig.database.count('things_control_outbox')]).toEqual([
      [],
      [],
      1,
    ]);
    await holder.query('ROLLBACK');
    expect(await rig.held()).toEqual({ '1.50': { id: '1.50', n: 2 } });
  });

  test('a record that nests to the limit can be repaired and adopted', async () => {
    const deep = (leaf: number) => `${'['.repeat(31)}${leaf}${']'.repeat(31)}`;
    const rig = await runningThings(
      kind,
      `CREATE TABLE things (id int PRIMARY KEY, doc text); INSERT INTO things VALUES (1, '${deep(1)}')`,
      things({ id, doc: z.array(z.unknown()) }),
    );
    await rig.database.query('UPDATE things SET doc = ?', [deep(2)]);
    const [finding] = await rig.repair();
    expect((await rig.adopt(finding!.id)).status).toBe(200);
    expect(await rig.held()).toEqual({ 1: { id: 1, doc: JSON.parse(deep(2)) } });
  });
});
