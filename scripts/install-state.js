import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/**
 * @typedef {object} LockedPackage
 * @property {string} [version]
 * @property {string} [integrity]
 * @property {boolean} [optional]
 * @property {string[]} [os]
 * @property {string[]} [cpu]
 */

/** npm writes this last, so it lists what a finished install put there, whoever ran it. */
const INSTALL_RECORD = 'node_modules/.package-lock.json';

/**
 * Whether node_modules holds what the lock file asks for, built for this machine.
 * @returns {boolean}
 */
export function isInstalled() {
  if (!existsSync(INSTALL_RECORD) || !existsSync('node_modules/.bin')) return false;
  const wanted = packagesIn('package-lock.json');
  const installed = packagesIn(INSTALL_RECORD);
  return (
    [...wanted].every(([path, { optional }]) => optional || installed.has(path)) &&
    [...installed].every(([path, found]) => matches(path, found, wanted.get(path)))
  );
}

/**
 * How far an install went, judged without npm's record, which an install that is under way lacks.
 * @returns {'nothing' | 'production' | 'compiler'}
 */
export function installedSoFar() {
  const has = (/** @type {string} */ name) => existsSync(`node_modules/${name}/package.json`);
  const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  if (!Object.keys(dependencies).every(has)) return 'nothing';
  return has('typescript') ? 'compiler' : 'production';
}

/**
 * @param {string} path
 * @param {LockedPackage} found
 * @param {LockedPackage | undefined} wanted
 * @returns {boolean}
 */
function matches(path, found, wanted) {
  return (
    wanted !== undefined &&
    found.version === wanted.version &&
    found.integrity === wanted.integrity &&
    allows(wanted.os, process.platform) &&
    allows(wanted.cpu, process.arch) &&
    existsSync(join(path, 'package.json'))
  );
}

/**
 * @param {string[] | undefined} list Names to allow, or names after a `!` to refuse.
 * @param {string} name
 * @returns {boolean}
 */
function allows(list = [], name) {
  if (list.includes(`!${name}`)) return false;
  return list.includes(name) || list.includes('any') || list.every((item) => item.startsWith('!'));
}

/**
 * @param {string} lockFile
 * @returns {Map<string, LockedPackage>} By folder, without the project itself.
 */
function packagesIn(lockFile) {
  try {
    const { packages } = JSON.parse(readFileSync(lockFile, 'utf8'));
    return new Map(Object.entries(packages).filter(([path]) => path !== ''));
  } catch {
    // It then matches nothing, and `npm ci` mends it or says what is wrong.
    return new Map();
  }
}
