/** What every statement on a business table needs around it. */
import { hasCode } from '../base/index.js';
import {
  identifier,
  list,
  sql,
  tuples,
  type Session,
  type Statement,
  type Transaction,
} from '../sql/index.js';
import type { Access, TableColumn } from './catalogue/description.js';

/** `null` is the server's own value. */
export type Settings = Readonly<Record<string, string | null>>;

/** For the rest of the transaction, so that nothing is left on a connection that PgBouncer shares. */
export function pinning(settings: Settings): Statement[] {
  const pins = Object.entries(settings).map(
    ([name, value]) => sql`set_config(${name}, ${value}, true)`,
  );
  return pins.length === 0 ? [] : [sql`SELECT ${list(pins)}`];
}

export function settingsOf(columns: readonly TableColumn[]): Settings {
  return Object.fromEntries(columns.flatMap(({ settings }) => Object.entries(settings)));
}

/**
 * A server refuses even to look for a value that a column could not hold. This leaves such items out,
 * and the transaction goes on.
 */
export async function skippingRefused<Item, Found>(
  session: Transaction,
  items: readonly Item[],
  look: (items: readonly Item[]) => Promise<Found[]>,
): Promise<Found[]> {
  await session.execute(sql`SAVEPOINT look`);
  try {
    const found = await look(items);
    await session.execute(sql`RELEASE SAVEPOINT look`);
    return found;
  } catch (error) {
    if (!hasCode(error, 'VALUE_REFUSED')) throw error;
    await session.rollBackTo(sql`look`);
    await session.execute(sql`RELEASE SAVEPOINT look`);
    if (items.length === 1) return [];
    const half = items.length >> 1;
    return [
      ...(await skippingRefused(session, items.slice(0, half), look)),
      ...(await skippingRefused(session, items.slice(half), look)),
    ];
  }
}

/** Each has a name of its own, or `ORDER BY` could take it for the column that it is made from. */
export function selectList(expressions: readonly Statement[]): Statement {
  return list(expressions.map((expression, at) => sql`${expression} AS ${identifier(`#${at}`)}`));
}

export function equals(columns: readonly Access[], texts: readonly string[]): Statement {
  const conditions = columns.map(
    (column, at) => sql`${column.compared} = ${column.bind(texts[at] ?? '')}`,
  );
  return conditions.length === 0 ? sql`TRUE` : list(conditions, ' AND ');
}

/** By the columns' own equality, which may take in texts that differ. The list must not be empty. */
export function isAmong(
  { dialect }: Session,
  columns: readonly TableColumn[],
  keys: readonly (readonly string[])[],
): Statement {
  const bound = keys.map((texts) => columns.map((column, at) => column.bind(texts[at] ?? '')));
  const [only, second] = columns;
  const values = bound.flat();
  const isOneList = only !== undefined && second === undefined && only.type.kind !== 'array';
  if (isOneList && values.every((value) => typeof value === 'string')) {
    return dialect.isOneOf(only.compared, values);
  }
  const compared = list(columns.map((column) => column.compared));
  if (isOneList) return sql`${compared} IN (${list(values)})`;
  if (columns.every(({ comparesInRows }) => comparesInRows))
    return sql`(${compared}) IN (${tuples(bound)})`;
  return sql`(${list(
    keys.map((texts) => equals(columns, texts)),
    ' OR ',
  )})`;
}
