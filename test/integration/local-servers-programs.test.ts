import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, realpath, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { locateProgram } from '../../cli/local-servers/index.js';
import { unpack } from '../../cli/local-servers/programs/cache.js';
import { withDefaults } from '../../cli/local-servers/programs/search.js';

/** A folder of scripts, each of which runs the given line. */
async function folderWith(scripts: Record<string, string>) {
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'controlfeed programs-')));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  for (const [name, line] of Object.entries(scripts)) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), `#!/bin/sh\n${line}\n`, { mode: 0o755 });
  }
  return folder;
}

test.each([
  ['psql', 'psql (PostgreSQL)'],
  ['pg_dump', 'pg_dump (PostgreSQL)'],
  ['mariadb', 'Ver'],
  ['mariadb-dump', 'Ver'],
] as const)('the real %s is found and runs', async (name, words) => {
  expect((await locateProgram(name)).version).toContain(words);
});

test('a configured folder comes before PATH, and MySQL’s names will do in it', async () => {
  const configured = await folderWith({ mysqld: 'echo 9', mysqldump: 'echo 9' });
  const PATH = await folderWith({ mariadbd: 'echo 11', 'mariadb-dump': 'echo 11' });
  const env = { PATH, CONTROLFEED_MARIADB_BIN: configured };
  expect((await locateProgram('mariadbd', { env })).path).toBe(join(configured, 'mysqld'));
  expect((await locateProgram('mariadb-dump', { env })).path).toBe(join(configured, 'mysqldump'));
});

test('a configured folder without the server is an error, not a reason to look on', async () => {
  const env = { ...process.env, CONTROLFEED_NATS_BIN: await folderWith({}) };
  await expect(locateProgram('nats-server', { env })).rejects.toThrow(
    'CONTROLFEED_NATS_BIN must name a folder with nats-server',
  );
});

test('wrappers and broken programs are passed over, and links are followed', async () => {
  const folder = await folderWith({
    'wrapper/postgres': 'echo 99',
    'broken/postgres': 'exit 127',
    'broken/initdb': 'exit 127',
    'real/postgres': 'echo 99',
    'real/initdb': 'echo 99',
    'links/initdb': 'echo 98',
  });
  await symlink(join(folder, 'real/postgres'), join(folder, 'links/postgres'));
  const PATH = ['wrapper', 'broken', 'links'].map((name) => join(folder, name)).join(':');
  expect((await locateProgram('initdb', { env: { PATH } })).path).toBe(join(folder, 'real/initdb'));
});

test('the major version that is asked for wins over the order of PATH', async () => {
  const newer = await folderWith({ postgres: 'echo "postgres (PostgreSQL) 99.1"', initdb: '' });
  const older = await folderWith({ postgres: 'echo "postgres (PostgreSQL) 98.4"', initdb: '' });
  const found = await locateProgram('postgres', {
    env: { PATH: `${newer}:${older}` },
    major: '98',
  });
  expect(found.path).toBe(join(older, 'postgres'));
});

test('when apt fails, the error gives its words and the command to run', async () => {
  const PATH = await folderWith({ 'apt-get': 'echo "E: no network" >&2; exit 100' });
  const env = { PATH, CONTROLFEED_CACHE_DIR: await folderWith({}) };
  await expect(locateProgram('postgres', { env, major: '98' })).rejects.toThrow(
    /E: no network[^]*apt-get install postgresql-98$/,
  );
});

// A machine without apt has no such path to test.
test.runIf(existsSync('/usr/bin/apt-get'))('two unpackings at once leave one tree', async () => {
  const cache = await folderWith({});
  const root = join(cache, 'nats');
  await Promise.all([1, 2].map(() => unpack('nats', root, withDefaults({}))));

  expect(await readdir(cache)).toEqual(['nats']);
  const env = { CONTROLFEED_NATS_BIN: join(root, 'usr/sbin') };
  expect((await locateProgram('nats-server', { env })).version).toMatch(/^nats-server: v2\./);
});
