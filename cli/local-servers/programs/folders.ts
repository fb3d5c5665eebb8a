import { realpathSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { globSync } from 'glob';
import { sync as isExecutable } from 'isexe';

export function pathFolders(env: NodeJS.ProcessEnv): string[] {
  return (env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
}

/** The folders under `root` that a pattern matches, newest version first. */
export function expandFolders(pattern: string, root = '/'): string[] {
  return globSync(pattern, { root }).sort((a, b) => b.localeCompare(a, 'en', { numeric: true }));
}

/** Links are followed, since a server's companions and data files lie beside its real path. */
export function executablesIn(folders: readonly string[], names: readonly string[]): string[] {
  const paths = folders
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .filter((path) => isExecutable(path, { ignoreErrors: true }));
  return [...new Set(paths.map((path) => realpathSync(path)))];
}
