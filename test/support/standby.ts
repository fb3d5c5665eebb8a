import { appendFile, cp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'vitest';
import { openClient, type DatabaseKind } from './databases.js';
import { ownServer, type OwnServer } from './servers.js';
import { eventually } from './wait.js';

async function ask({ url }: OwnServer, ...statements: string[]) {
  const client = await openClient(url);
  try {
    let rows: any[] = [];
    for (const statement of statements) rows = await client.query(statement);
    return rows;
  } finally {
    await client.end();
  }
}

/** A primary, and a standby that follows it by the server's own replication. */
export function replicatedPair(kind: DatabaseKind) {
  return kind === 'postgres' ? postgresPair() : mariadbPair();
}

export async function copyOf(primary: OwnServer, dataDir: string) {
  for (const name of ['store', 'password'])
    await cp(join(primary.dataDir, name), join(dataDir, name), { recursive: true });
}

async function postgresPair() {
  const primary = await ownServer('postgres');
  await primary.stop();
  const hba = 'host replication all 127.0.0.1/32 scram-sha-256\n';
  await appendFile(join(primary.dataDir, 'store/pg_hba.conf'), hba);
  const standby = await ownServer('postgres', {
    args: ['-c', `primary_conninfo=${primary.url}`, '-c', 'wal_retrieve_retry_interval=100ms'],
    async prepare(dataDir) {
      await copyOf(primary, dataDir);
      await writeFile(join(dataDir, 'store/standby.signal'), '');
      await primary.start();
    },
  });
  return {
    primary,
    standby,
    promote: () => ask(standby, 'SELECT pg_promote()'),
    async makeSynchronous() {
      await ask(
        primary,
        "ALTER SYSTEM SET synchronous_standby_names = '*'",
        'SELECT pg_reload_conf()',
      );
      await eventually(async () =>
        expect(await ask(primary, 'SELECT sync_state FROM pg_stat_replication')).toEqual([
          { sync_state: 'sync' },
        ]),
      );
    },
  };
}

async function mariadbPair() {
  const primary = await ownServer('mariadb', { args: ['--log-bin=binlog', '--server-id=1'] });
  const isMariaDb = (await ask(primary, 'SELECT VERSION() AS v'))[0].v.includes('MariaDB');
  const [source, replica] = isMariaDb ? ['master', 'slave'] : ['source', 'replica'];
  if (!isMariaDb) {
    for (const side of [source, replica])
      await ask(primary, `INSTALL PLUGIN rpl_semi_sync_${side} SONAME 'semisync_${side}.so'`);
  }
  await primary.stop();
  const standby = await ownServer('mariadb', {
    args: ['--server-id=2', '--relay-log=relay', `--rpl-semi-sync-${replica}-enabled=ON`],
    async prepare(dataDir) {
      await copyOf(primary, dataDir);
      await rm(join(dataDir, 'store/auto.cnf'), { force: true });
      await primary.start();
    },
  });
  const [{ File, Position }] = await ask(
    primary,
    `SHOW ${isMariaDb ? 'MASTER' : 'BINARY LOG'} STATUS`,
  );
  const { username, password } = new URL(primary.url);
  const settings = Object.entries({
    host: "'127.0.0.1'",
    port: primary.port,
    user: `'${username}'`,
    password: `'${password}'`,
    log_file: `'${File}'`,
    log_pos: Position,
  }).map(([name, value]) => `${source}_${name} = ${value}`);
  await ask(
    standby,
    'SET GLOBAL read_only = ON',
    isMariaDb
      ? `CHANGE MASTER TO ${settings.join()}`
      : `CHANGE REPLICATION SOURCE TO ${settings.join()}, GET_SOURCE_PUBLIC_KEY = 1`,
    'START REPLICA',
  );
  return {
    primary,
    standby,
    promote: () => ask(standby, 'STOP REPLICA', 'RESET REPLICA ALL', 'SET GLOBAL read_only = OFF'),
    async makeSynchronous() {
      const name = `rpl_semi_sync_${source}`;
      await ask(primary, `SET GLOBAL ${name}_timeout = 3600000, GLOBAL ${name}_enabled = ON`);
      await ask(standby, 'STOP REPLICA', 'START REPLICA');
      await eventually(async () =>
        expect(await ask(primary, `SHOW STATUS LIKE '${name}_clients'`)).toMatchObject([
          { Value: '1' },
        ]),
      );
    },
  };
}
