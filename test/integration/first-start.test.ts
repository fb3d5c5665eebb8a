import { describe, expect, onTestFinished, test } from 'vitest';
import type { Migration } from '../../shared/feed/index.js';
import { migrateSource } from '../../shared/schema/index.js';
import { security } from '../../shared/sources/index.js';
import { Database } from '../../shared/sql/index.js';
import { runCommand, scratchFile } from '../support/command.js';
import { DATABASES, TestDatabase } from '../support/databases.js';
import { readJournal, stocksIn } from '../support/oracle.js';
import { stockTable } from '../support/plain-writer.js';
import { SEEDED_STOCKS, Site } from '../support/site.js';
import { eventually, range } from '../support/wait.js';

describe.each(DATABASES)('a first start on %s', (kind) => {
  test('journals the rows that are there, withholds bad ones, and seeds around them', async () => {
    const site = await Site.create(kind);
    const rows = range(1200).map((n) => `('T${n}', 'name ${n}')`);
    await site.database.script(`
      CREATE TABLE stocks (ticker VARCHAR(32) PRIMARY KEY, company_name VARCHAR(120), sector INT);
      INSERT INTO stocks (ticker, company_name)
      VALUES ('IBM', 'ours'), ('NONAME', NULL), ('lower', 'x'), ${rows.join()};`);
    const [refdata] = await Promise.all([site.start('refdata'), site.start('refdata')]);
    await refdata.head();

    const journal = await readJournal(site.database);
    const table = await stockTable(site.database);
    expect(journal).toHaveLength(1202 + SEEDED_STOCKS);
    expect(table.get('IBM')).toBe('ours');
    const { deadLetters } = await refdata.ok('GET', '/feeds/security/dead-letters');
    expect(deadLetters.map(({ key }: any) => key).sort()).toEqual(['lower']);
    table.set('NONAME', '');
    for (const { key } of deadLetters) table.delete(key);
    expect(stocksIn(journal)).toEqual(table);
  });

  test('seeds once: a stock that is deleted stays deleted', async () => {
    const site = await Site.create(kind);
    const refdata = await site.start('refdata');
    await refdata.ok('DELETE', '/stocks/IBM');
    await refdata.stop();
    await refdata.start({ STOCKS_SEED_FILE: await scratchFile('Symbol,Name\nIBM,x\nNEW,y\n') });
    expect(await refdata.ok('GET', '/stocks')).toHaveLength(SEEDED_STOCKS - 1);
  });

  test('serves nothing from half a seed, and finishes it after a crash', async () => {
    const list = range(1500).map((n) => `T${n},name ${n}\n`);
    const STOCKS_SEED_FILE = await scratchFile(`Symbol,Name\n${list.join('')}`);
    const site = await Site.create(kind, { processes: true, env: { STOCKS_SEED_FILE } });
    const { database } = site;
    await runCommand(['migrate'], site.env);
    const blocker = await database.begin();
    await blocker.query("INSERT INTO stocks VALUES ('T700', 'in the way')");

    const refdata = await (await site.copy('refdata')).launch();
    await eventually(async () => expect(await database.count('stocks')).toBe(999));
    for (const path of ['/readyz', '/feeds/security/snapshot', '/feeds/security/head', '/stocks']) {
      expect((await refdata.get(path)).status).toBe(503);
    }
    await refdata.kill();
    await blocker.query('ROLLBACK');

    await refdata.start();
    expect((await refdata.head()).version).toBe(1500);
    expect(stocksIn(await readJournal(database)).size).toBe(1500);
  });

  test('waits for `migrate` when it is told not to migrate', async () => {
    const site = await Site.create(kind, { env: { MIGRATE_ON_START: 'false' } });
    const refdata = await (await site.copy('refdata')).launch();
    await eventually(async () =>
      expect((await refdata.get('/readyz')).body.message).toContain('controlfeed migrate'),
    );
    expect((await runCommand(['migrate'], site.env)).stdout).toContain('security: applied');
    await refdata.ready();
    expect((await runCommand(['migrate'], site.env)).stdout).toContain('security: up to date');
  });

  test("stops at another system's outbox, and leaves it alone", async () => {
    const site = await Site.create(kind);
    await site.database.query('CREATE TABLE stocks_control_outbox (version INT, ticker TEXT)');
    const { code, stderr } = await runCommand(['serve', 'refdata'], { ...site.env, PORT: '0' });
    expect([code, stderr]).toEqual([
      1,
      expect.stringContaining('stocks_control_outbox belongs to'),
    ]);
    await expect(site.database.count('stocks')).rejects.toThrow(/exist/);
  });
});

describe.each(DATABASES)('migrations on %s', (kind) => {
  const both = (...statements: string[]) => ({ postgres: statements, mysql: statements });

  async function setUp() {
    const database = await TestDatabase.create(kind);
    const pool = new Database(new URL(database.url));
    onTestFinished(() => pool.close());
    const migrate = (...more: Migration[]) => {
      const migrations = [...security.table.migrations, ...more];
      return migrateSource(pool, { ...security, table: { ...security.table, migrations } });
    };
    return { database, migrate };
  }

  test('are applied once, however many run at once', async () => {
    const { migrate } = await setUp();
    const steps = await Promise.all(range(6).map(() => migrate()));
    expect(steps.filter((count) => count > 0)).toHaveLength(1);
  });

  test('go on after a crash between two statements', async () => {
    const { database, migrate } = await setUp();
    await migrate();
    const [head] = await database.query('SELECT * FROM stocks_source_epoch');
    await database.script(
      'DELETE FROM stocks_control_migration; DROP TABLE stocks_control_latest;',
    );
    await migrate();
    expect(await database.count('stocks_control_latest')).toBe(0);
    expect(await database.query('SELECT * FROM stocks_source_epoch')).toEqual([head]);
  });

  test('let old code run after an additive step, and stop it after any other', async () => {
    const { migrate } = await setUp();
    const additive = both('CREATE TABLE IF NOT EXISTS extra (n INT)');
    await migrate(additive);
    expect(await migrate()).toBe(0);

    await migrate(additive, { ...both('DROP TABLE IF EXISTS extra'), oldestCode: 3 });
    await expect(migrate(additive)).rejects.toMatchObject({ code: 'SCHEMA_INCOMPATIBLE' });
  });
});

test('a table that cannot commit with its outbox is refused', async () => {
  const site = await Site.create('mariadb');
  await site.database.query('CREATE TABLE stocks (ticker CHAR(9) PRIMARY KEY) ENGINE=MyISAM');
  expect(await runCommand(['migrate'], site.env)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('must use InnoDB'),
  });
});
