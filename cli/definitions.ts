import { ControlfeedError, quote, type SourceDefinition } from '../shared/feed/index.js';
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
