/** What a second terminal needs, in a file that `env $(cat …)` and `node --env-file` both read. */
import { appendFile, readFile, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { SourceDefinition } from '../../shared/feed/index.js';
import { Settings, type Environment } from '../../shared/runtime/settings.js';
import { readSourceModules, SOURCES_SETTING } from '../definitions.js';

/** Of the user's own settings, those by which a command finds this system and judges it. */
const CARRIED =
  /^(CONTROLFEED_(BUILT_INS|NAMESPACE|TOKEN(_FILE)?)|NATS_\w+|MAX_STALENESS_MS|LAKE_COMMIT_INTERVAL_MS|AWS_(ENDPOINT_URL(_S3)?|(DEFAULT_)?REGION)|PG(HOST|PORT|DATABASE|USER|PASSWORD|SSLMODE|SSLROOTCERT))$/;

/** Whatever `up` keeps in the folder. The folder itself may be one that the user keeps more in. */
const IGNORED = [
  'env',
  'run.json',
  '*.pid',
  'claims/',
  'logs/',
  'lake/',
  'nats/',
  'postgres/',
  'mariadb/',
];

/** Call it before the folder holds a secret. */
export async function keepOutOfGit(dataDir: string): Promise<void> {
  const path = join(dataDir, '.gitignore');
  const text = await readFile(path, 'utf8').catch(() => undefined);
  const missing = [...(text === undefined ? ['.gitignore'] : []), ...IGNORED]
    .map((name) => `/${name}`)
    .filter((line) => !text?.split(/\r?\n/).includes(line));
  if (missing.length === 0) return;
  const start = text === undefined || text.endsWith('\n') ? '' : '\n';
  await appendFile(path, `${start}${missing.join('\n')}\n`);
}

/** Returns the names of the settings that it had to leave out, since a shell would split their values. */
export async function writeEnvFile(
  path: string,
  definitions: readonly SourceDefinition[],
  given: Environment,
  wiring: Readonly<Record<string, string>>,
): Promise<string[]> {
  const databases = definitions.flatMap(({ settings: { databaseUrl } }) => [
    databaseUrl,
    `${databaseUrl}_FILE`,
  ]);
  const values = new Map<string, string>();
  for (const [name, untrimmed] of Object.entries({ ...given, ...wiring })) {
    const value = untrimmed?.trim() ?? '';
    if (value === '') continue;
    if (name === SOURCES_SETTING) {
      values.set(name, readSourceModules(new Settings(given)).map(pathAsWord).join());
    } else if (name in wiring || databases.includes(name) || CARRIED.test(name)) {
      values.set(name, asWord(name, value));
    }
  }

  const unfit = [...values].filter(([, value]) => /\s/.test(value)).map(([name]) => name);
  const lines = [...values].flatMap(([name, value]) =>
    unfit.includes(name) ? [] : [`${name}=${value}\n`],
  );
  // A file that is there would keep its mode.
  await rm(path, { force: true });
  await writeFile(path, lines.join(''), { mode: 0o600, flag: 'wx' });
  return unfit;
}

/** The same setting, as it holds in any folder and, where it can be, with no space in it. */
function asWord(name: string, value: string): string {
  if (name.endsWith('_FILE')) return resolve(value);
  if (name === 'NATS_ADDRESS') return value.split(/\s*[,\r\n]\s*/).join();
  if (name === 'CONTROLFEED_BUILT_INS') return value.split(/[\s,]+/).join();
  if (/^(?!s3:)[a-z]+:\/\//.test(value)) return value.replaceAll(' ', '%20');
  const isFolder = name === 'LAKE_URL' && value !== 'none' && !value.startsWith('s3://');
  return isFolder ? pathAsWord(value) : value;
}

function pathAsWord(path: string): string {
  const whole = resolve(path);
  return /[\s,#*?[]/.test(whole) ? pathToFileURL(whole).href.replaceAll(',', '%2C') : whole;
}
