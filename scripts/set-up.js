// Brings node_modules and dist up to date. It runs before anything is installed, so it is plain
// JavaScript and imports only what comes with Node.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { COMMAND, finishBuild, isBuilt, sourceDigest } from './build-state.js';
import { installedSoFar, isInstalled } from './install-state.js';

const OLDEST_NODE = '20.19';
const NEED_A_BUILD = ['pack', 'publish', 'exec'];

/**
 * @param {string} reason
 * @param {string[]} args
 * @returns {void}
 */
function npm(reason, args) {
  const command = `npm ${args.join(' ')}`;
  console.error(`${reason}: running ${command}`);
  const { status, signal, error } = spawnSync('npm', args, { stdio: ['ignore', 2, 2] });
  if (status === 0) return;
  console.error(`${command} failed (${error?.message ?? signal ?? `exit code ${status}`}).`);
  process.exit(1);
}

/**
 * @param {string} reason
 * @returns {void}
 */
function install(reason) {
  // NODE_ENV=production would leave out the compiler, and an outer npm hands down its own flags.
  npm(reason, ['ci', '--include=dev', '--no-dry-run', '--no-global']);
}

/** @returns {void} */
function build() {
  // Taken first, so that an edit made during the build causes another.
  const sources = sourceDigest();
  if (isBuilt(sources)) return;
  npm('dist does not match the sources', ['run', 'build']);
  finishBuild(sources);
}

/**
 * npm runs `prepare` in the middle of an install, before it packs, and for each `npx controlfeed` in
 * a checkout.
 * @param {string | undefined} command
 * @returns {void}
 */
function prepare(command) {
  const installed = installedSoFar();
  // A halt must not wait for the compiler, or fail because a source file is half edited.
  if (command === 'exec' && installed !== 'nothing' && existsSync(COMMAND)) return;
  if (installed === 'production' && !NEED_A_BUILD.includes(command)) {
    console.error('dist is left as it is, since this install has no compiler.');
    return;
  }
  if (installed !== 'compiler') install('The compiler is not installed');
  build();
}

if (process.versions.node.localeCompare(OLDEST_NODE, 'en', { numeric: true }) < 0) {
  console.error(`controlfeed needs Node ${OLDEST_NODE} or later, and this is ${process.version}.`);
  process.exit(1);
}

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

if (process.argv.includes('--prepare')) {
  prepare(process.env.npm_command);
} else {
  if (!isInstalled()) install('node_modules does not match the lock file');
  build();
}
