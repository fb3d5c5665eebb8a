/** The statements that write to a business table. Each belongs in a transaction that has locked the rows that it changes. */
import { batchesOf, ControlfeedError, quote, type JsonObject } from '../base/index.js';
import { partOf } from '../feed/index.js';
import {
  identifier,
  list,
  sql,
  tuples,
  type Hole,
  type Session,
  type Statement,
} from '../sql/index.js';
import type { BusinessTable } from './business-table.js';
import type { TableColumn } from './catalogue/description.js';
import { describeColumn, type BoundField } from './fields.js';
import { valueIn, type TableRow } from './mapping.js';
import { isAmong, pinning, settingsOf } from './queries.js';

/** PostgreSQL takes 65,535 in a statement. */
const MAX_PARAMETERS = 60_000;

export const DEFAULT = Symbol('DEFAULT');

/** The columns to write, each with its text. Those that are left out are not touched. */
export type Cells = Map<TableColumn, string | null | typeof DEFAULT>;

export interface Update {
  readonly row: TableRow;
  readonly cells: Cells;
}

/** Throws `VALUE_REFUSED` for a value that is not of the column's type. An absent one is NULL. */
export function cellOf({ field, column, form }: BoundField, record: JsonObject): string | null {
  const value = valueIn(record, field);
  if (value === null && column.type.kind === 'json' && !column.isNullable) return 'null';
  if (value === undefined || value === null) return null;
  const text = form.write(value);
  if (text !== undefined) return text;
  const message = `${field}: ${describeColumn(column)} cannot hold ${quote(partOf(value))}`;
  throw new ControlfeedError('VALUE_REFUSED', message);
}

/** The key's own columns, for a row that is to be inserted. */
export function keyCells(table: BusinessTable, key: string): Cells {
  const texts = table.keys.textsOf(key);
  if (texts === undefined) throw keyRefused(table, key);
  return new Map(table.keyColumns.map((column, at) => [column, texts[at] ?? null]));
}

export function keyRefused({ keyColumns }: BusinessTable, key: string): ControlfeedError {
  const message = `${keyColumns.map(describeColumn).join(' and ')} cannot hold the key ${quote(key)} as it is`;
  return new ControlfeedError('VALUE_REFUSED', message);
}

export function inserting(table: BusinessTable, rows: readonly Cells[]): Statement[] {
  const columns = [...new Set(rows.flatMap((cells) => [...cells.keys()]))].filter(isWritable);
  const overrides = columns.some(({ filling }) => filling === 'identity');
  const statements = Array.from(batchesOf(rows, rowsAtOnce(columns.length)), (batch) => {
    const values = batch.map((cells) => columns.map((column) => holeFor(column, cells)));
    return sql`INSERT INTO ${table.name} (${list(columns.map(({ name }) => identifier(name)))})
      ${overrides ? sql`OVERRIDING SYSTEM VALUE` : sql``} VALUES ${tuples(values)}`;
  });
  return pinned(table, columns, statements);
}

/** Not an upsert, which would trip over NOT NULL columns that the mapping leaves out. */
export function updating(
  session: Session,
  table: BusinessTable,
  updates: readonly Update[],
): Statement[] {
  const canSet = (column: TableColumn): boolean =>
    isWritable(column) && column.filling !== 'identity';
  // A statement sets the same columns in all its rows, and `DEFAULT` cannot be inside a `CASE`.
  const alike = new Map<string, Update[]>();
  for (const update of updates) {
    const cells = [...update.cells].filter(([column]) => canSet(column));
    const pattern = JSON.stringify(cells.map(([{ name }, cell]) => [name, cell === DEFAULT]));
    if (cells.length > 0) alike.set(pattern, [...(alike.get(pattern) ?? []), update]);
  }

  const written = new Set<TableColumn>();
  const statements = [...alike.values()].flatMap((group) => {
    const columns = [...(group[0]?.cells.keys() ?? [])].filter(canSet);
    for (const column of columns) written.add(column);
    const perRow = (columns.length + 1) * (2 * table.keyColumns.length + 1);
    return Array.from(batchesOf(group, rowsAtOnce(perRow)), (batch) => {
      const assignments = columns.map(
        (column) => sql`${identifier(column.name)} = ${valueAmong(session, table, column, batch)}`,
      );
      const rows = batch.map(({ row }) => row);
      return sql`UPDATE ${table.name} SET ${list(assignments)} WHERE ${areRows(session, table, rows)}`;
    });
  });
  return pinned(table, [...written], statements);
}

/** Every row that has the key of one of these. */
export function deleting(
  session: Session,
  table: BusinessTable,
  rows: readonly TableRow[],
): Statement[] {
  if (rows.length === 0) return [];
  return pinned(table, [], [sql`DELETE FROM ${table.name} WHERE ${areRows(session, table, rows)}`]);
}

/** Runs the triggers that would wait for the commit, so that what is read back is what will be committed. */
export function runningDeferred({ description }: BusinessTable): Statement[] {
  return description.hasDeferredTriggers ? [sql`SET CONSTRAINTS ALL IMMEDIATE`] : [];
}

function isWritable({ filling }: TableColumn): boolean {
  return filling !== 'generated';
}

function rowsAtOnce(parametersPerRow: number): number {
  return Math.max(1, Math.floor(MAX_PARAMETERS / Math.max(1, parametersPerRow)));
}

function holeFor(column: TableColumn, cells: Cells): Hole {
  const cell = cells.get(column);
  if (cell === undefined || cell === DEFAULT) return sql`DEFAULT`;
  return cell === null ? null : column.bind(cell);
}

function valueAmong(
  { dialect }: Session,
  table: BusinessTable,
  column: TableColumn,
  updates: readonly Update[],
): Hole {
  const [first, second] = updates;
  if (first !== undefined && (second === undefined || first.cells.get(column) === DEFAULT)) {
    return holeFor(column, first.cells);
  }
  const cases = updates.map(
    ({ row, cells }) =>
      sql`WHEN ${table.isRow(table.keyTextsOf(row))} THEN ${holeFor(column, cells)}`,
  );
  // It is never reached. PostgreSQL takes the values' type from it, and MySQL would convert them to fit it.
  const otherwise = dialect.name === 'postgres' ? sql`ELSE ${identifier(column.name)}` : sql``;
  return sql`CASE ${list(cases, ' ')} ${otherwise} END`;
}

export function areRows(
  session: Session,
  table: BusinessTable,
  rows: readonly TableRow[],
): Statement {
  const keys = rows.map((row) => table.keyTextsOf(row));
  if (table.isUnique) return isAmong(session, table.keyColumns, keys);
  return list(
    keys.map((texts) => sql`(${table.isRow(texts)})`),
    ' OR ',
  );
}

/** Every time is sent with its offset, so the table's own defaults and triggers can keep their zone. */
function pinned(
  table: BusinessTable,
  columns: readonly TableColumn[],
  statements: readonly Statement[],
): Statement[] {
  if (statements.length === 0) return [];
  const settings = { ...table.settings, ...settingsOf(columns) };
  const pins = pinning('TimeZone' in settings ? { ...settings, TimeZone: null } : settings);
  return [...pins, ...statements];
}
