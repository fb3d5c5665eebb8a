/** Faults in which every process stays up, and a database is in trouble all the same. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, rm } from 'node:fs/promises';
import { clientCommand, openClient, type Client } from '../../support/databases.js';
import type { Load } from '../history.js';
import type { Random } from '../random.js';
import type { System } from '../system/system.js';
import type { Action } from './plan.js';

const FEEDS = {
  account: { server: 'postgres', table: 'accounts', prefix: 'account', service: 'account' },
  security: { server: 'mariadb', table: 'stocks', prefix: 'stocks', service: 'refdata' },
} as const;
type Feed = keyof typeof FEEDS;

export type BadDay = keyof typeof BAD_DAYS;

export const BAD_DAYS = {
  'waiting ALTER': (system, feed) =>
    onServer(system, feed, async (connect) => {
      const { table } = FEEDS[feed];
      const [report, migration] = [await connect(), await connect()];
      await report.query('BEGIN');
      await report.query(`SELECT COUNT(*) FROM ${table}`);
      const change = feed === 'account' ? 'DROP COLUMN IF EXISTS nothing' : "COMMENT = 'altered'";
      const altered = migration.query(`ALTER TABLE ${table} ${change}`).catch(unlessDeadlock);
      return () => report.query('COMMIT').then(() => altered);
    }),

  'held head': (system, feed) =>
    onServer(system, feed, async (connect) => {
      const holder = await connect();
      await holder.query('BEGIN');
      await holder.query(`SELECT * FROM ${FEEDS[feed].prefix}_source_epoch FOR UPDATE`);
      return () => holder.query('COMMIT');
    }),

  'old snapshot': (system, feed) =>
    onServer(system, feed, async (connect) => {
      const holder = await connect();
      await holder.query(
        feed === 'account'
          ? 'BEGIN ISOLATION LEVEL REPEATABLE READ'
          : 'START TRANSACTION WITH CONSISTENT SNAPSHOT',
      );
      await holder.query('SELECT 1');
      await load(system, feed, await connect(), 'delete', 10_000);
      return () => holder.query('COMMIT');
    }),

  /** Nothing reads its output until the fault ends, so it keeps its locks once the pipe is full. */
  dump: (system) =>
    onServer(system, 'security', async () => {
      const { path, args, env } = await clientCommand(
        'mariadb-dump',
        system.databases.security,
        [],
      );
      const dump = spawn(path, args, { env, stdio: ['ignore', 'pipe', 'ignore'] });
      const closed = once(dump, 'close');
      return async () => {
        dump.stdout.resume();
        await closed;
      };
    }),

  'missing standby': (system) =>
    onServer(system, 'account', async (connect) => {
      const client = await connect();
      const require = async (names: string) => {
        await client.query(`ALTER SYSTEM SET synchronous_standby_names = '${names}'`);
        await client.query('SELECT pg_reload_conf()');
      };
      await require('absent');
      return () => require('');
    }),

  'bulk load': (system, feed) =>
    onServer(system, feed, async (connect) => {
      await load(system, feed, await connect(), 'delete', 20_000);
      return async () => undefined;
    }),

  'bad rows': (system, feed) =>
    onServer(system, feed, async (connect) => {
      await load(system, feed, await connect(), 'put', 5000);
      return async () => undefined;
    }),

  'damaged latest': (system, feed, random) =>
    withNewcomer(
      system,
      random,
      onServer(system, feed, async (connect) => {
        const field = feed === 'account' ? 'displayName' : 'companyName';
        await (
          await connect()
        )
          .query(
            `UPDATE ${FEEDS[feed].prefix}_control_latest SET record = REPLACE(record, '"${field}":"', '"${field}":"forged ') WHERE op = 'put'`,
          )
          .catch(unlessDeadlock);
        return async () => undefined;
      }),
    ),

  'no TMPDIR': (system, feed, random) => {
    const { service } = FEEDS[feed];
    return withNewcomer(system, random, {
      target: service,
      holds: [system.member(`${service}-1`)],
      begin: () => rm(system.tmpdirOf(service), { recursive: true }),
      end: () => mkdir(system.tmpdirOf(service)).then(() => undefined),
    });
  },

  /** It can be noticed only while the new side's publishers are within reach, so nothing may cut them off. */
  'old primary': (system) => ({
    target: 'account',
    holds: [
      ...['nats', 'postgres', 'account-1', 'account-2'].map((name) => system.member(name)),
      ...system.links.filter(({ from }) => from.startsWith('account')),
    ],
    begin: () => system.oldPrimary.revive(),
    end: () => system.oldPrimary.bury(),
  }),
} satisfies Record<string, (system: System, feed: Feed, random: Random) => Action>;

/** `harm` returns the way to end it. No other fault of its round may touch the server. */
function onServer(
  system: System,
  feed: Feed,
  harm: (connect: () => Promise<Client>) => Promise<() => Promise<unknown>>,
): Action {
  const clients: Client[] = [];
  let mend: (() => Promise<unknown>) | undefined;
  const connect = async () => {
    clients.push(await openClient(system.databases[feed]));
    return clients.at(-1)!;
  };
  return {
    target: FEEDS[feed].server,
    holds: [system.member(FEEDS[feed].server)],
    begin: async () => void (mend = await harm(connect)),
    async end() {
      await mend?.();
      await Promise.all(clients.map((client) => client.end()));
    },
  };
}

/** Only a replica that starts asks for a snapshot. */
function withNewcomer(system: System, random: Random, action: Action): Action {
  const gateway = system.member(`subscriber-${random.pick([1, 2, 3])}`);
  return {
    ...action,
    target: `${action.target}, and ${gateway.name} restarts`,
    holds: [...action.holds, gateway],
    async begin() {
      await action.begin();
      await gateway.kill();
      await gateway.start();
    },
  };
}

/** Rows for keys that no client uses and no table has. A put has no record, so it is a dead letter. */
async function load(system: System, feed: Feed, client: Client, op: string, rows: number) {
  const actor = `load ${system.loads.length + 1}`;
  const numbers = feed === 'account' ? `generate_series(1, ${rows}) AS seq` : `seq_1_to_${rows}`;
  await client.query(`INSERT INTO ${FEEDS[feed].prefix}_control_outbox (op, record_key, actor)
    SELECT '${op}', CONCAT('9000', seq), '${actor}' FROM ${numbers}`);
  system.loads.push({ source: feed, actor, rows } satisfies Load);
}

/** The writers take their locks in any order. */
function unlessDeadlock(error: Error) {
  if (!/deadlock/i.test(error.message)) throw error;
}
