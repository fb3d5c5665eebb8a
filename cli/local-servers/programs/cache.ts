import { existsSync, readFileSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { glob } from 'glob';
import { isSystemError } from '../failure.js';
import { extractPackages } from './apt.js';
import { SUITES, type SuiteName } from './catalogue.js';
import { expandFolders } from './folders.js';
import type { Search } from './search.js';

const STAGING_PREFIX = '.unpacking-';
const ABANDONED_AFTER_MS = 60 * 60_000;

/** Where a suite is, or would be, unpacked. Its tree is laid out as the machine's own would be. */
export function cachedRoot(suite: SuiteName, { env, major }: Search): string {
  const cache =
    nonEmpty(env.CONTROLFEED_CACHE_DIR) ??
    join(nonEmpty(env.XDG_CACHE_HOME) ?? join(homedir(), '.cache'), 'controlfeed');
  return resolve(cache, platformName(), major === undefined ? suite : `${suite}-${major}`);
}

/** The environment in which programs under `root` find the libraries unpacked with them. */
export function withLibraries(root: string, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const folders = expandFolders('{/usr,}/lib/*-linux-*', root);
  const path = [...folders, env.LD_LIBRARY_PATH].filter(nonEmpty).join(delimiter);
  return path === '' ? env : { ...env, LD_LIBRARY_PATH: path };
}

/**
 * Builds the tree aside and renames it into place, so that it is whole or absent whoever crashes,
 * and of two processes that do this at once, the slower merely wastes its work.
 */
export async function unpack(suite: SuiteName, root: string, search: Search): Promise<void> {
  await mkdir(dirname(root), { recursive: true });
  await removeAbandoned(dirname(root));
  const staging = await mkdtemp(join(dirname(root), STAGING_PREFIX));
  try {
    const tree = await extractPackages(SUITES[suite].debianPackages, staging, search);
    await rename(tree, root).catch((error: unknown) => {
      if (!isSystemError(error, 'ENOTEMPTY', 'EEXIST')) throw error;
    });
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}

async function removeAbandoned(cwd: string): Promise<void> {
  for (const staging of await glob(`${STAGING_PREFIX}*`, {
    cwd,
    withFileTypes: true,
    stat: true,
  })) {
    const isAbandoned = Date.now() - (staging.mtimeMs ?? Infinity) > ABANDONED_AFTER_MS;
    if (isAbandoned) await rm(staging.fullpath(), { recursive: true, force: true });
  }
}

/** A home folder can outlive an upgrade, or be shared by machines that differ. */
function platformName(): string {
  const release = existsSync('/etc/os-release') ? readFileSync('/etc/os-release', 'utf8') : '';
  const fields = ['ID', 'VERSION_ID'].map(
    (field) => new RegExp(`^${field}="?([\\w.]+)`, 'm').exec(release)?.[1],
  );
  return [...fields, process.arch].filter(nonEmpty).join('-');
}

function nonEmpty(value: string | undefined): string | undefined {
  return value === '' ? undefined : value;
}
