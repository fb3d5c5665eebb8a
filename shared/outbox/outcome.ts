/** What a change came to, judged from its row as it was before and as the table stored it. */
import { ControlfeedError, quote, type JsonObject } from '../base/index.js';
import { checkRecord, conform } from '../feed/index.js';
import {
  BARRED,
  keyRefused,
  sameJson,
  valueIn,
  whyUnfit,
  type BusinessTable,
  type Known,
  type TableRow,
} from '../table/index.js';
import { changeAnnouncing, type OutboxChange } from './append.js';
import { holds, isPut, type Content, type Put, type Step, type Written } from './change.js';

export function isAsBefore(
  { rows: [before] }: Pick<Step, 'rows'>,
  [after]: readonly TableRow[] = [],
): boolean {
  return before !== undefined && before.texts.every((text, at) => text === after?.texts[at]);
}

/** `stored` is given if the row was written. */
export function conclude(
  table: BusinessTable,
  step: Step,
  known: Known | undefined,
  stored: readonly TableRow[] | undefined,
): Written & { readonly announce?: OutboxChange } {
  const { change, key, rows } = step;
  const { actor } = change;
  if (change.op === 'reread') {
    const announcement = change.judge(rows, known);
    return {
      outcome: 'unchanged',
      announce:
        announcement &&
        changeAnnouncing(key, actor, { ...announcement, ...(step.isBarred && { reason: BARRED }) }),
    };
  }
  if (!isPut(step)) {
    // With no row there is no lock, and an outbox row could land after a concurrent insert's.
    return rows.length === 0
      ? { outcome: 'absent' }
      : { outcome: 'deleted', announce: { op: 'delete', key, actor } };
  }
  if (stored === undefined && change.op === 'seed') return { outcome: 'unchanged' };
  if (stored === undefined && change.op === 'create' && !holds(table, step))
    return { outcome: 'conflict' };

  const [row] = stored ?? rows;
  if (row === undefined) throw keyRefused(table, key);
  const { record, canonical } = asStored(table, row, step.change);
  const announce = { op: 'put', key: row.key, record: canonical, actor } as const;
  if (!isAsBefore(step, [row]))
    return { outcome: rows.length === 0 ? 'created' : 'updated', record, announce };
  // The row is right already, but replicas may lack it: its key is withheld, or it was edited by hand.
  const replicated =
    known?.record !== undefined && says(table, known.record, row, record)
      ? known.record
      : undefined;
  return replicated === undefined
    ? { outcome: 'unchanged', record, announce }
    : { outcome: 'unchanged', record: replicated };
}

function asStored({ definition, mapping }: BusinessTable, row: TableRow, put: Put): Content {
  const refused = (reason: string): Error =>
    row.key === put.key
      ? new ControlfeedError(
          'VALUE_REFUSED',
          `the table would hold what cannot be a record: ${reason}`,
        )
      : new ControlfeedError(
          'DUPLICATE_ROW',
          `the table has that key as ${quote(row.key)}, which cannot be a record's: ${reason}`,
        );
  const isCut = ({ field }: { field: string }): boolean => {
    const [given, kept] = [valueIn(put.record, field), valueIn(row.record, field)];
    return (
      typeof given === 'string' &&
      typeof kept === 'string' &&
      given !== kept &&
      given.trimEnd() === kept.trimEnd()
    );
  };
  const cut = put.refusesCuts === true ? mapping.fields.find(isCut) : undefined;
  if (cut !== undefined) {
    const message = `${cut.field}: the column ${cut.column.name} would drop spaces from its end`;
    throw new ControlfeedError('VALUE_REFUSED', message);
  }
  const unfit = whyUnfit(row);
  if (unfit !== undefined) throw refused(unfit);
  const record = mapping.asStored(row, put.record);
  const checked = record === put.record ? undefined : checkRecord(definition, record);
  if (checked?.ok === false) throw refused(checked.reason);
  if ((checked?.value.key ?? definition.keyOf(record)) !== row.key)
    throw refused("its key is not its row's");
  return checked?.value ?? put;
}

/** Whether the journalled record says all that this one does. Another writer's extra fields may stay. */
function says(
  table: BusinessTable,
  journalled: JsonObject,
  row: TableRow,
  record: JsonObject,
): boolean {
  const { definition, mapping } = table;
  const unmapped = [...Object.keys(record), ...definition.fields.map(({ field }) => field)].filter(
    (name) => !mapping.fields.some(({ field }) => field === name),
  );
  const only = (of: JsonObject): JsonObject =>
    Object.fromEntries(unmapped.map((name) => [name, valueIn(of, name)]));
  return (
    mapping.misstated(row, journalled).length === 0 &&
    sameJson(only(record), only(journalled)) &&
    conform(definition, journalled).ok
  );
}
