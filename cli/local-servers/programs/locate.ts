import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { messageOf, shellQuote } from '../../../shared/base/index.js';
import { failure } from '../failure.js';
import { run, type Program } from '../process/child.js';
import { isRoot } from '../process/unprivileged.js';
import { cachedRoot, unpack, withLibraries } from './cache.js';
import {
  namesOf,
  SUITE_OF,
  SUITES,
  type ProgramName,
  type Suite,
  type SuiteName,
} from './catalogue.js';
import { executablesIn, expandFolders, pathFolders } from './folders.js';
import { withDefaults, type Search } from './search.js';

const VERSION_TIMEOUT_MS = 30_000;

export interface LocatedProgram extends Program {
  /** What it printed for `--version`, which also proved that it runs. */
  readonly version: string;
}

/** Finds a program on this machine, or else unpacks the platform's packages into the cache. */
export async function locateProgram(
  name: ProgramName,
  options: Partial<Search> = {},
): Promise<LocatedProgram> {
  const search = withDefaults(options);
  const suite = SUITES[SUITE_OF[name]];
  if (name === suite.server) {
    return (await installedServer(suite, search)) ?? (await fromCache(name, search));
  }
  // The server's own companion is best: pg_dump, for one, refuses a server newer than itself.
  const server = await locateProgram(suite.server, search);
  const folder = dirname(server.path);
  const beside = executablesIn([folder, join(folder, '../bin')], namesOf(name));
  return (
    (await firstWorking(beside, { ...search, env: server.env })) ??
    (await firstWorking(executablesIn(usualFolders(suite, search), namesOf(name)), search)) ??
    (await fromCache(name, search))
  );
}

/** Whether the server is on this machine, leaving the cache aside. */
export async function isInstalled(suite: SuiteName): Promise<boolean> {
  return (await installedServer(SUITES[suite], withDefaults({}))) !== undefined;
}

async function installedServer(suite: Suite, search: Search): Promise<LocatedProgram | undefined> {
  const configured = search.env[suite.setting] ?? '';
  if (configured === '') {
    // MySQL stands in for MariaDB only on request, since neither can open the other's data.
    const paths = executablesIn(usualFolders(suite, search), [suite.server]);
    return firstWorking(paths.filter(hasItsCompanions), search);
  }

  const names = namesOf(suite.server);
  const [path] = executablesIn([resolve(configured)], names);
  if (path === undefined) {
    throw failure(`${suite.setting} must name a folder with ${names.join(' or ')}: ${configured}`);
  }
  const server = await tryProgram(path, search);
  if (!hasMajor(server, search.major)) {
    throw failure(`${suite.setting} names a folder with ${server.version}.`);
  }
  return server;
}

/** A wrapper script called `postgres` does not lead to the `initdb` that matches it. */
function hasItsCompanions(server: string): boolean {
  return !server.endsWith('/postgres') || existsSync(join(dirname(server), 'initdb'));
}

async function fromCache(name: ProgramName, search: Search): Promise<LocatedProgram> {
  const suiteName = SUITE_OF[name];
  const suite = SUITES[suiteName];
  const faults = new Set<string>();
  const inTree = (root: string): Promise<LocatedProgram | undefined> => {
    const folders = suite.folders.flatMap((pattern) => expandFolders(pattern, root));
    const env = withLibraries(root, search.env);
    const report = (fault: string): void => void faults.add(fault);
    return firstWorking(executablesIn(folders, [name]), { ...search, env, report });
  };

  // The platform's default version is often the very one that is asked for.
  const usual = await inTree(cachedRoot(suiteName, { ...search, major: undefined }));
  if (usual !== undefined) return usual;

  const root = cachedRoot(suiteName, search);
  if (!existsSync(root)) {
    const hasApt = executablesIn(pathFolders(search.env), ['apt-get']).length > 0;
    const advice = howToInstall(suite, search, hasApt);
    if (!hasApt) throw failure(`${name} was not found. ${advice}`);
    search.report(`${name} is not installed. Unpacking ${suite.title} into ${root}`);
    await unpack(suiteName, root, search).catch((error: unknown) => {
      search.signal?.throwIfAborted();
      throw failure(`Cannot unpack ${suite.title}: ${messageOf(error)}\n${advice}`, error);
    });
  }
  const unpacked = await inTree(root);
  if (unpacked !== undefined) return unpacked;
  const advice = `To have it unpacked again, run: rm -r ${shellQuote(root)}`;
  throw failure([...faults, `The cached ${name} does not run. ${advice}`].join('\n'));
}

function howToInstall(suite: Suite, { major }: Search, hasApt: boolean): string {
  const versioned = (name: string, joint: string): string =>
    major === undefined ? name : `${name}${joint}${major}`;
  const command = hasApt
    ? `${isRoot() ? '' : 'sudo '}apt-get install ${versioned(suite.installPackage, '-')}`
    : `brew install ${versioned(suite.homebrewFormula, '@')}`;
  return `Set ${suite.setting} to a folder with ${suite.server}, or run: ${command}`;
}

function usualFolders(suite: Suite, { env }: Search): string[] {
  return [...pathFolders(env), ...suite.folders.flatMap((pattern) => expandFolders(pattern))];
}

async function firstWorking(
  paths: readonly string[],
  search: Search,
): Promise<LocatedProgram | undefined> {
  for (const path of paths) {
    try {
      const program = await tryProgram(path, search);
      if (hasMajor(program, search.major)) return program;
    } catch (error) {
      search.signal?.throwIfAborted();
      search.report(`Passing over ${path}: ${messageOf(error)}`);
    }
  }
  return undefined;
}

async function tryProgram(path: string, { env, signal }: Search): Promise<LocatedProgram> {
  const output = await run({ path, env }, ['--version'], { timeoutMs: VERSION_TIMEOUT_MS, signal });
  return { path, env, version: output.split('\n', 1).join().replace(path, '').trim() };
}

function hasMajor({ version }: LocatedProgram, major: string | undefined): boolean {
  return major === undefined || /\d+/.exec(version)?.[0] === major;
}
