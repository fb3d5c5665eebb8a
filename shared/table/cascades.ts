/** What foreign keys make the database do to other rows, when a row is deleted or changed. */
import { batchesOf, ControlfeedError, quote } from '../base/index.js';
import { keyFault } from '../feed/index.js';
import { identifier, list, sql, type Session, type Statement } from '../sql/index.js';
import { byKey, type BusinessTable, type Lock, type RowsByKey } from './business-table.js';
import type { Dependent, TableColumn } from './catalogue/description.js';
import { dependentsOf } from './catalogue/index.js';
import type { TableRow } from './mapping.js';
import { areRows, type Update } from './writes.js';

const ROWS_AT_ONCE = 500;

/** Rows that are to be deleted, or to have these columns changed. */
export interface Effect {
  readonly rows: readonly TableRow[];
  readonly changed?: readonly TableColumn[];
}

/** Throws `ROW_REFERENCED` if it could make the database delete or change any other row. */
export async function assertNothingCascades(
  session: Session,
  table: BusinessTable,
  effect: Effect,
): Promise<void> {
  const { rows, changed } = effect;
  const doing = changed === undefined ? 'deleting' : 'changing';
  for (const dependent of await dependentsOf(session, table.definition.table.name)) {
    if (actionOn(table, dependent, effect) === 'nothing') continue;
    const name = quote(dependent.name);
    if (dependent.isVeiled) {
      const message = `${doing} the row could also delete or change rows of ${name} that the source may not see`;
      throw new ControlfeedError('ROW_REFERENCED', message);
    }
    const goesAnyway =
      dependent.isOwn && changed === undefined ? areRows(session, table, rows) : sql`FALSE`;
    const found = await session.query(sql`
      SELECT 1 FROM ${dependent.table}
      WHERE ${refersTo(session, table, dependent, rows)} AND (${goesAnyway}) IS NOT TRUE LIMIT 1`);
    if (found.length === 0) continue;
    throw new ControlfeedError(
      'ROW_REFERENCED',
      `${doing} the row would also delete or change rows of ${name}`,
    );
  }
}

/** Locks and returns the rows of the table itself that these writes may reach, however far. */
export async function lockReached(
  session: Session,
  table: BusinessTable,
  {
    deleted,
    updates,
  }: { readonly deleted: readonly TableRow[]; readonly updates: readonly Update[] },
  lock: Lock,
): Promise<RowsByKey> {
  const { description } = table;
  const reached: RowsByKey = new Map();
  if (description.ownDependents.length === 0) return reached;
  const followed = new Set<string>();
  // It grows while it is walked.
  const effects: Effect[] = [
    { rows: deleted },
    ...updates.map((update) => effectOf(table, update)),
  ];
  for (const effect of effects) {
    for (const [at, dependent] of description.ownDependents.entries()) {
      const action = actionOn(table, dependent, effect);
      if (action === 'nothing') continue;
      const changed =
        action === 'delete'
          ? undefined
          : dependent.columns.flatMap((name) => description.column(name) ?? []);
      const rows: TableRow[] = [];
      for (const some of batchesOf(effect.rows, ROWS_AT_ONCE)) {
        const found = await table.findWhere(
          session,
          refersTo(session, table, dependent, some),
          lock,
        );
        for (const [key, twins] of byKey(found)) {
          if (keyFault(key) === undefined) reached.set(key, twins);
          if (!followed.has(`${at} ${action} ${key}`)) rows.push(...twins);
          followed.add(`${at} ${action} ${key}`);
        }
      }
      if (rows.length === 0) continue;
      if (changed?.some((column) => table.keyColumns.includes(column))) {
        throw new ControlfeedError(
          'ROW_REFERENCED',
          'a foreign key would change the keys of other rows',
        );
      }
      effects.push({ rows, changed });
    }
  }
  return reached;
}

/** A cell that is spelled otherwise than the server would counts as changed. */
function effectOf({ mapping }: BusinessTable, { row, cells }: Update): Effect {
  const changed = mapping.fields.filter(
    ({ column, at }) => cells.has(column) && cells.get(column) !== row.texts[at],
  );
  return { rows: [row], changed: changed.map(({ column }) => column) };
}

function actionOn(
  { description }: BusinessTable,
  dependent: Dependent,
  { changed }: Effect,
): Dependent['onDelete'] {
  if (changed === undefined) return dependent.onDelete;
  const mayChange = (column: TableColumn | undefined): boolean =>
    column === undefined || column.filling === 'generated' || changed.includes(column);
  return dependent.referenced.some((name) => mayChange(description.column(name)))
    ? dependent.onUpdate
    : 'nothing';
}

function refersTo(
  session: Session,
  table: BusinessTable,
  { columns, referenced }: Dependent,
  rows: readonly TableRow[],
): Statement {
  return sql`(${list(columns.map(identifier))}) IN (
    SELECT ${list(referenced.map(identifier))} FROM ${table.name} WHERE ${areRows(session, table, rows)})`;
}
