import { MAX_NESTING_DEPTH, nestsTooDeep, type JsonObject } from '../base/index.js';
import type { ColumnDifference } from '../evidence/index.js';
import type { BoundField } from './fields.js';
import { valueIn, type TableRow } from './mapping.js';

const MAX_VALUE_CHARACTERS = 256;
/** A value travels inside a report, which is itself limited in depth. */
const REPORT_DEPTH = MAX_NESTING_DEPTH / 2;

/** Both sides of a field that differs, each short enough for a finding. */
export function differenceIn(
  row: TableRow,
  record: JsonObject,
  { field, column, at }: BoundField,
): ColumnDifference {
  const table = shown(row.texts[at] === null ? null : valueIn(row.record, field));
  const journal = shown(valueIn(record, field));
  return {
    column: column.name,
    field,
    table: table.value,
    journal: journal.value,
    ...(table.isCut || journal.isCut ? { cut: true } : {}),
    ...(row.unfit?.has(field) === true ? { unfit: row.unfit.get(field) } : {}),
  };
}

function shown(value: unknown = null): { value: unknown; isCut: boolean } {
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  if (text.length <= MAX_VALUE_CHARACTERS && !nestsTooDeep(value, REPORT_DEPTH))
    return { value, isCut: false };
  return { value: `${text.slice(0, MAX_VALUE_CHARACTERS).toWellFormed()}…`, isCut: true };
}
