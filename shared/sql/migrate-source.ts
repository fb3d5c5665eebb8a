import { ControlfeedError, type SourceDefinition } from '../feed/index.js';
import type { Database, Session } from './database.js';
import { isMigrated, migrate, type Track } from './migrate.js';
import * as mysql from './mysql/source-tables.js';
import * as postgres from './postgres/source-tables.js';
import { text } from './row.js';
import { sql } from './statement.js';

function tracksOf({ tablePrefix: prefix, table }: SourceDefinition): Track[] {
  const engine = [
    { postgres: postgres.createSourceTables(prefix), mysql: mysql.createSourceTables(prefix) },
    // Older code would take a repair in the outbox for a bad row, and withhold its key.
    {
      postgres: postgres.addReconciliation(prefix),
      mysql: mysql.addReconciliation(prefix),
      oldestCode: 2,
    },
  ];
  return [
    { name: 'table', migrations: table.migrations },
    { name: 'engine', migrations: engine },
  ];
}

function ledgerOf(definition: SourceDefinition): string {
  return `${definition.tablePrefix}_control_migration`;
}

export function isSourceMigrated(session: Session, definition: SourceDefinition): Promise<boolean> {
  return isMigrated(session, ledgerOf(definition), tracksOf(definition));
}

/** Brings a source's tables up to date, and returns how many steps that took. */
export async function migrateSource(
  database: Database,
  definition: SourceDefinition,
  signal?: AbortSignal,
): Promise<number> {
  const fault =
    (await findForeignTable(database, definition)) ??
    (await findUnfitStorage(database, definition));
  if (fault !== undefined) throw new ControlfeedError('SCHEMA_INCOMPATIBLE', fault);
  return migrate(database, ledgerOf(definition), tracksOf(definition), signal);
}

/** `CREATE TABLE IF NOT EXISTS` would take another system's table of the same name for ours. */
async function findForeignTable(
  session: Session,
  { tablePrefix }: SourceDefinition,
): Promise<string | undefined> {
  const telltales = { control_outbox: 'record_key', source_epoch: 'hash' };
  for (const [suffix, column] of Object.entries(telltales)) {
    const table = `${tablePrefix}_${suffix}`;
    const rows = await session.query(sql`
      SELECT column_name AS name FROM information_schema.columns
      WHERE table_schema = ${session.dialect.schemaName} AND table_name = ${table}`);
    if (rows.length > 0 && !rows.some((row) => text(row, 'name') === column)) {
      return `the table ${table} belongs to another system: it has no column ${column}`;
    }
  }
  return undefined;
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
  const [row] = await session.query(sql`
    SELECT engine AS name FROM information_schema.tables
    WHERE table_schema = DATABASE() AND table_name = ${table.name} AND engine <> 'InnoDB'`);
  if (row === undefined) return undefined;
  return `the table ${table.name} must use InnoDB to commit with its outbox, and uses ${text(row, 'name')}`;
}
