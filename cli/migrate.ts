import { ControlfeedError } from '../shared/feed/index.js';
import { optionalText, Settings } from '../shared/runtime/settings.js';
import { migrateSource, openDatabase } from '../shared/sql/index.js';
import { DEFINITIONS } from './definitions.js';
import { say } from './terminal.js';

/** Migrates each source whose database is named in the settings. */
export async function migrate(): Promise<void> {
  const settings = new Settings(process.env);
  const located = DEFINITIONS.filter(
    (definition) => settings.secret(definition.settings.databaseUrl, optionalText) !== undefined,
  );
  if (located.length === 0) {
    const names = DEFINITIONS.map((definition) => definition.settings.databaseUrl).join(', ');
    throw new ControlfeedError('INVALID_SETTING', `set at least one of ${names}`);
  }

  for (const definition of DEFINITIONS) {
    const { name, settings: names } = definition;
    if (!located.includes(definition)) {
      say(`${name}: left alone, since ${names.databaseUrl} is not set`);
      continue;
    }
    const database = openDatabase(settings, names.databaseUrl);
    try {
      const steps = await migrateSource(database, definition);
      say(`${name}: ${steps === 0 ? 'up to date' : `applied ${steps} migrations`}`);
    } finally {
      await database.close();
    }
  }
}
