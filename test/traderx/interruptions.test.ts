import { describe, expect, test } from 'vitest';
import { TRADERX_SIDES } from '../../cli/traderx.js';
import { isSourceMigrated, migrateSource } from '../../shared/schema/index.js';
import { Database, sql } from '../../shared/sql/index.js';
import { handBack, takeOver } from '../../shared/traderx/index.js';
import { openPool } from '../support/audited.js';
import { runCommand } from '../support/command.js';
import { TestDatabase } from '../support/databases.js';
import { readJournal } from '../support/oracle.js';
import { eventually, range } from '../support/wait.js';
import { FEEDS, OLD_ROWS, oldSchema, oldSite, tableOf, type FeedName } from './old-system.js';

const SWEEP_TIMEOUT_MS = 600_000;

/** Runs work whose connections die once the server has carried out so many statements. Says if they did. */
async function diesAfter(
  statements: number,
  url: string,
  work: (pool: Database) => Promise<unknown>,
) {
  const database = new Database(new URL(url));
  const { pool } = database as any;
  const acquire = pool.acquire.bind(pool);
  let left = statements;
  pool.acquire = async () => {
    const connection = await acquire();
    for (const method of ['run', 'begin', 'end']) {
      const send = connection[method];
      connection[method] = async (...args: unknown[]) => {
        const result = left > 0 ? await send(...args) : undefined;
        if (--left > 0) return result;
        throw new Error('killed');
      };
    }
    return connection;
  };
  try {
    await work(database);
    return false;
  } catch (error) {
    expect(String(error)).toContain('killed');
    return true;
  } finally {
    await database.close();
  }
}

describe.each(TRADERX_SIDES)('$definition.name', (side) => {
  const { definition } = side;
  const feed = definition.name as FeedName;
  const { prefix, inDelta } = FEEDS[feed];
  const epoch = { account: 5, security: 2 }[feed];

  async function setUp() {
    const database = await TestDatabase.create('mariadb');
    const reset = async () => {
      await database.recreateEmpty();
      await database.script(oldSchema() + OLD_ROWS);
    };
    return { database, reset, pool: openPool(database.url) };
  }

  async function expectTakenOver(database: TestDatabase, rows: Map<string, string>) {
    const [first, ...puts] = await readJournal(database, prefix);
    expect(first).toMatchObject({ op: 'epoch', epoch });
    expect(puts.map((e) => [e.epoch, e.key, e.record[inDelta[1]]])).toEqual(
      [...rows].map((row) => [epoch, ...row]),
    );
    expect(await database.count(`${prefix}_control_first_start WHERE finished`)).toBe(1);
    expect(await database.count(`${prefix}_control_evidence`)).toBe(1);
  }

  test(
    'a takeover that dies after any statement stops a start, and two at once finish it',
    { timeout: SWEEP_TIMEOUT_MS },
    async () => {
      const { database, reset } = await setUp();
      const verdicts = new Set<string>();
      for (let statements = 1; ; statements++) {
        await reset();
        const rows = await tableOf(database, feed);
        const died = await diesAfter(statements, database.url, (pool) =>
          takeOver(pool, definition),
        );

        const pools = range(2).map(() => new Database(new URL(database.url)));
        const [waits, starts] = await Promise.all(
          [isSourceMigrated, migrateSource].map((start) =>
            start(pools[0]!, definition).then(
              () => 'starts',
              (error: unknown) => String(error),
            ),
          ),
        );
        expect(waits).toBe(starts);
        if (starts === 'starts') await expectTakenOver(database, rows);
        else expect(starts).toContain('controlfeed migrate --from-traderx');
        verdicts.add(starts!);

        await Promise.all(
          pools.map((pool) => takeOver(pool, definition).finally(() => pool.close())),
        );
        await expectTakenOver(database, rows);
        expect(await tableOf(database, feed)).toEqual(rows);
        if (!died) break;
      }
      expect([...verdicts]).toEqual([
        expect.stringContaining('belongs to TraderX'),
        expect.stringContaining('is not finished'),
        'starts',
      ]);
    },
  );

  test(
    'a way back that dies after any statement leaves one owner, and can be finished',
    { timeout: SWEEP_TIMEOUT_MS },
    async () => {
      const { database, reset } = await setUp();
      const owners = new Set<string>();
      for (let statements = 1; ; statements++) {
        await reset();
        const pool = new Database(new URL(database.url));
        await takeOver(pool, definition);
        const died = await diesAfter(statements, database.url, (dying) => handBack(dying, side));
        owners.add(await migrateSource(pool, definition).then(String, String));

        await Promise.all([handBack(pool, side), handBack(pool, side)]).finally(() => pool.close());
        const epochs = await database.query(`SELECT * FROM ${prefix}_source_epoch`);
        expect(epochs).toEqual([{ epoch: expect.toSatisfy((value: number) => value > epoch) }]);
        expect(await database.count(`${prefix}_control_outbox WHERE NOT published`)).toBe(1);
        if (!died) break;
      }
      expect([...owners]).toEqual(['0', expect.stringContaining('belongs to TraderX')]);
    },
  );

  test('a takeover that was cut short can be undone instead', async () => {
    const { database, reset, pool } = await setUp();
    await reset();
    expect(await diesAfter(20, database.url, (dying) => takeOver(dying, definition))).toBe(true);
    await expect(migrateSource(pool, definition)).rejects.toThrow('is not finished');
    await handBack(pool, side);
    expect(await takeOver(pool, definition)).toMatchObject({ epoch: epoch + 1, version: 4 });
  });
});

test("commands that run at once wait for a write of TraderX's that is under way, and keep it", async () => {
  const { site, database, migrate } = await oldSite();
  const writer = await database.begin();
  await writer.query("INSERT INTO stocks VALUES ('LAST', 'Under way')");
  await writer.query(
    "INSERT INTO stocks_control_outbox (ticker, created_at) VALUES ('LAST', NOW())",
  );

  const commands = Promise.all(range(2).map(() => migrate('--from-traderx')));
  await eventually(async () => {
    const waiting = `db = '${database.name}' AND info LIKE 'RENAME TABLE _stocks%'`;
    expect(await database.count(`${await database.processList()} WHERE ${waiting}`)).toBe(1);
  });
  await writer.query('COMMIT');
  expect(await commands).toMatchObject(range(2).map(() => ({ code: 0, stderr: '' })));
  const keys = (await readJournal(database)).map(({ key }) => key);
  expect(keys).toEqual(['', 'BRK.B', 'IBM', 'LAST', 'MSFT', 'NONAME']);

  // Once it is finished, TraderX's tables are needed only for the way back.
  await database.query('DROP TABLE traderx_stocks_control_outbox, traderx_stocks_source_epoch');
  expect((await migrate('--from-traderx')).stdout).toContain('security: ours already');
  expect(await (await site.start('refdata')).ok('GET', '/stocks')).toHaveLength(5);
  const before = await database.query('SHOW TABLES');
  expect(await runCommand(['migrate', '--to-traderx'], site.env)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('cannot go back without traderx_stocks_control_outbox'),
  });
  expect(await database.query('SHOW TABLES')).toEqual(before);
});

test("a rival's write on its own waits for a lock, though its connection last gave way at once", async () => {
  const database = await TestDatabase.create('mariadb');
  await database.query('CREATE TABLE seen (seconds INT)');
  const pool = openPool(database.url);
  const note = sql`INSERT INTO seen VALUES (@@innodb_lock_wait_timeout)`;
  await pool.transaction('write-no-wait', (session) => session.execute(note));
  await pool.execute(note);
  const rows = await database.query('SELECT seconds FROM seen');
  expect(rows.map(({ seconds }) => seconds > 1)).toEqual([false, true]);
});
