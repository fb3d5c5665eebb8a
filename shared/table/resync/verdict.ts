/** What a walk makes of one key. It does no I/O. */
import { quote, type JsonObject } from '../../base/index.js';
import type { BusinessTable } from '../business-table.js';
import { valueIn, whyUnfit, type TableRow } from '../mapping.js';
import {
  announcementOf,
  faultOf,
  preferValid,
  sameJson,
  type Announcement,
  type Known,
} from '../reread.js';
import type { Owed } from './state.js';

export interface Verdict extends Announcement {
  readonly change: 'add' | 'change' | 'withhold';
}

/** Whatever makes the journal equal the row. `base` is the key's record under an earlier spelling. */
export function resyncVerdict(
  table: BusinessTable,
  rows: readonly TableRow[],
  known: Known | undefined,
  base?: JsonObject,
): Verdict | undefined {
  const verdict = verdictOf(table, rows, known, announcementOf(table, rows, known?.record ?? base));
  return verdict?.change === 'withhold' && known?.op === 'skip' ? undefined : verdict;
}

/** Only what is owed. A hand edit to any other field, or a row that was added by hand, stays unadopted. */
export function backfillVerdict(
  table: BusinessTable,
  owed: Owed,
  rows: readonly TableRow[],
  known: Known | undefined,
): Verdict | undefined {
  const [row] = rows;
  if (row === undefined || known === undefined || known.op === 'delete') return undefined;
  if (known.record === undefined) {
    const verdict = verdictOf(table, rows, known, announcementOf(table, rows));
    // A key that stays withheld is announced again only if its reason may have changed.
    const isNews = verdict?.change === 'withhold' ? owed.reread.length > 0 : owed.release;
    return isNews ? verdict : undefined;
  }

  const { record } = known;
  const fields = table.mapping.fields.filter(({ field, at }) => {
    const isLacking = valueIn(record, field) === undefined && row.texts[at] !== null;
    return owed.reread.includes(field) || (owed.fill && isLacking);
  });
  const merged = table.mapping.overlay(row, record, fields);
  const isUnfit = fields.some(({ field }) => row.unfit?.has(field));
  const announcement = isUnfit
    ? { record: merged, reason: whyUnfit(row) }
    : preferValid(table, merged, row);
  return verdictOf(table, rows, known, announcement);
}

/** How the journal shows that earlier rules misread the row, if it does. A hand edit can look the same. */
export function signOfMisreading(
  table: BusinessTable,
  { reread, check, checkKey }: Owed,
  rows: readonly TableRow[],
  known: Known | undefined,
): string | undefined {
  const [row] = rows;
  if (row === undefined || (check.length === 0 && !checkKey)) return undefined;
  const key = quote(row.key);
  if (known?.op === 'skip') {
    const isReadable = resyncVerdict(table, rows, known) !== undefined;
    return isReadable ? `${key} is withheld, and its row can be read` : undefined;
  }
  if (known?.record === undefined) return checkKey ? `it lacks the key ${key}` : undefined;
  const { record } = known;
  const checked = table.mapping.fields.filter(
    ({ field }) =>
      check.includes(field) && !reread.includes(field) && valueIn(record, field) !== undefined,
  );
  const [wrong] = table.mapping.misstated(row, record, checked);
  return wrong && `the column ${wrong.column.name} of ${key}`;
}

function verdictOf(
  table: BusinessTable,
  [row]: readonly TableRow[],
  known: Known | undefined,
  announcement: Announcement | undefined,
): Verdict | undefined {
  if (row === undefined || announcement === undefined) return undefined;
  if (announcement.reason === undefined && sameJson(announcement.record, known?.record))
    return undefined;
  if (faultOf(table, row.key, announcement) !== undefined)
    return { ...announcement, change: 'withhold' };
  return { ...announcement, change: known?.op === 'put' ? 'change' : 'add' };
}
