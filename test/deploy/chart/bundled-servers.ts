import { freePort, locateProgram } from '../../../cli/local-servers/index.js';
import { scratchFolder } from '../../support/command.js';
import { openClient } from '../../support/databases.js';
import { Endpoint } from '../../support/endpoint.js';
import { ownServer } from '../../support/servers.js';
import type { Command, Containers } from './containers.js';
import { runProgram } from './program.js';

/**
 * Starts real servers with their containers' arguments, and does the last step of the images' entry
 * points: it runs the file of logins, whose path `loginsOf` gives.
 */
export async function startBundledServers(
  containers: Containers,
  loginsOf: (server: string) => Promise<string> | string,
) {
  const argumentsFor = async (name: string) =>
    [containers.command(name), containers.port(name), await loginsOf(name)] as const;
  const monitor = await startNats(containers.command('nats'), containers.port('nats'));
  await startPostgresql(...(await argumentsFor('postgresql')));
  await startMariadb(...(await argumentsFor('mariadb')));
  return { natsMonitor: monitor };
}

async function startNats({ args }: Command, port: number) {
  const local: Record<string, string | number> = {
    '--port': port,
    '--http_port': await freePort(),
    '--store_dir': await scratchFolder(),
  };
  const localArgs = args.map((arg) => {
    const flag = arg.split('=')[0]!;
    return flag in local ? `${flag}=${local[flag]}` : arg;
  });
  await ownServer('nats', { port, args: localArgs });
  return new Endpoint(`http://127.0.0.1:${local['--http_port']}`);
}

async function startPostgresql({ args, env }: Command, port: number, logins: string) {
  const { url } = await ownServer('postgres', { port, args });
  const psql = await locateProgram('psql');
  await runProgram(psql.path, ['-X', '-v', 'ON_ERROR_STOP=1', '-f', logins, url], {
    env: { ...psql.env, ...env },
  });
}

async function startMariadb({ args, env }: Command, port: number, logins: string) {
  const admin = await openClient((await ownServer('mariadb', { port, args })).url);
  try {
    await admin.query(`CREATE USER root@'%' IDENTIFIED BY ?`, [env.MARIADB_ROOT_PASSWORD]);
    await admin.query(`GRANT ALL ON *.* TO root@'%' WITH GRANT OPTION`);
  } finally {
    await admin.end();
  }
  // In the image, the client finds the server by its socket.
  const client = await locateProgram('mariadb');
  const script = `set -eo pipefail
    mariadb() { "$0" --no-defaults --host=127.0.0.1 --port=${port} "$@"; }
    . "$1"`;
  await runProgram('/bin/bash', ['-c', script, client.path, logins], {
    env: { ...client.env, ...env },
  });
}
