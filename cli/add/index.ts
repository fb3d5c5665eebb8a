import { z } from 'zod';
import { ControlfeedError, hasCode, quote, shellQuote } from '../../shared/base/index.js';
import { defineSource, type SourceDefinition } from '../../shared/feed/index.js';
import { BUILT_INS_SETTING } from '../../shared/sources/index.js';
import { checkDistinct, SOURCES_SETTING } from '../definitions.js';
import { complain, say } from '../terminal.js';
import { sourceNameFor } from './draft.js';
import { examine } from './examine.js';
import { exportNameOf, moduleText } from './module-text.js';
import { checkOutFile, isTypeScript, stepsBeforeLoading, writeOutFile } from './out-file.js';
import { withSourceDatabase } from './source-database.js';

export interface AddFlags {
  readonly database?: string;
  readonly name?: string;
  readonly out?: string;
  readonly force?: boolean;
  readonly reviewed?: boolean;
}

/** Writes a module that defines a source for an existing table. It changes nothing in the database. */
export async function add(table: string, flags: AddFlags): Promise<void> {
  const {
    name = sourceNameFor(table),
    out = `${name}.mjs`,
    force = false,
    reviewed = false,
  } = flags;
  const outline = outlineOf(name, table);
  checkOutFile(out, force);
  const { draft, blindSpots, warnings } = await withSourceDatabase(
    outline,
    flags.database,
    (database) => examine(database, name, table, !reviewed),
  ).catch((error: unknown) => {
    if (!hasCode(error, 'SCHEMA_INCOMPATIBLE')) throw error;
    throw new ControlfeedError('INVALID_INPUT', error.message, { cause: error });
  });
  await writeOutFile(out, moduleText(draft, isTypeScript(out)), force);

  const { fields, key } = draft;
  const count = fields.length === 1 ? '1 field' : `${fields.length} fields`;
  say(
    `Wrote ${out}, which exports ${exportNameOf(name)}: ${count}, keyed by ${key.join(' and ')}.`,
  );
  say('Nothing in the database has changed. Starting the source adds its tables and triggers.');
  for (const warning of warnings) complain(warning);
  say('');
  say(
    'These fire no trigger. `controlfeed reconcile` finds what they change, and `resync` publishes it:',
  );
  for (const spot of blindSpots) say(`  - ${spot}`);

  const settings = `${SOURCES_SETTING}=${shellQuote(out)} ${BUILT_INS_SETTING}=none`;
  say('');
  for (const step of stepsBeforeLoading(out)) say(step);
  say('Next, with the same URL in DATABASE_URL:');
  if (reviewed) {
    const url = `${outline.settings.databaseUrl}="$DATABASE_URL"`;
    say(`  ${settings} ${url} npx controlfeed migrate --print > ${name}.sql`);
    say('and once that has been run:');
  }
  say(
    `  ${settings}${reviewed ? ' MIGRATE_ON_START=false' : ''} npx controlfeed up --database "$DATABASE_URL"`,
  );
}

/** Checks the two names before anything is asked of the database. */
function outlineOf(name: string, table: string): SourceDefinition {
  const refuse = (message: string): Error => new ControlfeedError('INVALID_INPUT', message);
  // Any other refusal would repeat it, password and all.
  if (table.includes('://'))
    throw refuse("give the table's name first, and the URL after --database");
  if (name === '')
    throw refuse(`no source's name can be made from ${quote(table)}; choose one with --name`);
  const define = (tableName: string): SourceDefinition =>
    defineSource({
      name,
      schema: z.object({ id: z.int() }),
      key: ['id'],
      table: { name: tableName },
    });
  try {
    checkDistinct([], [define('any')]);
  } catch (error) {
    if (!hasCode(error, 'INVALID_SETTING')) throw error;
    const why = error.message.replace(/^.*?: /, '');
    throw refuse(`${why}; choose another name with --name`);
  }
  return define(table);
}
