import { existsSync, readdirSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';

const TOOLS = resolve(process.env.CONTROLFEED_TOOLS_DIR ?? '.controlfeed/tools');

/** An outside program, from `scripts/install-tools.sh` or else the PATH. */
export function toolPath(name: string): string {
  const environments = existsSync(TOOLS) ? readdirSync(TOOLS) : [];
  const found = [
    ...environments.map((environment) => join(TOOLS, environment, 'bin')),
    ...(process.env.PATH ?? '').split(delimiter),
  ]
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
  if (found === undefined) throw new Error(`${name} is missing: run scripts/install-tools.sh`);
  return found;
}
