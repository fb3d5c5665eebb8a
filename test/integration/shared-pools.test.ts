import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { defineSource } from '../../shared/feed/index.js';
import { Sequencer } from '../../shared/outbox/index.js';
import { sourcesService } from '../../shared/publisher/index.js';
import { startService } from '../../shared/runtime/service.js';
import { Database, sql } from '../../shared/sql/index.js';
import { DATABASES, TestDatabase } from '../support/databases.js';
import { Endpoint } from '../support/endpoint.js';
import { withOwnLogin } from '../support/own-login.js';
import { sharedUrl } from '../support/servers.js';
import { eventually, keepBusy, range } from '../support/wait.js';

const definitions = range(20).map((n) =>
  defineSource({
    name: `t${n}`,
    schema: z.object({ id: z.int(), amount: z.int() }),
    key: ['id'],
    table: { name: `t${n}`, migrations: [`CREATE TABLE t${n} (id INT PRIMARY KEY, amount INT)`] },
    settings: { databaseUrl: 'SHARED_URL' },
  }),
);

describe.each(DATABASES)('twenty sources in one process, on %s', (kind) => {
  test('idle on few connections, and go on while one is locked, or the server is full', async () => {
    const { database, url, fill } = await withOwnLogin(kind);
    const admin = await database.connect();
    const sessions =
      kind === 'postgres'
        ? 'pg_stat_activity WHERE usename = ?'
        : `${await database.processList()} WHERE user = ?`;
    const held = async () =>
      Number(
        (await admin.query(`SELECT COUNT(*) AS n FROM ${sessions}`, [new URL(url).username]))[0].n,
      );
    async function serve(count: number) {
      const service = await startService(sourcesService(definitions.slice(0, count)), {
        SHARED_URL: url,
        NATS_ADDRESS: sharedUrl('nats'),
        CONTROLFEED_NAMESPACE: database.name,
        PORT: '0',
        LOG_LEVEL: 'silent',
      });
      onTestFinished(() => service.stop());
      const sources = range(count).map((n) => new Endpoint(`${service.url}/sources/t${n}`));
      for (const source of sources) await eventually(() => source.ok('GET', '/readyz'));
      return { service, sources };
    }

    const alone = await serve(1);
    const ofOne = await eventually(async () => {
      const count = await held();
      expect(count, 'one for each lane').toBeGreaterThanOrEqual(5);
      return count;
    });
    await alone.service.stop();
    await eventually(async () => expect(await held()).toBe(0));

    const { sources } = await serve(20);
    const expectFew = () =>
      eventually(async () => {
        for (let looks = 0; looks < 10; looks++) {
          expect(await held()).toBeLessThanOrEqual(2 * ofOne);
          await sleep(50);
        }
      });
    await expectFew();

    let amount = 0;
    const expectOthersWork = () =>
      Promise.all(
        range(20)
          .slice(1)
          .map(async (n) => {
            const before = await sources[n]!.ok('GET', `/feeds/t${n}/head`);
            await sources[n]!.ok('PUT', '/records', { id: 1, amount: ++amount });
            const after = await sources[n]!.ok('GET', `/feeds/t${n}/head`);
            expect(after.version).toBe(before.version + 1);
          }),
      );

    const locker = await database.begin();
    const tables = ['t0_source_epoch', 't0_control_outbox', 't0'];
    await locker.query(
      kind === 'postgres'
        ? `LOCK ${tables.join()}`
        : `LOCK TABLES ${tables.map((table) => `${table} WRITE`).join()}`,
    );
    const statuses: number[] = [];
    const stopFlood = keepBusy(30, async (id) => {
      const asked = [
        () => sources[0]!.put('/records', { id, amount: 1 }),
        () => sources[0]!.get('/feeds/t0/head'),
        () => sources[0]!.get('/records'),
      ];
      statuses.push((await asked[id % 3]!()).status);
      await sleep(100);
    });
    do await expectOthersWork();
    while (statuses.length < 30);
    expect(new Set(statuses)).toEqual(new Set([503]));

    // Nothing but the shared poll wakes a sequencer for another program's row.
    const wake = vi.spyOn(Sequencer.prototype, 'wake');
    onTestFinished(() => wake.mockRestore());
    const woken = () => wake.mock.contexts.map((one: any) => one.options.definition.name);
    await eventually(async () => {
      await admin.query("INSERT INTO t7_control_outbox (op, record_key) VALUES ('delete', '9')");
      expect(woken()).toContain('t7');
    });
    await locker.end();
    await stopFlood();
    await eventually(() => sources[0]!.ok('PUT', '/records', { id: 1, amount: 2 }));
    await expectFew();

    await fill();
    for (let turn = 0; turn < 3; turn++) await expectOthersWork();
  });
});

test('shared pools keep to the server that the newest connection found, unless it is a standby', async () => {
  const { url } = await TestDatabase.create('postgres');
  let server: string | undefined = 'first';
  const shared = new Database(new URL(url), { size: 2, sharedAt: () => Promise.resolve(server) });
  onTestFinished(() => shared.close());
  const probing = shared.beside({ size: 1, isReserved: true });
  const backend = async (pool: Database) => (await pool.query(sql`SELECT pg_backend_pid()`))[0];
  const first = await backend(probing);
  const { dials } = probing;

  server = undefined;
  await expect(backend(shared)).rejects.toThrow('standby');
  expect([await backend(probing), probing.dials]).toEqual([first, dials]);

  server = 'second';
  await backend(shared);
  expect(await backend(probing)).not.toEqual(first);
  expect(probing.dials).toBeGreaterThan(dials);
});

test('an alias has the same connections, and a search path of its own', async () => {
  const { url } = await TestDatabase.create('postgres');
  const pool = new Database(new URL(url));
  onTestFinished(() => pool.close());
  const [one, other] = [pool.alias(), pool.alias()];
  one.searchFirst = ['pg_catalog'];
  const ask = sql`SELECT pg_backend_pid() AS pid, current_schema() AS name`;
  const [first] = await one.query(ask);
  expect(first?.name).toBe('pg_catalog');
  expect(await other.query(ask)).toEqual([{ pid: first?.pid, name: 'public' }]);
});
