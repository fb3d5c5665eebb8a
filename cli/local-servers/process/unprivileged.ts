import { spawnSync } from 'node:child_process';
import { chown, lchown, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { failure } from '../failure.js';
import { Child, type ChildOptions, type Program } from './child.js';

/** `nobody`. Unlike `postgres`, it is there whether or not a package was installed. */
const UNPRIVILEGED_ID = 65534;

const BECOME_UNPRIVILEGED = [
  `--reuid=${UNPRIVILEGED_ID}`,
  `--regid=${UNPRIVILEGED_ID}`,
  '--clear-groups',
];

/**
 * Root's files are often under a folder that only root may enter, and whose permissions are not
 * ours to change. One capability lets the program through. The first is enough; Docker grants only
 * the second; some sandboxes grant neither.
 */
const WAYS_THROUGH = [keeping('dac_read_search'), keeping('dac_override'), []];

function keeping(capability: string): string[] {
  // Without the secure bit, access(2) ignores capabilities, and PostgreSQL cannot find itself.
  return [
    '--securebits=+no_setuid_fixup',
    `--inh-caps=+${capability}`,
    `--ambient-caps=+${capability}`,
  ];
}

let workingSetprivArgs: string[] | undefined;

export function isRoot(): boolean {
  return process.geteuid?.() === 0;
}

/** The same command, changed if we are root so that it runs as another user under the same pid. */
export function unprivileged(
  program: Program,
  args: readonly string[],
): [program: Program, args: readonly string[]] {
  if (!isRoot()) return [program, args];
  const env = { ...program.env, PATH: `${program.env.PATH ?? ''}:/usr/bin:/bin` };
  workingSetprivArgs ??= WAYS_THROUGH.map((way) => [...BECOME_UNPRIVILEGED, ...way]).find(
    (candidate) => spawnSync('setpriv', [...candidate, 'true'], { env }).status === 0,
  );
  if (workingSetprivArgs === undefined) {
    throw failure(
      `${program.path} refuses to run as root, and setpriv (from util-linux) is missing or ` +
        'cannot change user here. Run the same command as an ordinary user.',
    );
  }
  return [{ path: 'setpriv', env }, [...workingSetprivArgs, program.path, ...args]];
}

/** Starts a program that refuses root. Give it the folders that it writes to with `handOver`. */
export async function spawnUnprivileged(
  program: Program,
  args: readonly string[],
  options?: ChildOptions,
): Promise<Child> {
  return Child.start(...unprivileged(program, args), options);
}

/** If we are root, gives a folder and all that it holds to the user of `spawnUnprivileged`. */
export async function handOver(folder: string): Promise<void> {
  if (!isRoot() || (await stat(folder)).uid === UNPRIVILEGED_ID) return;
  for (const entry of await readdir(folder, { recursive: true })) {
    await lchown(join(folder, entry), UNPRIVILEGED_ID, UNPRIVILEGED_ID);
  }
  // Last, since the folder's owner is what says that the work was finished.
  await chown(folder, UNPRIVILEGED_ID, UNPRIVILEGED_ID);
}
