import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { POOL_SIZE } from '../../../shared/sql/dialect.js';
import { BOUND, BOUND_MS, flood, keepAdmitting, untilDiagnosed } from '../../support/bad-day.js';
import { DATABASES, TestDatabase } from '../../support/databases.js';
import type { Endpoint } from '../../support/endpoint.js';
import { startFaultSite } from '../../support/fault-site.js';
import { commit, deleteStock } from '../../support/plain-writer.js';
import { replicatedPair } from '../../support/standby.js';
import { eventually, keepBusy, range } from '../../support/wait.js';

const ACCEPTED = new Set(['ACCEPTED']);

/** The most connections that the server had for the database, beside `others` of the test's own. */
async function watchConnections(database: TestDatabase, others: number) {
  const watcher = await database.connect();
  const count =
    database.kind === 'postgres'
      ? "pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'"
      : `${await database.processList()} WHERE db = DATABASE()`;
  let most = 0;
  const stop = keepBusy(1, async () => {
    const [{ n }] = await watcher.query(`SELECT COUNT(*) AS n FROM ${count}`);
    most = Math.max(most, Number(n) - 1 - others);
    await sleep(50);
  });
  return async () => stop().then(() => most);
}

/** Five a second, each sent whether or not the others have been answered. */
async function barrage(seconds: number, call: (n: number) => ReturnType<Endpoint['get']>) {
  const answers = await Promise.all(
    range(5 * seconds).map((n) => sleep(200 * n).then(() => call(n))),
  );
  return new Set(answers.map(({ status, body }) => `${status} ${body?.code}`));
}

async function expectHaltWorks(gateway: Endpoint) {
  await gateway.ok('POST', '/risk/control/halt', { ticker: 'MS', halted: true });
  expect(await gateway.admit('MS')).not.toBe('ACCEPTED');
  await eventually(async () => expect(await gateway.admit('MS')).toBe('SECURITY_DISABLED'));
}

describe.each(DATABASES)('on %s', (kind) => {
  const isPostgres = kind === 'postgres';

  test('fault 29: an ALTER TABLE that waits fails reads and writes of its table, and nothing else', async () => {
    const stocks = await TestDatabase.create(kind);
    const env = { REFDATA_DATABASE_URL: stocks.url, ...BOUND };
    const { site, refdata, gateway } = await startFaultSite(kind, { env });
    const [report, migration] = [await stocks.begin(), await stocks.connect()];
    await report.query('SELECT COUNT(*) FROM stocks');
    const altered = migration.query('ALTER TABLE stocks ADD sector varchar(20)');
    await eventually(async () => expect(await stocks.lockWaiters()).toBeGreaterThan(0));

    const [stopAdmitting, mostConnections] = [
      keepAdmitting(gateway, 'IBM'),
      await watchConnections(stocks, 2),
    ];
    const [reads, writes] = await Promise.all([
      barrage(10, (n) => refdata.get(n % 5 === 0 ? '/stocks' : '/stocks/IBM')),
      barrage(2, (n) => refdata.put(`/stocks/N${n}`, { companyName: 'x' })),
      sleep(BOUND_MS).then(() => expectHaltWorks(gateway)),
    ]);
    // A read that had waited out its deadline, or for a connection, would be DATABASE_UNAVAILABLE.
    expect([reads, writes]).toEqual([
      new Set(['503 DATABASE_BUSY']),
      new Set(['503 DATABASE_BUSY']),
    ]);
    expect((await untilDiagnosed(site.env, 'table-locked')).why).toMatch(
      isPostgres
        ? /waits for AccessExclusiveLock on stocks, behind backend \d+/
        : /the ALTER of thread \d+/,
    );
    expect(await refdata.metric('database_table_lock_seconds')).toBeGreaterThan(0);
    await refdata.ok('GET', '/readyz');
    expect(await mostConnections()).toBeLessThanOrEqual(POOL_SIZE);
    expect((await stopAdmitting()).all).toEqual(ACCEPTED);

    await report.query('COMMIT');
    await altered;
    await refdata.ok('GET', '/stocks/IBM');
    await refdata.putStock('AFTER', 'x');
    await eventually(async () =>
      expect(await refdata.metric('database_table_lock_seconds')).toBe(0),
    );
  });

  test('fault 30: with its synchronous standby gone, writes fail, and admission and halts go on', async () => {
    const pair = await replicatedPair(kind);
    const { primary, standby } = pair;
    const stocks = await TestDatabase.create(kind, primary.url);
    const env = { REFDATA_DATABASE_URL: stocks.url, ...BOUND };
    const { site, refdata, gateway } = await startFaultSite(kind, {
      env,
      databaseServerUrl: primary.url,
    });
    const second = await site.gateway();
    await site.database.query('CREATE TABLE witness (n int)');
    // Nothing but its own timeout ends that wait on MySQL, so no commit at all can be made.
    const waitCanBeEnded = !(await stocks.isMySql());
    await pair.makeSynchronous();
    await refdata.putStock('BEFORE', 'x');
    await standby.kill();
    let hasCommitted = false;
    const witness = site.database
      .query('INSERT INTO witness VALUES (1)')
      .then(() => (hasCommitted = true));

    const [stopAdmitting, mostConnections] = [
      keepAdmitting(second, 'IBM'),
      await watchConnections(stocks, 0),
    ];
    const [writes] = await Promise.all([
      barrage(10, (n) => refdata.put(`/stocks/N${n}`, { companyName: 'x' })),
      sleep(BOUND_MS).then(async () => {
        if (waitCanBeEnded) {
          await expectHaltWorks(gateway);
          await eventually(async () => expect(await second.admit('MS')).toBe('SECURITY_DISABLED'));
        } else {
          const halt = await gateway.post('/risk/control/halt', { ticker: 'MS', halted: true });
          expect(halt.body.code).toBe('DATABASE_UNAVAILABLE');
        }
      }),
    ]);
    expect(writes).toEqual(new Set(['503 DATABASE_UNAVAILABLE']));
    await untilDiagnosed(site.env, 'standby-missing');
    expect(await refdata.metric('database_standby_wait_seconds')).toBeGreaterThan(0);
    expect(await mostConnections()).toBeLessThanOrEqual(POOL_SIZE);
    expect((await stopAdmitting()).all).toEqual(ACCEPTED);
    expect(hasCommitted).toBe(false);

    await standby.start();
    await witness;
    await eventually(() => refdata.putStock('AFTER', 'x'));
    await eventually(async () =>
      expect((await gateway.stocks()).size).toBe(await stocks.count('stocks')),
    );
  });

  /** The dump's output is not read, as on a slow disk, so it keeps its locks. */
  async function lockEverything(database: TestDatabase) {
    if (isPostgres) {
      const holder = await database.begin();
      const tables = await holder.query(
        "SELECT tablename FROM pg_tables WHERE tablename LIKE 'stocks%'",
      );
      await holder.query(`LOCK ${tables.map((table) => table.tablename).join()} IN EXCLUSIVE MODE`);
      return () => holder.query('COMMIT');
    }
    const { path, args, env } = await database.commandFor('mariadb-dump', []);
    const dump = spawn(path, args, { env, stdio: ['ignore', 'pipe', 'ignore'] });
    onTestFinished(() => void dump.kill());
    await once(dump.stdout, 'readable');
    return async () => {
      const exited = once(dump, 'close');
      dump.stdout.resume();
      expect(await exited).toEqual([0, null]);
    };
  }

  test(`fault 31: ${isPostgres ? 'a lock on every table' : 'a default dump'} closes only the key in doubt`, async () => {
    const { site, refdata, gateway } = await startFaultSite(kind, { env: BOUND });
    const { database } = site;
    await flood(database, kind, { rows: 5000 });
    await site.converged(refdata, gateway);
    const stopAdmitting = keepAdmitting(gateway, 'IBM');

    // The worst moment: a change has committed, and is not yet journalled.
    refdata.signal('SIGSTOP');
    await commit(database, (client) => deleteStock(client, 'MSFT'));
    const deletedMs = performance.now();
    const stopAdmittingDeleted = keepAdmitting(gateway, 'MSFT');
    const unlock = await lockEverything(database);
    refdata.signal('SIGCONT');

    expect(await barrage(2, (n) => refdata.put(`/stocks/N${n}`, { companyName: 'x' }))).toEqual(
      new Set(['503 DATABASE_BUSY']),
    );
    await untilDiagnosed(site.env, 'table-locked');
    await sleep(deletedMs + BOUND_MS + 1000 - performance.now());
    const newcomer = await site.gateway();
    for (const one of [gateway, newcomer]) {
      expect([await one.admit('IBM'), await one.admit('MSFT')]).toEqual([
        'ACCEPTED',
        'CONTROL_STATE_STALE',
      ]);
      expect((await one.get('/replica/security/IBM?sync=key')).status).toBe(200);
      expect((await one.get('/replica/security/MSFT')).body.code).toBe('REPLICA_NOT_READY');
      expect((await one.stocks()).has('MSFT')).toBe(false);
      expect(await one.metric('replica_stale_keys', { source: 'security' })).toBe(1);
    }
    const waits = ['IBM?sync=true', 'MSFT?sync=key'].map((read) =>
      gateway.get(`/replica/security/${read}`),
    );
    expect((await Promise.all(waits)).map(({ status }) => status)).toEqual([503, 503]);
    expect(await database.count('stocks_control_outbox')).toBe(1);
    expect((await stopAdmittingDeleted()).since(deletedMs + BOUND_MS)).toEqual(
      new Set(['CONTROL_STATE_STALE']),
    );

    await unlock();
    await eventually(async () => expect(await gateway.admit('MSFT')).toBe('UNKNOWN_SECURITY'));
    expect((await stopAdmitting()).all).toEqual(ACCEPTED);
  });
});
