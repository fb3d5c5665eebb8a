import { existsSync } from 'node:fs';
import { chmod, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf } from '../../../shared/base/index.js';
import { failure } from '../failure.js';
import { LOOPBACK } from '../ports.js';
import { run } from '../process/child.js';
import { handOver, unprivileged } from '../process/unprivileged.js';
import { locateProgram } from '../programs/locate.js';
import { DATABASE_NAME, INITIALISE_TIMEOUT_MS, MAX_CONNECTIONS, type Recipe } from './recipe.js';

export const postgres: Recipe = {
  // SIGTERM would wait for every client to leave.
  stopSignal: 'SIGINT',
  readyLine: /database system is ready to accept (read-only )?connections/,

  async locate(storeDir, search) {
    const versionFile = join(storeDir, 'PG_VERSION');
    if (!existsSync(versionFile)) return locateProgram('postgres', search);
    const major = (await readFile(versionFile, 'utf8')).trim();
    try {
      return await locateProgram('postgres', { ...search, major });
    } catch (error) {
      search.signal?.throwIfAborted();
      throw failure(
        `The data in ${dirname(storeDir)} needs PostgreSQL ${major}, which made it. ` +
          `Delete that folder to start afresh, or provide that version. ${messageOf(error)}`,
        error,
      );
    }
  },

  async initialise({ server, storeDir, password, search }) {
    const initdb = await locateProgram('initdb', search);
    const limits = { timeoutMs: INITIALISE_TIMEOUT_MS, signal: search.signal, cwd: storeDir };
    await handOver(storeDir);
    await run(
      ...unprivileged(initdb, [
        `--pgdata=${storeDir}`,
        `--username=${DATABASE_NAME}`,
        '--auth=reject',
        '--encoding=UTF8',
        // The one locale that every machine has.
        '--locale=C',
      ]),
      { ...limits, name: 'initdb' },
    );
    await writeFile(join(storeDir, 'pg_hba.conf'), `host all all ${LOOPBACK}/32 scram-sha-256\n`);
    await run(
      ...unprivileged(server, ['--single', '-D', storeDir, '-c', 'exit_on_error=on', 'postgres']),
      {
        ...limits,
        name: 'postgres',
        input: [
          `SET password_encryption = 'scram-sha-256';`,
          `ALTER ROLE ${DATABASE_NAME} PASSWORD '${password}';`,
          `CREATE DATABASE ${DATABASE_NAME};\n`,
        ].join('\n'),
      },
    );
  },

  async command({ server, storeDir }, port, extraArgs) {
    // Data that was restored from a copy has the copier's owner and permissions.
    await chmod(storeDir, 0o700);
    await handOver(storeDir);
    const settings = [
      `listen_addresses=${LOOPBACK}`,
      `port=${port}`,
      // With no Unix socket, no path can be too long for one.
      'unix_socket_directories=',
      `max_connections=${MAX_CONNECTIONS}`,
    ].flatMap((setting) => ['-c', setting]);
    return unprivileged(server, ['-D', storeDir, ...settings, ...extraArgs]);
  },

  url: ({ password }, port) =>
    `postgres://${DATABASE_NAME}:${password}@${LOOPBACK}:${port}/${DATABASE_NAME}`,
};
