import { ControlfeedError, quote } from '../base/index.js';
import { splitTableName, type SourceDefinition } from '../feed/index.js';
import { sql, type Database, type Session } from '../sql/index.js';
import { integer, optionalText, text } from '../sql/row.js';
import {
  contestedTables,
  ownerOf,
  TAKEOVER_COMMAND,
  takeoverProgress,
} from '../traderx/contested-tables.js';
import { isMigrated, migrate, type Track } from './migrate.js';
import * as mysql from './mysql.js';
import * as postgres from './postgres.js';

function tracksOf({ tablePrefix: prefix, table }: SourceDefinition): Track[] {
  const engine = [
    { postgres: postgres.createSourceTables(prefix), mysql: mysql.createSourceTables(prefix) },
    // Older code would take a repair in the outbox for a bad row, and withhold its key.
    {
      postgres: postgres.addReconciliation(prefix),
      mysql: mysql.addReconciliation(prefix),
      oldestCode: 2,
    },
    { postgres: postgres.addMapping(prefix), mysql: mysql.addMapping(prefix) },
    { postgres: postgres.addHeadColumns(prefix), mysql: mysql.addHeadColumns(prefix) },
  ];
  return [
    { name: 'table', migrations: table.migrations },
    { name: 'engine', migrations: engine },
  ];
}

function ledgerOf(definition: SourceDefinition): string {
  return `${definition.tablePrefix}_control_migration`;
}

/** Throws `SCHEMA_INCOMPATIBLE` where waiting for an ordinary migration would not help. */
export async function isSourceMigrated(
  database: Database,
  definition: SourceDefinition,
): Promise<boolean> {
  await assertTablesAreOurs(database, definition);
  return isMigrated(database, ledgerOf(definition), tracksOf(definition));
}

/** Brings a source's tables up to date, and returns how many steps that took. */
export async function migrateSource(
  database: Database,
  definition: SourceDefinition,
  signal?: AbortSignal,
): Promise<number> {
  await assertTablesAreOurs(database, definition);
  await assertFitStorage(database, definition);
  return migrateTables(database, definition, signal);
}

/** The same with no checks, for a takeover, which makes its own. */
export function migrateTables(
  database: Database,
  definition: SourceDefinition,
  signal?: AbortSignal,
): Promise<number> {
  return migrate(database, ledgerOf(definition), tracksOf(definition), signal);
}

export async function assertFitStorage(
  session: Session,
  definition: SourceDefinition,
): Promise<void> {
  const fault = await findUnfitStorage(session, definition);
  if (fault !== undefined) throw new ControlfeedError('SCHEMA_INCOMPATIBLE', fault);
}

/** `CREATE TABLE IF NOT EXISTS` would take another system's table of the same name for ours. */
async function assertTablesAreOurs(
  database: Database,
  definition: SourceDefinition,
): Promise<void> {
  const refuse = (fault: string): Error => new ControlfeedError('SCHEMA_INCOMPATIBLE', fault);
  const schemaFault = await findSchemaFault(database, definition);
  if (schemaFault !== undefined) throw refuse(schemaFault);
  for (const table of Object.values(contestedTables(definition))) {
    const owner = await ownerOf(database, table);
    const belongs = `the table ${table.name} belongs to`;
    if (owner === 'traderx') {
      throw refuse(`${belongs} TraderX; stop its service, and run \`${TAKEOVER_COMMAND}\``);
    }
    if (owner === 'stranger') {
      throw refuse(`${belongs} another system: it has no column ${table.telltale}`);
    }
  }
  // Asked second, so that tables which are being renamed are seen under one name or the other.
  if ((await takeoverProgress(database, definition)) === 'begun') {
    throw refuse(`the takeover of ${definition.name} is not finished; run \`${TAKEOVER_COMMAND}\``);
  }
}

/** The search path goes on past the URL's schema, and so could lead to the tables of another installation. */
async function findSchemaFault(
  database: Database,
  definition: SourceDefinition,
): Promise<string | undefined> {
  const { schema } = database;
  if (schema === undefined) return undefined;
  const { name, table } = definition;
  const [row = {}] = await database.query(sql`
    SELECT current_schema() = ${schema} AS is_usable,
      (SELECT nspname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
       WHERE pg_class.oid = to_regclass(${ledgerOf(definition)})) AS journal_schema,
      (SELECT COUNT(*) FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
       WHERE relname = ${table.name} AND nspname = ANY (current_schemas(false))) AS namesakes`);
  const found = optionalText(row, 'journal_schema');
  if (found === undefined) {
    if (row.is_usable === true) return undefined;
    return `the URL names the schema ${quote(schema)}, which does not exist or may not be used`;
  }
  if (found === schema || integer(row, 'namesakes') < 2) return undefined;
  return (
    `the URL names the schema ${quote(schema)}, but ${name} has a journal in ${quote(found)}, and each ` +
    `has a table ${table.name}; take ?schema= out of the URL, or give this source another tablePrefix`
  );
}

async function findUnfitStorage(
  session: Session,
  { table }: SourceDefinition,
): Promise<string | undefined> {
  if (session.dialect.name === 'postgres') {
    const [row = {}] = await session.query(sql`SELECT current_setting('server_encoding') AS name`);
    const encoding = text(row, 'name');
    return encoding === 'UTF8' ? undefined : `the database must be in UTF8, and is in ${encoding}`;
  }
  const { schema, name } = splitTableName(table.name);
  const [row] = await session.query(sql`
    SELECT engine AS name FROM information_schema.tables
    WHERE table_schema = ${schema ?? sql`DATABASE()`} AND table_name = ${name} AND engine <> 'InnoDB'`);
  if (row === undefined) return undefined;
  return `the table ${table.name} must use InnoDB to commit with its outbox, and uses ${text(row, 'name')}`;
}
