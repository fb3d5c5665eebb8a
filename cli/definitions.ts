import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ControlfeedError, messageOf, quote } from '../shared/base/index.js';
import { isSourceDefinition, type SourceDefinition } from '../shared/feed/index.js';
import { invalidSetting, optionalText, type Settings } from '../shared/runtime/settings.js';
import { account, risk, security } from '../shared/sources/index.js';

export const SOURCES_SETTING = 'CONTROLFEED_SOURCES';

/** The built-in sources. */
export const DEFINITIONS: readonly SourceDefinition[] = [account, security, risk];

/** What no two sources may share, and what the other services have taken of it. */
const ASPECTS: Readonly<
  Record<string, { taken: string[]; of(definition: SourceDefinition): string }>
> = {
  name: { taken: ['refdata', 'subscriber', 'console', 'reconciler'], of: ({ name }) => name },
  'table prefix': { taken: [], of: ({ tablePrefix }) => tablePrefix },
  'URL setting': {
    taken: ['LAKE_URL', 'LAKE_WRITER_URL', 'CONSOLE_URL'],
    of: ({ settings }) => settings.serviceUrl,
  },
};

/** The built-in sources, and then those that the user's module exports, alone or in arrays. */
export async function loadDefinitions(settings: Settings): Promise<readonly SourceDefinition[]> {
  const path = settings.get(SOURCES_SETTING, optionalText);
  if (path === undefined) return DEFINITIONS;

  const loaded: unknown = await import(pathToFileURL(resolve(path)).href).catch(
    (error: unknown) => {
      const advice = /\.[cm]?ts$/.test(path)
        ? '; compile it, or use a Node that runs TypeScript'
        : '';
      throw invalidSetting(SOURCES_SETTING, `cannot load ${path}: ${messageOf(error)}${advice}`);
    },
  );
  const own = exportsOf(loaded).filter(
    (definition) => !DEFINITIONS.some((builtIn) => builtIn === definition),
  );
  if (own.length === 0) {
    throw invalidSetting(SOURCES_SETTING, `${path} exports nothing that defineSource made`);
  }
  const all = [...DEFINITIONS, ...new Set(own)];
  checkDistinct(all);
  return all;
}

/** A CommonJS module has its exports inside its default one. */
function exportsOf(value: unknown, depth = 0): SourceDefinition[] {
  if (isSourceDefinition(value)) return [value];
  if (typeof value !== 'object' || value === null || depth > 2) return [];
  return Object.values(value).flatMap((member) => exportsOf(member, depth + 1));
}

function checkDistinct(definitions: readonly SourceDefinition[]): void {
  for (const [aspect, rule] of Object.entries(ASPECTS)) {
    const values = [...rule.taken, ...definitions.map((definition) => rule.of(definition))];
    const repeated = values.find((value, at) => values.indexOf(value) !== at);
    if (repeated !== undefined) {
      throw invalidSetting(SOURCES_SETTING, `the ${aspect} ${quote(repeated)} is taken`);
    }
  }
}

export function definitionNamed(
  definitions: readonly SourceDefinition[],
  name: string,
): SourceDefinition {
  const definition = definitions.find((candidate) => candidate.name === name);
  if (definition !== undefined) return definition;
  const names = definitions.map((candidate) => candidate.name).join(', ');
  throw new ControlfeedError(
    'INVALID_INPUT',
    `there is no source ${quote(name)}; there are ${names}`,
  );
}

/** The sources whose database the settings name. There must be one. */
export function withDatabase(
  definitions: readonly SourceDefinition[],
  settings: Settings,
): SourceDefinition[] {
  const located = definitions.filter(
    (definition) => settings.secret(definition.settings.databaseUrl, optionalText) !== undefined,
  );
  if (located.length > 0) return located;
  const names = definitions.map((definition) => definition.settings.databaseUrl).join(', ');
  throw new ControlfeedError('INVALID_SETTING', `set at least one of ${names}`);
}
