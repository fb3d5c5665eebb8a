// Brings node_modules and dist up to date. It runs before anything is installed, so it is plain
// JavaScript and imports only what comes with Node.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { finishBuild, isBuilt, sourceDigest } from './build-state.js';
import { isInstalled } from './install-state.js';

const OLDEST_NODE = '20.19';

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

if (process.versions.node.localeCompare(OLDEST_NODE, 'en', { numeric: true }) < 0) {
  console.error(`controlfeed needs Node ${OLDEST_NODE} or later, and this is ${process.version}.`);
  process.exit(1);
}

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

// npm runs this as `prepare` too, in the middle of an install of its own.
if (!process.argv.includes('--no-install') && !isInstalled()) {
  // Without the flag, NODE_ENV=production would leave out the compiler.
  npm('node_modules does not match the lock file', ['ci', '--include=dev']);
}

// Taken first, so that an edit made during the build causes another.
const sources = sourceDigest();
if (!isBuilt(sources)) {
  npm('dist does not match the sources', ['run', 'build']);
  finishBuild(sources);
}
