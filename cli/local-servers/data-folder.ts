import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { glob } from 'glob';
import { failure } from './failure.js';
import type { Search } from './programs/search.js';
import type { Recipe, Site } from './servers/recipe.js';

const STAGING_PREFIX = 'store.partial-';
const PASSWORD_BYTES = 16;

/**
 * Makes a claimed folder ready for its server. The store is built aside and renamed into place, so
 * a crash half way leaves nothing that could be taken for data.
 */
export async function prepareDataFolder(
  dataDir: string,
  recipe: Recipe,
  search: Search,
): Promise<Site> {
  const storeDir = join(dataDir, 'store');
  const server = await recipe.locate(storeDir, search);
  if (recipe.initialise === undefined) return { server, storeDir, search, password: '' };

  const passwordFile = passwordFileIn(dataDir);
  for (const staging of await glob(`${STAGING_PREFIX}*`, { cwd: dataDir, absolute: true })) {
    // What is still being written may resist, and the next start will have it.
    await rm(staging, { recursive: true, force: true }).catch(() => undefined);
  }
  if (existsSync(storeDir)) {
    return { server, storeDir, search, password: await readPassword(passwordFile) };
  }

  search.report(`Creating a database in ${dataDir}`);
  const password = randomBytes(PASSWORD_BYTES).toString('hex');
  await rm(passwordFile, { force: true });
  await writeFile(passwordFile, `${password}\n`, { mode: 0o600, flush: true });
  // A new name each time: a crashed attempt's programs may still be writing to the old one.
  const staging = await mkdtemp(join(dataDir, STAGING_PREFIX));
  await recipe.initialise({ server, storeDir: staging, search, password });
  await rename(staging, storeDir);
  return { server, storeDir, search, password };
}

export function passwordFileIn(dataDir: string): string {
  return join(dataDir, 'password');
}

async function readPassword(file: string): Promise<string> {
  if (!existsSync(file)) {
    throw failure(`${file} is missing. Put it back, or delete its folder to start afresh.`);
  }
  return (await readFile(file, 'utf8')).trim();
}
