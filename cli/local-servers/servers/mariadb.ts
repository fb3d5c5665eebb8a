import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { failure } from '../failure.js';
import { LOOPBACK } from '../ports.js';
import { run } from '../process/child.js';
import { isRoot } from '../process/unprivileged.js';
import { locateProgram, type LocatedProgram } from '../programs/locate.js';
import {
  DATABASE_NAME,
  INITIALISE_TIMEOUT_MS,
  MAX_CONNECTIONS,
  type Recipe,
  type Site,
} from './recipe.js';

/** MariaDB, or MySQL in its place. */
export const mariadb: Recipe = {
  stopSignal: 'SIGTERM',
  readyLine: /: ready for connections/,

  async locate(storeDir, search) {
    const server = await locateProgram('mariadbd', search);
    const madeBy = existsSync(join(storeDir, 'mysql.ibd')) ? 'MySQL' : 'MariaDB';
    if (existsSync(storeDir) && madeBy !== flavourOf(server)) {
      throw failure(
        `The data in ${dirname(storeDir)} needs ${madeBy}, which made it, and ${server.path} is ` +
          `${flavourOf(server)}. Delete that folder to start afresh, or set CONTROLFEED_MARIADB_BIN.`,
      );
    }
    return server;
  },

  initialise: (site) =>
    flavourOf(site.server) === 'MariaDB' ? initialiseMariadb(site) : initialiseMysql(site),

  async command(site, port, extraArgs) {
    const args = [
      ...(await commonArgs(site)),
      `--bind-address=${LOOPBACK}`,
      `--port=${port}`,
      // With no Unix socket, no path can be too long for one.
      '--socket=',
      '--skip-name-resolve',
      `--max-connections=${MAX_CONNECTIONS}`,
      // MySQL's second protocol would listen on every interface.
      ...(flavourOf(site.server) === 'MySQL' ? ['--mysqlx=OFF'] : []),
    ];
    return [site.server, [...args, ...extraArgs]];
  },

  url: ({ password }, port) =>
    `mariadb://${DATABASE_NAME}:${password}@${LOOPBACK}:${port}/${DATABASE_NAME}`,
};

function flavourOf({ version }: LocatedProgram): 'MariaDB' | 'MySQL' {
  return version.includes('MariaDB') ? 'MariaDB' : 'MySQL';
}

function baseDirOf({ path }: LocatedProgram): string {
  return dirname(dirname(path));
}

async function commonArgs({ server, storeDir }: Site): Promise<string[]> {
  // A starting server deletes the temporary tables that it finds, even those of another server.
  const tmpDir = join(dirname(storeDir), 'tmp');
  await mkdir(tmpDir, { recursive: true, mode: 0o700 });
  return [
    '--no-defaults',
    `--basedir=${baseDirOf(server)}`,
    `--datadir=${storeDir}`,
    `--tmpdir=${tmpDir}`,
    '--character-set-server=utf8mb4',
    ...(isRoot() ? ['--user=root'] : []),
  ];
}

function accountSql(password: string): string[] {
  return [
    `CREATE DATABASE ${DATABASE_NAME} CHARACTER SET utf8mb4;`,
    `CREATE USER '${DATABASE_NAME}'@'%' IDENTIFIED BY '${password}';`,
    `GRANT ALL ON *.* TO '${DATABASE_NAME}'@'%' WITH GRANT OPTION;`,
  ];
}

/**
 * `mariadb-install-db` is a shell script that breaks on paths with spaces, and adds accounts with
 * no password. At its heart it feeds these same scripts to the server.
 */
async function initialiseMariadb(site: Site): Promise<void> {
  const statements = [
    'CREATE DATABASE IF NOT EXISTS mysql;',
    'USE mysql;',
    await bundledScript(site.server, 'system_tables'),
    await bundledScript(site.server, 'performance_tables'),
    // Bootstrap mode starts without the grant tables; this loads them.
    'FLUSH PRIVILEGES;',
    ...accountSql(site.password),
  ];
  await run(site.server, [...(await commonArgs(site)), '--bootstrap'], {
    input: `${statements.join('\n')}\n`,
    timeoutMs: INITIALISE_TIMEOUT_MS,
    signal: site.search.signal,
  });
}

async function bundledScript(server: LocatedProgram, name: string): Promise<string> {
  const share = join(baseDirOf(server), 'share');
  const path = ['mariadb', 'mysql', '.']
    .flatMap((folder) => [`${folder}/mariadb_${name}.sql`, `${folder}/mysql_${name}.sql`])
    .map((file) => join(share, file))
    .find((file) => existsSync(file));
  if (path === undefined) throw failure(`MariaDB's ${name} script is not under ${share}.`);
  return readFile(path, 'utf8');
}

async function initialiseMysql(site: Site): Promise<void> {
  const args = await commonArgs(site);
  const initFile = join(dirname(site.storeDir), 'tmp', 'initialise.sql');
  const statements = [...accountSql(site.password), `DROP USER 'root'@'localhost';`];
  await writeFile(initFile, `${statements.join('\n')}\n`, { mode: 0o600 });
  try {
    await run(site.server, [...args, '--initialize-insecure', `--init-file=${initFile}`], {
      timeoutMs: INITIALISE_TIMEOUT_MS,
      signal: site.search.signal,
    });
  } finally {
    await rm(initFile);
  }
}
