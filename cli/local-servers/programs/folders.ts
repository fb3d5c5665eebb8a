import { accessSync, constants, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';

export function pathFolders(env: NodeJS.ProcessEnv): string[] {
  return (env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
}

/** The folders under `root` that a pattern with at most one `*` matches, newest version first. */
export function expandFolders(pattern: string, root = '/'): string[] {
  const [before = '', after] = pattern.split('*');
  if (after === undefined) return [join(root, pattern)];
  const parent = join(root, dirname(`${before}*`));
  const prefix = basename(`${before}*`).slice(0, -1);
  return namesIn(parent)
    .filter((name) => name.startsWith(prefix))
    .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
    .map((name) => join(parent, name, after));
}

/** Links are followed, since a server's companions and data files lie beside its real path. */
export function executablesIn(folders: readonly string[], names: readonly string[]): string[] {
  const paths = folders.flatMap((folder) => names.map((name) => join(folder, name)));
  return [...new Set(paths.filter(isExecutable).map((path) => realpathSync(path)))];
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
