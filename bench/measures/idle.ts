import { deepStrictEqual } from 'node:assert';
import { setTimeout as delay } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { Plan } from '../plan.js';
import { sources } from '../probes/twenty-sources.js';
import { row, secondsOf, stock, until } from '../rig/figures.js';
import type { Database, Kind, Rig } from '../rig/rig.js';

const SETTLE_MS = 3000;
/** The driver for PostgreSQL closes a connection that has been idle for ten seconds. */
const START_CONNECTIONS_GONE_MS = 12_000;
const LOOK_INTERVAL_MS = 200;
const CROWD_WRITES = 200;

export async function idle(rig: Rig, plan: Plan) {
  return [
    ...(await rig.scope(() => besideRivals(rig, plan))),
    ...(await rig.scope(() => withReplicas(rig, plan))),
  ];
}

/** All run at once, on PostgreSQL. The publisher has no replica, as the poller has no consumer. */
async function besideRivals(rig: Rig, { settleSeconds, loadSeconds }: Plan) {
  const { service: publisher } = await rig.publisher('postgres');
  const { worker: poller } = await rig.peer('poller');
  await poller.call('start');

  const { env, database } = await rig.publisher('postgres');
  const shared = { ...env, ACCOUNT_DATABASE_URL: database.url, RISK_DATABASE_URL: database.url };
  const wired = { ...shared, ACCOUNT_SERVICE_URL: (await rig.service('account', shared)).url };
  const gateway = await rig.service('subscriber', wired);
  const subscriber = await rig.service('subscriber', {
    ...wired,
    CONTROLFEED_BUILT_INS: 'account,security',
  });

  await delay(settleSeconds * 1000);
  const shareOf = async (one: { cpuSeconds(): number }) => {
    const before = one.cpuSeconds();
    const seconds = await secondsOf(() => delay(2 * loadSeconds * 1000));
    return (100 * (one.cpuSeconds() - before)) / seconds;
  };
  const shares = await Promise.all([
    shareOf(publisher),
    shareOf(poller),
    shareOf(gateway),
    shareOf(subscriber),
  ]);
  return [
    row(
      'idle publisher, beside the poller at the same interval',
      '% of a core',
      shares[0],
      shares[1],
      '<= 2',
    ),
    row(
      'idle gateway, beside one that has no risk source',
      '% of a core',
      shares[2],
      shares[3],
      null,
    ),
  ];
}

/** On MariaDB, which counts its statements as they come. */
async function withReplicas(rig: Rig, { loadSeconds, replicas }: Plan) {
  const { service, database, env } = await rig.publisher('mariadb');
  const crowd = await rig.probe('crowd', env);
  const counters = async () => ({
    cpu: service.cpuSeconds(),
    queries: await questionsOf(database),
  });
  const costWith = async (count: number) => {
    await crowd.call('follow', count);
    await delay(SETTLE_MS);
    const before = await counters();
    await delay(loadSeconds * 1000);
    const after = await counters();
    const whom = count === 1 ? 'one replica' : `${count} replicas`;
    return [
      row(
        `idle publisher with ${whom}`,
        '% of a core',
        (100 * (after.cpu - before.cpu)) / loadSeconds,
        null,
        null,
      ),
      row(
        `idle queries with ${whom}`,
        'queries/s',
        (after.queries - before.queries) / loadSeconds,
        null,
        null,
      ),
    ];
  };
  const rows = [...(await costWith(1)), ...(await costWith(replicas))];

  let positions: unknown[] = [];
  const seconds = await secondsOf(async () => {
    await Promise.all(
      Array.from({ length: CROWD_WRITES }, (_, n) => service.ok('POST', '/stocks', stock(n))),
    );
    positions = await crowd.call('positions');
  });
  deepStrictEqual(positions, Array(replicas).fill(await service.head()));
  return [
    ...rows,
    row(
      `${CROWD_WRITES} writes at once, until ${replicas} replicas confirm them`,
      'ms',
      seconds * 1000,
      null,
      null,
    ),
  ];
}

/** Twenty idle sources in one process, against one. */
export async function many(rig: Rig, { loadSeconds }: Plan) {
  const rows = [];
  for (const kind of ['postgres', 'mariadb'] as const) {
    const one = await rig.scope(() => costOf(rig, kind, 1, loadSeconds));
    const all = await rig.scope(() => costOf(rig, kind, sources.length, loadSeconds));
    const what = `${sources.length} idle sources against one, on ${kind}`;
    rows.push(
      row(`${what}: most held`, 'connections', all.most, one.most, '<= 2'),
      row(`${what}: publisher`, '% of a core', all.cpu, one.cpu, null),
    );
    if (kind === 'mariadb') rows.push(row(what, 'queries/s', all.queries, one.queries, null));
  }
  return rows;
}

async function costOf(rig: Rig, kind: Kind, count: number, seconds: number) {
  const database = await rig.database(kind);
  const names = sources.slice(0, count).map(({ name }) => name);
  const service = await rig.service(names.join(' '), {
    CONTROLFEED_SOURCES: fileURLToPath(new URL('../probes/twenty-sources.js', import.meta.url)),
    SHARED_DATABASE_URL: database.url,
    NATS_ADDRESS: rig.natsUrl,
    CONTROLFEED_NAMESPACE: database.name,
    LOG_LEVEL: 'error',
  });
  for (const name of names)
    await until(name, async () => (await service.get(`/sources/${name}/readyz`)).status === 200);
  await delay(START_CONNECTIONS_GONE_MS);

  const others =
    kind === 'postgres'
      ? "pg_stat_activity WHERE datname = current_database() AND application_name = 'controlfeed'"
      : 'information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()';
  const counters = async () => ({
    cpu: service.cpuSeconds(),
    queries: kind === 'mariadb' ? await questionsOf(database) : 0,
  });
  const before = await counters();
  const held: number[] = [];
  const elapsed = await secondsOf(async () => {
    while (held.length < (seconds * 1000) / LOOK_INTERVAL_MS) {
      held.push(Number((await database.query(`SELECT COUNT(*) AS n FROM ${others}`))[0].n));
      await delay(LOOK_INTERVAL_MS);
    }
  });
  const after = await counters();
  return {
    most: Math.max(...held),
    cpu: (100 * (after.cpu - before.cpu)) / elapsed,
    queries: (after.queries - before.queries - held.length) / elapsed,
  };
}

async function questionsOf(database: Database) {
  return Number((await database.query("SHOW GLOBAL STATUS LIKE 'Questions'"))[0].Value);
}
