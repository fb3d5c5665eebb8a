import { spawnSync } from 'node:child_process';
import { stat } from 'node:fs/promises';
import { failure } from '../failure.js';
import { run, type Command, type Program } from './child.js';

/** Unlike `postgres`, it is there whether or not a package was installed. */
const NOBODY = 65534;
const BECOME_UNPRIVILEGED = [`--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups'];
const CHOWN_TIMEOUT_MS = 10 * 60_000;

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
export function unprivileged(program: Program, args: readonly string[]): Command {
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

/** If we are root, gives a folder and all that it holds to the user of `unprivileged`. */
export async function handOver(folder: string): Promise<void> {
  // chown comes to the folder itself last, so its owner says that the work was finished.
  if (!isRoot() || (await stat(folder)).uid === NOBODY) return;
  const chown = { path: 'chown', env: { PATH: `${process.env.PATH ?? ''}:/usr/bin:/bin` } };
  await run(chown, ['-R', `${NOBODY}:${NOBODY}`, '.'], {
    cwd: folder,
    timeoutMs: CHOWN_TIMEOUT_MS,
  });
}
