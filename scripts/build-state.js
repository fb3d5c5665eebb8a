import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join, relative } from 'node:path';

const SOURCE_FOLDERS = ['cli', 'services', 'shared'];
const BUILD_SETTINGS = [
  'package.json',
  'package-lock.json',
  'tsconfig.json',
  'tsconfig.build.json',
  'scripts/build-page.js',
];
export const COMMAND = 'dist/cli/main.js';

/** Outside dist, which is published. */
const BUILD_RECORD = 'node_modules/.cache/controlfeed/build';

/**
 * Contents are compared, because a checkout changes times and a restored cache keeps old ones.
 * @returns {string}
 */
export function sourceDigest() {
  const sources = SOURCE_FOLDERS.flatMap(filesIn).filter((file) => !file.endsWith('.test.ts'));
  return digestOf([...BUILD_SETTINGS, ...sources]);
}

/**
 * Whether dist is, to the byte, what was last built from these sources.
 * @param {string} sources
 * @returns {boolean}
 */
export function isBuilt(sources) {
  return fs.existsSync(BUILD_RECORD) && fs.readFileSync(BUILD_RECORD, 'utf8') === recordOf(sources);
}

/**
 * Does what the compiler does not. dist is pruned, not emptied, since it may be running.
 * @param {string} sources
 * @returns {void}
 */
export function finishBuild(sources) {
  for (const output of filesIn('dist')) {
    const source = relative('dist', output);
    const stem = source.replace(/\.(js|d\.ts)(\.map)?$/, '');
    const candidates = [source, `${stem}.ts`, `${stem}.tsx`];
    if (!candidates.some((file) => fs.existsSync(file))) fs.rmSync(output);
  }
  if (fs.existsSync(COMMAND)) fs.chmodSync(COMMAND, 0o755);
  fs.mkdirSync(dirname(BUILD_RECORD), { recursive: true });
  fs.writeFileSync(BUILD_RECORD, recordOf(sources));
}

/**
 * @param {string} sources
 * @returns {string}
 */
function recordOf(sources) {
  const commandMode = fs.statSync(COMMAND, { throwIfNoEntry: false })?.mode;
  return `${sources} ${digestOf(filesIn('dist'))} ${commandMode}\n`;
}

/**
 * @param {string[]} files
 * @returns {string}
 */
function digestOf(files) {
  const hash = createHash('sha256');
  for (const file of files.toSorted()) {
    const contents = fs.readFileSync(file);
    hash.update(`${file}\0${contents.length}\0`).update(contents);
  }
  return hash.digest('hex');
}

/**
 * @param {string} folder
 * @returns {string[]}
 */
function filesIn(folder) {
  if (!fs.existsSync(folder)) return [];
  return fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
}
