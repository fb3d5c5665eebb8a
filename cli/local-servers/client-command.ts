import { resolve } from 'node:path';
import { shellQuote } from '../../shared/base/index.js';
import { passwordFileIn } from './data-folder.js';
import type { LocalServer } from './launch.js';
import { LOOPBACK } from './ports.js';
import { locateProgram } from './programs/locate.js';
import { withDefaults, type Search } from './programs/search.js';
import { DATABASE_NAME } from './servers/recipe.js';

const CLIENTS = {
  postgres: { name: 'psql', passwordVariable: 'PGPASSWORD', first: [], userFlag: '--username' },
  // The user's own option file may hold the password of another server, which would win.
  mariadb: {
    name: 'mariadb',
    passwordVariable: 'MYSQL_PWD',
    first: ['--no-defaults'],
    userFlag: '--user',
  },
} as const;

/**
 * A shell command that opens a database's own client on it, from any folder. It reads the password
 * from its file, so it is safe to print. NATS comes with no client.
 */
export async function clientCommand(
  { kind, port, dataDir }: LocalServer,
  options: Partial<Search> = {},
): Promise<string | undefined> {
  if (kind === 'nats') return undefined;
  const { name, passwordVariable, first, userFlag } = CLIENTS[kind];
  const search = withDefaults(options);
  const client = await locateProgram(name, search);
  const libraries = client.env.LD_LIBRARY_PATH;
  const needsLibraries = libraries !== undefined && libraries !== search.env.LD_LIBRARY_PATH;
  return [
    ...(needsLibraries ? [`LD_LIBRARY_PATH=${shellQuote(libraries)}`] : []),
    `${passwordVariable}="$(cat ${shellQuote(passwordFileIn(resolve(dataDir)))})"`,
    shellQuote(client.path),
    ...first,
    `--host=${LOOPBACK} --port=${port} ${userFlag}=${DATABASE_NAME} ${DATABASE_NAME}`,
  ].join(' ');
}
