import { ControlfeedError, type JsonObject } from '../base/index.js';
import type { Transaction } from '../sql/index.js';
import type { BusinessTable } from './business-table.js';
import { assertNothingCascades } from './cascades.js';
import type { BoundField } from './fields.js';
import type { TableRow } from './mapping.js';
import {
  assertSeenWhole,
  cellsOfWhole,
  readWhole,
  rowOfWhole,
  type WholeRow,
} from './whole-rows.js';
import {
  cellOf,
  deleting,
  inserting,
  keyCells,
  runningDeferred,
  updating,
  type Cells,
} from './writes.js';

/** What a row should be. */
export interface Target {
  readonly record: JsonObject;
  /** Those that the record speaks for. No other column is written. */
  readonly fields: readonly BoundField[];
  /** If the row has to be inserted, it begins as this. */
  readonly whole?: WholeRow;
}

export function meets(
  { mapping }: BusinessTable,
  [row, twin]: readonly TableRow[],
  target: Target | undefined,
): boolean {
  if (row === undefined || target === undefined) return row === target;
  return twin === undefined && mapping.differing(row, target.record, target.fields).length === 0;
}

/**
 * Makes a key's rows, which the caller has locked, one row that meets the target, or none. Returns them
 * as they were, whole. It throws if the result is anything else, and the caller must then roll back.
 */
export async function rewrite(
  session: Transaction,
  table: BusinessTable,
  key: string,
  rows: readonly TableRow[],
  target: Target | undefined,
): Promise<WholeRow[]> {
  const [first, second] = rows;
  const before = first === undefined ? [] : await readWhole(session, table, first);
  if (first !== undefined && (target === undefined || second !== undefined)) {
    await assertSeenWhole(session, table, first);
    await assertNothingCascades(session, table, { rows });
    await session.executeAll(deleting(session, table, rows));
  }
  if (target !== undefined) {
    const kept = nearest(table, before, target) ?? target.whole;
    if (kept === undefined) {
      const cells = new Map([...cellsFor(target.record, target.fields), ...keyCells(table, key)]);
      await session.executeAll(inserting(table, [cells]));
    } else {
      if (rows.length !== 1)
        await session.executeAll(inserting(table, [cellsOfWhole(table, kept)]));
      await correct(session, table, kept, target);
    }
  }

  await session.executeAll(runningDeferred(table));
  const after = (await table.find(session, [key])).get(key) ?? [];
  if (meets(table, after, target)) return before;
  throw new ControlfeedError('VALUE_REFUSED', whyUnmet(table, after, target));
}

/** Of several rows, the one that needs least, so that its other columns are the ones that stay. */
function nearest(
  table: BusinessTable,
  rows: readonly WholeRow[],
  target: Target,
): WholeRow | undefined {
  const distance = (whole: WholeRow): number =>
    table.mapping.differing(rowOfWhole(table, whole), target.record, target.fields).length;
  return rows.toSorted((a, b) => distance(a) - distance(b))[0];
}

/** Writes only the columns that differ. One that follows updates is set to what it is, so that it stays. */
async function correct(
  session: Transaction,
  table: BusinessTable,
  whole: WholeRow,
  target: Target,
): Promise<void> {
  const row = rowOfWhole(table, whole);
  const wrong = cellsFor(target.record, table.mapping.differing(row, target.record, target.fields));
  const still = [...cellsOfWhole(table, whole)].filter(([column]) => column.followsUpdates);
  if (wrong.size === 0) return;
  await assertNothingCascades(session, table, { rows: [row], changed: [...wrong.keys()] });
  const cells = new Map([...still, ...wrong]);
  await session.executeAll(updating(session, table, [{ row, cells }]));
}

function cellsFor(record: JsonObject, fields: readonly BoundField[]): Cells {
  return new Map(
    fields.filter(({ isKey }) => !isKey).map((bound) => [bound.column, cellOf(bound, record)]),
  );
}

function whyUnmet(
  { mapping }: BusinessTable,
  [row]: readonly TableRow[],
  target: Target | undefined,
): string {
  if (target === undefined) return 'the table would still have the row';
  if (row === undefined) return 'the table would not keep the row under its key';
  const names = mapping
    .differing(row, target.record, target.fields)
    .map(({ column }) => column.name);
  return `the table would not keep the value of ${names.join(' and ')} as it is`;
}
