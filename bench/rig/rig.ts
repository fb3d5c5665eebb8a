import { execFile, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import mysql from 'mysql2/promise';
import { connect, type JetStreamManager, type NatsConnection } from 'nats';
import pg from 'pg';
import { freePort, startLocalServer, type LocalServer } from '../../cli/local-servers/index.js';
import { Endpoint } from '../../test/support/endpoint.js';
import { cpuSecondsOf, until } from './figures.js';
import { Worker } from './worker.js';

const COMMAND = 'dist/cli/main.js';
/** Every commit is synced. Logical WAL is for one of the peers, and all pay for it alike. */
const SERVER_ARGS = {
  nats: [],
  postgres: ['wal_level=logical', 'shared_buffers=1GB', 'max_wal_size=8GB'].flatMap((s) => [
    '-c',
    s,
  ]),
  mariadb: ['--innodb-buffer-pool-size=1G', '--innodb-log-file-size=1G'],
};

export type Kind = 'postgres' | 'mariadb';
export type Env = Record<string, string>;
export type Database = Awaited<ReturnType<Rig['database']>>;
export type Publisher = Awaited<ReturnType<Rig['publisher']>>;

/** The servers of one run, and all that is started on them. */
export class Rig {
  nats!: NatsConnection;
  streams!: JetStreamManager['streams'];
  natsUrl = '';
  private readonly servers = new Map<string, LocalServer>();
  private releases: (() => Promise<unknown>)[] = [];

  /** Whatever the work starts is stopped when it ends. */
  async scope<T>(work: () => Promise<T>): Promise<T> {
    const outer = this.releases;
    this.releases = [];
    try {
      return await work();
    } finally {
      for (const release of this.releases.reverse()) await release();
      this.releases = outer;
    }
  }

  defer(release: () => Promise<unknown>) {
    this.releases.push(release);
  }

  async start() {
    const folder = await mkdtemp(join(tmpdir(), 'controlfeed-bench-'));
    this.defer(() => rm(folder, { recursive: true, force: true }));
    for (const kind of ['nats', 'postgres', 'mariadb'] as const) {
      const server = await startLocalServer(kind, {
        dataDir: join(folder, kind),
        args: SERVER_ARGS[kind],
      });
      this.defer(() => server.kill());
      this.servers.set(kind, server);
    }
    this.natsUrl = this.servers.get('nats')!.url;
    this.nats = await connect({ servers: this.natsUrl, noAsyncTraces: true });
    this.defer(() => this.nats.close());
    ({ streams: this.streams } = await this.nats.jetstreamManager({ timeout: 60_000 }));
  }

  async database(kind: Kind) {
    const name = `bench_${randomBytes(5).toString('hex')}`;
    const server = this.servers.get(kind)!.url;
    const admin = await this.connect(server);
    await admin(`CREATE DATABASE ${name}`);
    const url = Object.assign(new URL(server), { pathname: name }).href;
    return { kind, name, url, query: await this.connect(url), admin };
  }

  /** By default with no limit on its length, so that every message can be checked afterwards. */
  async stream(name: string, subject: string, maxMessages = -1) {
    await this.streams.add({ name, subjects: [subject], max_msgs: maxMessages });
    this.defer(() => this.streams.delete(name));
    return { name, subject };
  }

  /** The stocks' publisher, on a new and empty database. */
  async publisher(kind: Kind, maxMessages?: number) {
    const database = await this.database(kind);
    const stream = await this.stream(
      `${database.name}_CONTROL_SECURITY`.toUpperCase(),
      `${database.name}.control.security.deltas`,
      maxMessages,
    );
    const env: Env = {
      NATS_ADDRESS: this.natsUrl,
      CONTROLFEED_NAMESPACE: database.name,
      REFDATA_DATABASE_URL: database.url,
      REFERENCE_DATA_URL: `http://127.0.0.1:${await freePort()}`,
      SEED: 'false',
      LOG_LEVEL: 'error',
    };
    const start = () => this.service('refdata', env, env.REFERENCE_DATA_URL);
    return { database, stream, env, start, service: await start() };
  }

  /** `name` may be those of several sources, with spaces between. */
  async service(name: string, env: Env, url?: string) {
    const endpoint = new Endpoint(url ?? `http://127.0.0.1:${await freePort()}`);
    const child = spawn(
      process.execPath,
      [...profiling(name), COMMAND, 'serve', ...name.split(' ')],
      {
        env: { ...env, PORT: new URL(endpoint.url).port },
        stdio: ['ignore', 2, 2],
      },
    );
    const exited = once(child, 'exit');
    const stop = async () => {
      child.kill('SIGTERM');
      await exited;
    };
    this.defer(stop);
    await until(name, async () => {
      if (child.exitCode !== null) throw new Error(`${name} exited with ${child.exitCode}`);
      return (await endpoint.get('/readyz').catch(() => undefined))?.status === 200;
    });
    const proc = (file: string) => readFile(`/proc/${child.pid}/${file}`, 'utf8');
    return Object.assign(endpoint, {
      stop,
      peakMegabytes: async () => Number(/VmHWM:\s+(\d+)/.exec(await proc('status'))![1]) * 0.001024,
      cpuSeconds: () => cpuSecondsOf(child.pid!),
    });
  }

  async command(args: string[], env: Env) {
    const all = [...profiling(args[0]!), COMMAND, ...args];
    return (await promisify(execFile)(process.execPath, all, { env })).stdout;
  }

  async probe(name: string, env: Env = {}) {
    const worker = await Worker.start(new URL(`../probes/${name}.js`, import.meta.url), [], env);
    this.defer(() => worker.stop());
    return worker;
  }

  async peer(name: string) {
    const { name: id, url, admin } = await this.database('postgres');
    const stream = await this.stream(id, `${id}.changes`);
    // A slot that is left behind would keep the server's WAL for the rest of the run.
    this.defer(() =>
      until('its slot', async () => {
        const slots = `FROM pg_replication_slots WHERE slot_name = '${id}'`;
        await admin(`SELECT pg_drop_replication_slot(slot_name) ${slots} AND NOT active`);
        return (await admin(`SELECT 1 ${slots}`)).length === 0;
      }),
    );
    const worker = await Worker.start('bench/peers/run.js', [
      name,
      url,
      this.natsUrl,
      stream.subject,
    ]);
    this.defer(() => worker.stop());
    return { worker, stream };
  }

  private async connect(url: string): Promise<(text: string) => Promise<any[]>> {
    if (url.startsWith('postgres')) {
      const client = new pg.Client(url);
      await client.connect();
      this.defer(() => client.end());
      return async (text) => (await client.query(text)).rows;
    }
    const client = await mysql.createConnection(url);
    this.defer(() => client.end());
    return async (text) => (await client.query(text))[0] as any[];
  }
}

/** `BENCH_PROFILE=refdata` leaves a CPU profile of each such process in `.controlfeed/profiles`. */
function profiling(name: string) {
  return process.env.BENCH_PROFILE === name
    ? ['--cpu-prof', '--cpu-prof-dir=.controlfeed/profiles']
    : [];
}
