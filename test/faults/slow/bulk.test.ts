import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { BOUND, BOUND_MS, flood, keepAdmitting, untilDiagnosed } from '../../support/bad-day.js';
import { DATABASES, TestDatabase, type DatabaseKind } from '../../support/databases.js';
import type { Endpoint } from '../../support/endpoint.js';
import { faultSite, startFaultSite } from '../../support/fault-site.js';
import { announce, commit, deleteStock } from '../../support/plain-writer.js';
import { sqlProxy } from '../../support/proxies.js';
import { ownServer } from '../../support/servers.js';
import { SEEDED_STOCKS, streaming } from '../../support/site.js';
import { serve, things, thingsSite } from '../../support/table-rig.js';
import { reconcileStocks } from '../../support/trouble.js';
import { eventually, keepBusy, range } from '../../support/wait.js';

/** `FULL_SIZE=1` makes the loads as large as those that were reported. That takes minutes. */
const IS_FULL_SIZE = process.env.FULL_SIZE === '1';
const LONG = { timeout: IS_FULL_SIZE ? 900_000 : 240_000 };

async function untilHeld(gateway: Endpoint, watermark: number) {
  for (let last = -1; ;) {
    const now = await eventually(async () => {
      const replica = await gateway.replica();
      expect(replica.watermark > last || (replica.ready && replica.watermark >= watermark)).toBe(
        true,
      );
      return replica;
    });
    if (now.ready && now.watermark >= watermark) return;
    last = now.watermark;
    await sleep(200);
  }
}

/** Notes when the gateway refuses, and how old the oldest transaction was that it lacked. */
function watchLag(gateway: Endpoint, refdata: Endpoint) {
  /** Two probes, and their way there and back on a busy machine. */
  const SLACK_MS = 2500;
  const commits: { version: number; atMs: number }[] = [];
  const looks: { atMs: number; ready: boolean; lagMs: number }[] = [];
  let backlogs = 0;
  const stop = keepBusy(1, async () => {
    const { ready, watermark } = await gateway.replica();
    const atMs = performance.now();
    const lacked = commits.find(({ version }) => version > watermark);
    looks.push({ atMs, ready, lagMs: atMs - (lacked?.atMs ?? atMs) });
    const probe = { id: 'watcher', acceptsPending: true };
    const { pending } = await refdata.ok('POST', '/feeds/security/head', probe);
    backlogs += Number(pending !== undefined && pending.keys === undefined);
    await sleep(100);
  });
  return {
    committed: (version: number) => commits.push({ version, atMs: performance.now() }),
    async expectNoNeedlessRefusal() {
      await stop();
      expect(backlogs).toBeGreaterThan(0);
      const wasLagging = (atMs: number) =>
        looks.some(
          (look) => Math.abs(look.atMs - atMs) < SLACK_MS && look.lagMs > BOUND_MS - SLACK_MS,
        );
      expect(looks.filter(({ ready, atMs }) => !ready && !wasLagging(atMs))).toEqual([]);
    },
  };
}

describe.each(DATABASES)('on %s', (kind) => {
  test(
    'fault 32: bad rows cost no more round trips than good ones, and are not retried in vain',
    LONG,
    async () => {
      const rows = 20_000;
      const site = await faultSite(kind);
      const { database } = site;
      const link = await sqlProxy(database.url);
      site.env.REFDATA_DATABASE_URL = link.url;
      const { refdata, gateway } = await site.startAll();
      let trips = 0;
      link.tap = (chunk, direction) => {
        trips += Number(
          direction === 'up' &&
            /INSERT|UPDATE|DELETE|_journal|_dead_letter/.test(chunk.toString('latin1')),
        );
        return chunk;
      };
      const tripsFor = async (work: () => Promise<unknown>) => {
        const before = trips;
        await work();
        return trips - before;
      };
      const stopAdmitting = keepAdmitting(gateway, 'IBM');

      const good = await tripsFor(async () => {
        await flood(database, kind, { rows });
        await untilHeld(gateway, SEEDED_STOCKS + rows);
      });
      const bad = await tripsFor(async () => {
        await flood(database, kind, { rows, record: "'{'" });
        await untilHeld(gateway, SEEDED_STOCKS + 2 * rows);
      });
      expect(await gateway.replica()).toMatchObject({ withheld: rows });
      expect(bad).toBeLessThan(2 * good);
      const direct = { REFDATA_DATABASE_URL: database.url };
      for (let run = 0; run < 3; run++) {
        const reconciling = await tripsFor(async () =>
          expect((await reconcileStocks(site, [], direct)).findings.length).toBeGreaterThan(9000),
        );
        expect(reconciling).toBeLessThan(rows / 10);
      }

      expect((await refdata.head()).version).toBe(SEEDED_STOCKS + 2 * rows);
      expect(await database.count('stocks_control_dead_letter')).toBe(rows);
      expect((await stopAdmitting()).all).toEqual(new Set(['ACCEPTED']));
    },
  );

  test(
    'fault 33: many large transactions close reads only while the lag is past the bound',
    LONG,
    async () => {
      const transactions = IS_FULL_SIZE ? 800 : 80;
      const { site, refdata, gateway } = await startFaultSite(kind, { env: BOUND });
      const [loader, lag] = [await site.database.connect(), watchLag(gateway, refdata)];
      for (const n of range(transactions)) {
        await flood(loader, kind, { rows: 1000, from: 1000 * n });
        lag.committed(SEEDED_STOCKS + 1000 * (n + 1));
      }
      await untilHeld(gateway, SEEDED_STOCKS + 1000 * transactions);
      await lag.expectNoNeedlessRefusal();
      expect((await gateway.replica()).quarantines).toBe(0);
    },
  );

  test(
    'fault 33: a delete behind one huge transaction is never served past the bound',
    LONG,
    async () => {
      const rows = IS_FULL_SIZE ? 400_000 : 120_000;
      const { site, refdata, gateway } = await startFaultSite(kind, { env: BOUND });
      const [stopAdmitting, lag] = [keepAdmitting(gateway, 'IBM'), watchLag(gateway, refdata)];
      await flood(site.database, kind, { rows });
      lag.committed(SEEDED_STOCKS + rows);
      await commit(site.database, (client) => deleteStock(client, 'IBM'));
      const deletedMs = performance.now();
      lag.committed(SEEDED_STOCKS + rows + 1);

      await untilHeld(gateway, SEEDED_STOCKS + rows + 1);
      // A replica that catches up just inside its bound may still lapse until its next probe.
      const afterMs = Math.max(deletedMs + BOUND_MS, performance.now());
      const answers = await stopAdmitting({ answer: 'UNKNOWN_SECURITY', afterMs });
      const late = answers.since(deletedMs + BOUND_MS);
      expect([late.has('UNKNOWN_SECURITY'), late.has('ACCEPTED')]).toEqual([true, false]);
      await lag.expectNoNeedlessRefusal();
    },
  );

  test(
    'fault 39: a snapshot that is held open does not make the poll dearer, and is named',
    LONG,
    async () => {
      // InnoDB steps over a deleted row several times as fast.
      const rows = kind === 'postgres' ? 60_000 : 300_000;
      const server = await ownServer(kind);
      const site = await faultSite(kind, { databaseServerUrl: server.url });
      const { database } = site;
      const refdata = await site.start('refdata');
      const holder = await database.connect();
      await holder.query(
        'SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ'.replace(
          'SESSION',
          kind === 'postgres' ? 'SESSION CHARACTERISTICS AS' : 'SESSION',
        ),
      );
      await holder.query('BEGIN');
      const [{ id }] = await holder.query(
        `SELECT ${kind === 'postgres' ? 'pg_backend_pid()' : 'CONNECTION_ID()'} AS id FROM stocks LIMIT 1`,
      );
      const floor = async () =>
        Number(
          (await database.query('SELECT outbox_floor FROM stocks_source_epoch'))[0].outbox_floor,
        );
      const churn = async (count: number) => {
        await flood(database, kind, {
          rows: count,
          op: 'delete',
          key: "CONCAT('GONE', MOD($n, 500))",
          record: 'NULL',
        });
        await eventually(() => refdata.head());
      };
      await churn(rows);
      await eventually(async () => expect(await floor()).toBeGreaterThanOrEqual(rows));

      // Forty polls a second would each have cost a whole scan.
      const oneScan = await pagesRead(kind, database, () =>
        database.query('SELECT id FROM stocks_control_outbox ORDER BY id LIMIT 1'),
      );
      await eventually(async () => {
        const idle = await pagesRead(kind, database, () => sleep(2000));
        expect(idle).toBeLessThan(8 * oneScan);
      });
      expect((await untilDiagnosed(site.env, 'old-snapshot')).why).toMatch(
        new RegExp(`(backend|thread) ${id} `),
      );
      expect((await refdata.get('/metrics')).text).toMatch(
        new RegExp(`old_snapshot_seconds\\{.*holder="(backend|thread) ${id} .* [1-9]`),
      );

      // The floor must not pass a row that has yet to commit.
      const late = await database.begin();
      await deleteStock(late, 'IBM');
      await churn(5000);
      await sleep(kind === 'postgres' ? 3000 : 13_000);
      await late.query('COMMIT');
      const newest = async () =>
        (
          await refdata.ok(
            'GET',
            `/feeds/security/journal?after=${(await refdata.head()).version - 1}`,
          )
        ).entries[0].key;
      expect(await newest()).toBe('IBM');

      await database.query(
        `TRUNCATE stocks_control_outbox ${kind === 'postgres' ? 'RESTART IDENTITY' : ''}`,
      );
      await announce(database, 'delete', 'MSFT');
      await eventually(async () => expect(await newest()).toBe('MSFT'));
    },
  );
});

/** The server's own count. PostgreSQL's may be a second late. */
async function pagesRead(kind: DatabaseKind, database: TestDatabase, work: () => Promise<unknown>) {
  const count = async () => {
    const [row] = await database.query(
      kind === 'postgres'
        ? "SELECT idx_tup_read AS n FROM pg_stat_user_indexes WHERE relname = 'stocks_control_outbox'"
        : "SHOW GLOBAL STATUS LIKE 'Innodb_buffer_pool_read_requests'",
    );
    return Number(row.n ?? row.Value);
  };
  const before = await count();
  await work();
  return eventually(async () => {
    const read = (await count()) - before;
    expect(read).toBeGreaterThan(0);
    return read;
  });
}

test(
  'fault 34: after a restart of NATS, a gateway resumes from its position, with no snapshot',
  LONG,
  async () => {
    const rows = IS_FULL_SIZE ? 1_000_000 : 20_000;
    const nats = await ownServer('nats');
    const site = await faultSite('postgres', { natsUrl: nats.url });
    const { refdata } = await site.publishers();
    const first = await site.gateway();
    await flood(site.database, 'postgres', { rows });
    await untilHeld(first, SEEDED_STOCKS + rows);
    await first.stop();
    // Room for one copy of a million, and not for two.
    const gateway = await site.gateway({ NODE_OPTIONS: '--max-old-space-size=340' });
    const served = await refdata.metric('snapshots_served_total');

    for (const round of range(3)) {
      await nats.kill();
      await eventually(async () => expect((await gateway.replica()).streaming).toBe(false));
      const stopWriting = keepBusy(1, (_, turn) => refdata.putStock(`R${round}`, String(turn)));
      await nats.start();
      await streaming(gateway);
      await stopWriting();
    }
    const { version, hash } = await refdata.head();
    await eventually(async () =>
      expect(await gateway.replica()).toMatchObject({
        watermark: version,
        hash,
        count: SEEDED_STOCKS + rows + 3,
      }),
    );
    expect(await gateway.replica()).toMatchObject({ bootstraps: 1, quarantines: 0 });
    expect((await gateway.replica()).resumes).toBeGreaterThanOrEqual(3);
    expect(await refdata.metric('snapshots_served_total')).toBe(served);
  },
);

test.each(['inet', 'tsquery'])(
  'fault 32: nor do keys that only the server can tell are no %s',
  async (type) => {
    const place = await thingsSite('postgres', `CREATE TABLE things (id ${type} PRIMARY KEY)`);
    const link = await sqlProxy(place.database.url);
    place.env.THINGS_DATABASE_URL = link.url;
    const { source, held, database } = await serve(place, things({ id: z.string() }));
    let savepoints = 0;
    link.tap = (chunk) => {
      savepoints += Number(chunk.includes('SAVEPOINT'));
      return chunk;
    };
    await database.query(`INSERT INTO things_control_outbox (op, record_key)
    SELECT 'put', 'no "such" {value}, ' || n FROM generate_series(1, 2000) AS n`);
    const { id } = await source.put({ id: '10.0.0.1/32' });

    expect((await held())[id]).toEqual({ id });
    expect(await database.count('things_control_dead_letter')).toBe(2000);
    expect(savepoints).toBeLessThan(500);
  },
);
