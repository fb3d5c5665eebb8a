import { Settings } from '../shared/runtime/settings.js';
import { grantReader, migrateSource, openDatabase } from '../shared/sql/index.js';
import { loadDefinitions, withDatabase } from './definitions.js';
import { say } from './terminal.js';

/** Migrates each source whose database is named in the settings. */
export async function migrate({ grantReader: role }: { grantReader?: string }): Promise<void> {
  const settings = new Settings(process.env);
  const definitions = await loadDefinitions(settings);
  const located = withDatabase(definitions, settings);

  for (const definition of definitions) {
    const { name, settings: names } = definition;
    if (!located.includes(definition)) {
      say(`${name}: left alone, since ${names.databaseUrl} is not set`);
      continue;
    }
    const database = openDatabase(settings, names.databaseUrl);
    try {
      const steps = await migrateSource(database, definition);
      say(`${name}: ${steps === 0 ? 'up to date' : `applied ${steps} migrations`}`);
      if (role === undefined) continue;
      await grantReader(database, definition, role);
      say(`${name}: ${role} may read it`);
    } finally {
      await database.close();
    }
  }
}
