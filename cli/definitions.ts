import { ControlfeedError, quote, type SourceDefinition } from '../shared/feed/index.js';
import { optionalText, type Settings } from '../shared/runtime/settings.js';
import { account, risk, security } from '../shared/sources/index.js';

/** The sources that the commands and services work on. */
export const DEFINITIONS: readonly SourceDefinition[] = [account, security, risk];

export function definitionNamed(name: string): SourceDefinition {
  const definition = DEFINITIONS.find((candidate) => candidate.name === name);
  if (definition !== undefined) return definition;
  const names = DEFINITIONS.map((candidate) => candidate.name).join(', ');
  throw new ControlfeedError(
    'INVALID_INPUT',
    `there is no source ${quote(name)}; there are ${names}`,
  );
}

/** The sources whose database the settings name. There must be one. */
export function definitionsWithDatabase(settings: Settings): SourceDefinition[] {
  const located = DEFINITIONS.filter(
    (definition) => settings.secret(definition.settings.databaseUrl, optionalText) !== undefined,
  );
  if (located.length > 0) return located;
  const names = DEFINITIONS.map((definition) => definition.settings.databaseUrl).join(', ');
  throw new ControlfeedError('INVALID_SETTING', `set at least one of ${names}`);
}
