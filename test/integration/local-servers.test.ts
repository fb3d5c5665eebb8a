import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { cp, mkdtemp, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { createConnection, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import mysql from 'mysql2/promise';
import { connect } from 'nats';
import pg from 'pg';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import {
  Child,
  clientCommand,
  freePort,
  handOver,
  isPortFree,
  locateProgram,
  startLocalServer,
  unprivileged,
  type LocalServerOptions,
  type ServerKind,
} from '../../cli/local-servers/index.js';
import { ownServer } from '../support/servers.js';
import { signalOwn } from '../support/signal.js';

const exec = promisify(execFile);
const PATIENTLY = { timeout: 60_000, interval: 5 };

async function scratch() {
  const folder = await mkdtemp(join(tmpdir(), 'controlfeed-launcher-'));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

async function start(kind: ServerKind, options: LocalServerOptions) {
  const server = await startLocalServer(kind, options);
  onTestFinished(() => server.kill());
  return server;
}

async function query(url: string, sql: string): Promise<any[]> {
  if (url.startsWith('postgres:')) {
    const client = new pg.Client(url);
    // A lost connection also rejects the query.
    client.on('error', () => undefined);
    await client.connect();
    return (await client.query(sql).finally(() => client.end())).rows;
  }
  const connection = await mysql.createConnection({ uri: url, allowPublicKeyRetrieval: true });
  return (await connection.query<any[]>(sql).finally(() => connection.end()))[0];
}

describe.each(['postgres', 'mariadb'] as const)('%s', (kind) => {
  test('keeps committed data across a crash, a clean stop and a restore from a copy', async () => {
    const server = await ownServer(kind);
    await query(server.url, 'CREATE TABLE notes (note text)');
    await query(server.url, "INSERT INTO notes VALUES ('株 📈')");
    const notes = () => query(server.url, 'SELECT note FROM notes');

    for (const end of ['kill', 'stop'] as const) {
      await server[end]();
      await expect(notes()).rejects.toMatchObject({ code: 'ECONNREFUSED' });
      await server.start();
      expect(await notes()).toEqual([{ note: '株 📈' }]);
    }

    await server.stop();
    const copy = join(await scratch(), 'copy');
    await cp(server.dataDir, copy, { recursive: true });
    await start(kind, { dataDir: copy, port: server.port });
    expect(await notes()).toEqual([{ note: '株 📈' }]);
  });

  test('has a superuser behind a password, in a private folder with an awkward path', async () => {
    const parent = await scratch();
    const dataDir = join(parent, `it's ${'long '.repeat(30)}data`);
    const server = await start(kind, { dataDir });

    await query(server.url, 'CREATE DATABASE another');
    await query(server.url, 'CREATE USER someone');
    const wrong = Object.assign(new URL(server.url), { password: 'wrong' });
    await expect(query(wrong.href, 'SELECT 1')).rejects.toThrow(/authentication failed|denied/);
    expect((await stat(join(dataDir, 'password'))).mode & 0o777).toBe(0o600);
    expect((await stat(parent)).mode & 0o777).toBe(0o700);

    const command = await clientCommand(server);
    expect(command).not.toContain(new URL(server.url).password);
    const { stdout } = await exec('sh', ['-c', `echo 'SELECT 6 * 7 AS x;' | ${command}`]);
    expect(stdout).toMatch(/\b42\b/);
  });

  test('recovers from a first start that was killed half way', async () => {
    const dataDir = await scratch();
    const partial = async () => (await readdir(dataDir)).filter((name) => name.includes('partial'));
    const interrupt = new AbortController();
    const first = startLocalServer(kind, { dataDir, signal: interrupt.signal });
    await vi.waitUntil(async () => {
      const [folder] = await partial();
      return folder !== undefined && (await readdir(join(dataDir, folder))).length > 0;
    }, PATIENTLY);
    interrupt.abort(new Error('interrupted'));
    await expect(first).rejects.toThrow('interrupted');
    expect(await partial()).toHaveLength(1);

    const server = await start(kind, { dataDir });
    expect(await query(server.url, 'SELECT 1 AS one')).toEqual([{ one: 1 }]);
    expect(await partial()).toEqual([]);
  });
});

test('NATS keeps its streams across a restart', async () => {
  const server = await ownServer('nats');
  const before = await connect({ servers: server.url });
  await (await before.jetstreamManager()).streams.add({ name: 'KEPT', subjects: ['kept'] });
  await before.jetstream().publish('kept');
  await before.close();

  await server.stop();
  await server.start();

  const after = await connect({ servers: server.url });
  onTestFinished(() => after.close());
  expect((await (await after.jetstreamManager()).streams.info('KEPT')).state.messages).toBe(1);
});

test.each(['nats', 'postgres', 'mariadb'] as const)('%s listens on one address', async (kind) => {
  const { port } = await ownServer(kind);
  // On Linux this address is loopback too, and a server on every interface would answer it.
  const socket = createConnection({ host: '127.0.0.2', port, timeout: 1000 });
  socket.on('timeout', () => socket.destroy(new Error('no answer')));
  onTestFinished(() => void socket.destroy());
  await expect(once(socket, 'connect')).rejects.toThrow(/ECONNREFUSED|no answer/);
});

test('a crash of PostgreSQL takes a busy backend with it', async () => {
  const server = await ownServer('postgres');
  const busy = query(server.url, 'DO $$ BEGIN LOOP END LOOP; END $$').catch(
    (error: unknown) => error,
  );
  const running = "SELECT 1 FROM pg_stat_activity WHERE query LIKE 'DO %'";
  await vi.waitUntil(async () => (await query(server.url, running)).length === 1, PATIENTLY);

  await server.kill();

  expect(await busy).toBeInstanceOf(Error);
  await server.start();
});

test('a suspended server still stops cleanly', async () => {
  const server = await start('nats', { dataDir: await scratch() });
  signalOwn(server.pid, 'SIGSTOP');
  await server.stop();
  expect(await server.exited).toEqual({ code: 0, signal: null });
});

test('a copy of a running server’s folder starts without disturbing it', async () => {
  const original = await ownServer('nats');
  const dataDir = join(await scratch(), 'copy');
  await cp(original.dataDir, dataDir, { recursive: true });
  await start('nats', { dataDir });
  expect(await isPortFree(original.port)).toBe(false);
});

test('a port that nothing listens on yet is handed out once, even to another process', async () => {
  // By chance alone, these would share a dozen ports.
  const count = 400;
  const ours = await Promise.all(Array.from({ length: count }, freePort));
  const ports = new URL('../../dist/cli/local-servers/ports.js', import.meta.url);
  const script = `import { freePort } from '${ports.href}';
    console.log(JSON.stringify(await Promise.all(Array.from({ length: ${count} }, freePort))));`;
  const { stdout } = await exec(process.execPath, ['--input-type=module', '--eval', script]);
  expect(new Set([...ours, ...JSON.parse(stdout)]).size).toBe(2 * count);
});

test('PgBouncer runs in front of PostgreSQL, whether or not we are root', async () => {
  const direct = new URL((await ownServer('postgres')).url);
  const folder = await scratch();
  const port = await freePort();
  await writeFile(join(folder, 'users'), `"${direct.username}" "${direct.password}"\n`);
  await writeFile(
    join(folder, 'pgbouncer.ini'),
    `[databases]\n* = host=127.0.0.1 port=${direct.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n` +
      `listen_port = ${port}\nunix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users\n`,
  );
  await handOver(folder);
  const program = await locateProgram('pgbouncer');
  const bouncer = await Child.start(...unprivileged(program, ['pgbouncer.ini']), { cwd: folder });
  onTestFinished(() => bouncer.kill());
  await vi.waitUntil(() => bouncer.tail.includes('process up'), PATIENTLY);

  const pooled = Object.assign(new URL(direct), { port });
  expect(await query(pooled.href, 'SELECT inet_server_port() AS port')).toEqual([
    { port: Number(direct.port) },
  ]);
});

describe('a start is refused, with the reason,', () => {
  test('on a folder that is in use', async () => {
    const { dataDir } = await ownServer('nats');
    await expect(startLocalServer('nats', { dataDir })).rejects.toMatchObject({
      code: 'LOCAL_SERVER_FAILED',
      message: expect.stringContaining(`${dataDir} is in use by process ${process.pid}`),
    });
  });

  test('on a port that is in use', async () => {
    const port = await freePort();
    const squatter = createServer().listen(port, '127.0.0.1');
    onTestFinished(() => void squatter.close());
    await once(squatter, 'listening');
    await expect(startLocalServer('nats', { dataDir: await scratch(), port })).rejects.toThrow(
      `Port ${port}, for NATS, is in use`,
    );
  });

  test('on an argument that the server rejects, and the folder is free again', async () => {
    const dataDir = await scratch();
    await expect(
      startLocalServer('nats', { dataDir, args: ['-c', '/absent.conf'] }),
    ).rejects.toThrow(/NATS exited with code 1[^]*absent\.conf/);
    await start('nats', { dataDir });
  });

  test('on data from another major version of PostgreSQL', async () => {
    const server = await ownServer('postgres');
    await server.stop();
    await writeFile(join(server.dataDir, 'store', 'PG_VERSION'), '9.6\n');
    // With no PATH there is no apt, which would be asked for that version.
    const options = { dataDir: server.dataDir, env: { PATH: '' } };
    await expect(startLocalServer('postgres', options)).rejects.toThrow(
      /needs PostgreSQL 9\.6[^]*brew install postgresql@9\.6/,
    );
  });
});
