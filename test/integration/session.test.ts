import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { inOrder } from '../../shared/base/index.js';
import { Database, serverOf, sql, type Transaction } from '../../shared/sql/index.js';
import { DATABASES, TestDatabase } from '../support/databases.js';
import { ownServer } from '../support/servers.js';
import { eventually } from '../support/wait.js';

const insert = (session: Transaction, id: number) =>
  session.execute(sql`INSERT INTO notes (id) VALUES (${id})`);

const codeOf = (error: any) => error.code;

test('on MariaDB and MySQL, a connection can be made while a statement with an emoji runs', async () => {
  const outside = await TestDatabase.create('mariadb');
  const open = () => {
    const database = new Database(new URL(outside.url), {});
    onTestFinished(() => database.close());
    return database;
  };
  const [busy, fresh] = [open(), open()];
  const holder = await outside.connect();
  await holder.query(`SELECT GET_LOCK('${outside.name}', 0)`);
  const waiting = busy.query(sql`SELECT GET_LOCK(${outside.name}, 60) AS got, ${'😀'} AS face`);
  await eventually(async () =>
    expect(await holder.query('SHOW PROCESSLIST')).toContainEqual(
      expect.objectContaining({ db: outside.name, State: 'User lock' }),
    ),
  );
  const answer = await fresh.query(sql`SELECT 'made' AS it`).catch(String);
  await holder.end();
  expect([answer, await waiting]).toEqual([[{ it: 'made' }], [{ got: 1, face: '😀' }]]);
});

test('on MariaDB and MySQL, a statement with an emoji does not fail the search for an old snapshot', async () => {
  const outside = await TestDatabase.create('mariadb', (await ownServer('mariadb')).url);
  const database = new Database(new URL(outside.url), {});
  onTestFinished(() => database.close());
  const [holder, old, other] = [
    await outside.connect(),
    await outside.connect(),
    await outside.connect(),
  ];
  await old.query('SET TRANSACTION ISOLATION LEVEL REPEATABLE READ');
  await old.query('START TRANSACTION WITH CONSISTENT SNAPSHOT');
  const [{ id }] = await old.query('SELECT CONNECTION_ID() AS id');
  const findBeside = async (busy: typeof old) => {
    await holder.query("SELECT GET_LOCK('held', 60)");
    const waiting = busy.query("SELECT GET_LOCK('held', 60), '😀'");
    await eventually(async () =>
      expect(await holder.query('SHOW PROCESSLIST')).toContainEqual(
        expect.objectContaining({ State: 'User lock' }),
      ),
    );
    // The server lists its transactions anew only after a tenth of a second.
    await delay(150);
    const found = await serverOf(database).findOldestSnapshot(database).catch(String);
    await holder.query("SELECT RELEASE_LOCK('held')");
    await waiting;
    await busy.query("SELECT RELEASE_LOCK('held')");
    return found;
  };

  const named = { id: expect.any(String), holder: expect.stringContaining(`thread ${id} (`) };
  expect(await findBeside(other)).toEqual(named);
  expect(await findBeside(old)).toEqual((await outside.isMySql()) ? 'hidden' : named);
});

describe.for(DATABASES)('a transaction on %s', (kind) => {
  async function open(options = {}) {
    const outside = await TestDatabase.create(kind);
    const text = kind === 'postgres' ? 'text' : 'text CHARACTER SET utf8mb4 COLLATE utf8mb4_bin';
    await outside.query(`CREATE TABLE notes (id bigint PRIMARY KEY, body ${text})`);
    const database = new Database(new URL(outside.url), options);
    onTestFinished(() => database.close());
    const ids = async () =>
      (await outside.query('SELECT id FROM notes ORDER BY id')).map(({ id }) => Number(id));
    return { outside, database, ids };
  }

  test('runs statements that are given together in their order', async () => {
    const { database, ids } = await open();
    const [, moved, , rows] = await database.transaction('write', (session) =>
      inOrder([
        insert(session, 1),
        session.execute(sql`UPDATE notes SET id = 2 WHERE id = 1`),
        insert(session, 1),
        session.query(sql`SELECT id FROM notes`),
      ]),
    );
    expect([moved, rows.length, await ids()]).toEqual([1, 2, [1, 2]]);
  });

  test('gives a failure to all that is behind it, and commits nothing though it is caught', async () => {
    const { database, ids } = await open();
    const outcomes: unknown[] = [];
    const work = async (session: Transaction) => {
      const attempt = (id: number) => insert(session, id).catch(codeOf);
      await insert(session, 1);
      outcomes.push(...(await Promise.all([2, 1, 3].map(attempt))), await attempt(4));
    };
    await expect(database.transaction('write', work)).rejects.toMatchObject({
      code: 'DUPLICATE_ROW',
    });
    expect(outcomes).toEqual([1, 'DUPLICATE_ROW', 'DUPLICATE_ROW', 'DUPLICATE_ROW']);
    expect(await ids()).toEqual([]);

    await database.transaction('write', (session) => insert(session, 5));
    expect(await ids()).toEqual([5]);
  });

  test('commits behind a statement that has no answer yet, unless that fails', async () => {
    const { database, ids } = await open();
    const write = (first: number, last: number) =>
      database.transaction('write', async (session) => {
        await insert(session, first);
        insert(session, last).catch(codeOf);
      });
    await write(1, 2);
    await expect(write(3, 2)).rejects.toMatchObject({ code: 'DUPLICATE_ROW' });
    await write(4, 5);
    expect(await ids()).toEqual([1, 2, 4, 5]);
  });

  test('does not take a slow statement ahead of its commit for a standby that is away', async () => {
    const standbyMs = 500;
    const { outside, database, ids } = await open({ standbyMs });
    const rival = await outside.begin();
    await rival.query('INSERT INTO notes (id) VALUES (2)');
    const writing = database.transaction('write', async (session) => {
      await insert(session, 1);
      insert(session, 2).catch(codeOf);
    });
    const outcome = writing.then(() => 'committed', codeOf);
    await Promise.race([outcome, delay(2 * standbyMs)]);
    await rival.query('ROLLBACK');
    expect([await outcome, await ids()]).toEqual(['committed', [1, 2]]);
  });

  test('goes on from a savepoint', async () => {
    const { database, ids } = await open();
    await database.transaction('write', async (session) => {
      await insert(session, 1);
      await session.execute(sql`SAVEPOINT here`);
      await expect(insert(session, 1)).rejects.toMatchObject({ code: 'DUPLICATE_ROW' });
      await session.rollBackTo(sql`here`);
      await insert(session, 2);
    });
    expect(await ids()).toEqual([1, 2]);
  });

  test('writes nothing once its connection has been ended under it', async () => {
    const { outside, database, ids } = await open();
    const blocker = await outside.begin();
    await blocker.query('INSERT INTO notes (id) VALUES (2)');
    const outcome = database
      .transaction('write', (session) => inOrder([1, 2, 3].map((id) => insert(session, id))))
      .catch(codeOf);
    await eventually(async () => expect(await outside.lockWaiters()).toBe(1));

    const [{ id }] = await outside.query(
      kind === 'postgres'
        ? `SELECT pid AS id FROM pg_stat_activity WHERE datname = ? AND wait_event_type = 'Lock'`
        : `SELECT id FROM ${await outside.processList()} WHERE db = ? AND info LIKE 'INSERT%'`,
      [outside.name],
    );
    await outside.query(kind === 'postgres' ? `SELECT pg_terminate_backend(${id})` : `KILL ${id}`);
    expect(await outcome).toBe('DATABASE_UNAVAILABLE');
    await blocker.query('ROLLBACK');
    expect(await ids()).toEqual([]);
  });

  test('ends on the server when it is given up on, and costs the pool no other connection', async () => {
    const { outside, database } = await open();
    const isPostgres = kind === 'postgres';
    const whoAmI = isPostgres
      ? sql`SELECT pg_backend_pid() AS id`
      : sql`SELECT CONNECTION_ID() AS id`;
    const sleeping = isPostgres
      ? "pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'"
      : `${await outside.processList()} WHERE db = DATABASE() AND state = 'User sleep'`;
    const slow = database
      .hold(
        (session) => session.query(isPostgres ? sql`SELECT pg_sleep(600)` : sql`SELECT SLEEP(600)`),
        3000,
      )
      .catch(codeOf);
    await eventually(async () => expect(await outside.count(sleeping)).toBe(1));
    const bystander = await database.query(whoAmI);

    expect(await slow).toBe('DATABASE_UNAVAILABLE');
    await eventually(async () => expect(await outside.count(sleeping)).toBe(0));
    expect(await database.query(whoAmI)).toEqual(bystander);
  });

  test.for([
    ['NULL', 'null', '', '{a,b}', '"', '\\', '\\"', "'); DROP TABLE notes; --", 'é😀\u2028', null],
    ['a\nb', '\t', '\\n', '\x7f\x01', null],
  ])('keeps text as text in a statement of many rows: %#', async (bodies) => {
    const { outside, database } = await open();
    const { dialect } = database;
    const rows = bodies.map((body, id) => [id, body]);
    await database.execute(
      sql`INSERT INTO notes (id, body) ${dialect.rows(['bigint', 'text'], rows)}`,
    );
    const stored = await outside.query('SELECT body FROM notes ORDER BY id');
    expect(stored.map(({ body }) => body)).toEqual(bodies);

    const texts = bodies.filter((body) => body !== null);
    const isListed = dialect.isOneOf(dialect.exact(sql`body`), texts.slice(1));
    const found = await database.query(sql`SELECT id FROM notes WHERE ${isListed} ORDER BY id`);
    expect(found.map(({ id }) => Number(id))).toEqual([...texts.keys()].slice(1));
  });
});
