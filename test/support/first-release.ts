import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import type { Site } from './site.js';

const COMMIT = '12d9c12';
const FOLDER = resolve('.controlfeed/releases/0.1.0');
export const FIRST_ENTRY = `${FOLDER}/dist/cli/main.js`;

const run = promisify(execFile);

/** The folder of 0.1.0, built from its own commit with its own dependencies. It needs the git history. */
export async function firstRelease() {
  if (existsSync(FOLDER)) return FOLDER;
  const aside = `${FOLDER}.${process.pid}`;
  await mkdir(aside, { recursive: true });
  try {
    await run('git', ['archive', '--output', `${aside}/source.tar`, COMMIT]);
    await run('tar', ['-xf', 'source.tar'], { cwd: aside });
    await run(process.execPath, ['scripts/set-up.js'], { cwd: aside });
    await rename(aside, FOLDER);
  } finally {
    await rm(aside, { recursive: true, force: true });
  }
  return FOLDER;
}

/** Starts a service of that release. Call `firstRelease` before, with time for its build. */
export async function startOld(site: Site, ...which: Parameters<Site['copy']>) {
  const copy = await site.copy(...which);
  copy.entry = FIRST_ENTRY;
  return copy.start();
}
