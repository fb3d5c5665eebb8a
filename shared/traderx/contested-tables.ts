/** TraderX has an outbox and an epoch table under our names. This tells whose they are. */
import type { SourceDefinition } from '../feed/index.js';
import { identifier, sql, type Session } from '../sql/index.js';
import { flag, text } from '../sql/row.js';

export const TAKEOVER_COMMAND = 'controlfeed migrate --from-traderx';

export interface ContestedTable {
  readonly name: string;
  /** Where TraderX's table is kept after a takeover. */
  readonly aside: string;
  /** A column that only our table has. */
  readonly telltale: string;
  isTraderx(columns: readonly string[]): boolean;
}

export function contestedTables({
  tablePrefix: prefix,
}: SourceDefinition): Record<'outbox' | 'epoch', ContestedTable> {
  return {
    outbox: {
      name: `${prefix}_control_outbox`,
      aside: `traderx_${prefix}_control_outbox`,
      telltale: 'record_key',
      isTraderx: (columns) => columns.includes('version') && columns.includes('published'),
    },
    epoch: {
      name: `${prefix}_source_epoch`,
      aside: `traderx_${prefix}_source_epoch`,
      telltale: 'hash',
      isTraderx: (columns) => columns.join() === 'epoch',
    },
  };
}

export async function ownerOf(
  session: Session,
  table: ContestedTable,
): Promise<'nobody' | 'us' | 'traderx' | 'stranger'> {
  const columns = await columnsOf(session, table.name);
  if (columns.length === 0) return 'nobody';
  if (columns.includes(table.telltale)) return 'us';
  return session.dialect.name === 'mysql' && table.isTraderx(columns) ? 'traderx' : 'stranger';
}

export async function hasTable(session: Session, name: string): Promise<boolean> {
  return (await columnsOf(session, name)).length > 0;
}

/** A takeover has begun once TraderX's tables are aside, and it ends with the source's first start. */
export async function takeoverProgress(
  session: Session,
  definition: SourceDefinition,
): Promise<'none' | 'begun' | 'finished'> {
  if (session.dialect.name !== 'mysql') return 'none';
  const { outbox, epoch } = contestedTables(definition);
  if (!(await hasTable(session, outbox.aside)) && !(await hasTable(session, epoch.aside))) {
    return 'none';
  }
  const firstStart = `${definition.tablePrefix}_control_first_start`;
  if (!(await hasTable(session, firstStart))) return 'begun';
  const [row] = await session.query(sql`SELECT finished FROM ${identifier(firstStart)}`);
  return row !== undefined && flag(row, 'finished') ? 'finished' : 'begun';
}

async function columnsOf(session: Session, table: string): Promise<string[]> {
  const rows = await session.query(sql`
    SELECT column_name AS name FROM information_schema.columns
    WHERE table_schema = ${session.dialect.schemaName} AND table_name = ${table}`);
  return rows.map((row) => text(row, 'name').toLowerCase());
}
