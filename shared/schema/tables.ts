import type { SourceDefinition, TableLookup } from '../feed/index.js';
import { identifier, read, sql, type Session, type Statement } from '../sql/index.js';
import { mapValues, tableNamesOf, type EngineTables } from './names.js';

export type Tables = EngineTables<Statement>;

export function tablesOf(definition: SourceDefinition): Tables {
  return mapValues(tableNamesOf(definition), identifier);
}

export async function hasTable(session: Session, name: string): Promise<boolean> {
  return (await columnsOf(session, name)).length > 0;
}

export function lookupOf(session: Session, definition: SourceDefinition): TableLookup {
  const { firstStart } = tableNamesOf(definition);
  return {
    dialect: session.dialect.name,
    columnsOf: (table) => columnsOf(session, table),
    async isFirstStartFinished() {
      if (!(await hasTable(session, firstStart))) return false;
      const [row] = await session.query(sql`SELECT finished FROM ${identifier(firstStart)}`);
      return row !== undefined && read.flag(row, 'finished');
    },
  };
}

/** `CREATE TABLE IF NOT EXISTS` would take another system's table of the same name for ours. */
export async function findForeignTable(
  session: Session,
  definition: SourceDefinition,
  except: readonly string[] = [],
): Promise<{ table: string; lacks: string } | undefined> {
  const { outbox, head } = tableNamesOf(definition);
  for (const [table, lacks] of Object.entries({ [outbox]: 'record_key', [head]: 'hash' })) {
    const columns = except.includes(table) ? [] : await columnsOf(session, table);
    if (columns.length > 0 && !columns.includes(lacks)) return { table, lacks };
  }
  return undefined;
}

async function columnsOf(session: Session, table: string): Promise<string[]> {
  const rows = await session.query(sql`
    SELECT column_name AS name FROM information_schema.columns
    WHERE table_schema = ${session.dialect.schemaName} AND table_name = ${table}`);
  return rows.map((row) => read.text(row, 'name').toLowerCase());
}
