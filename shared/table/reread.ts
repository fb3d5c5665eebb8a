/** Journalling rows as the table has them: what the first start, a backfill and a resync all do. */
import { canonicalJson, type JsonObject } from '../base/index.js';
import { checkRecord, MAX_RECORD_BYTES } from '../feed/index.js';
import type { BusinessTable } from './business-table.js';
import { whyUnfit, type TableRow } from './mapping.js';

const MAX_PAGE_ROWS = 500;
const FIRST_PAGE_ROWS = 100;
const PAGE_BYTES = 4 * 1024 * 1024;

/** A key's newest change, whether it is in the journal or still in the outbox. */
export type Known =
  | { readonly op: 'put'; readonly record: JsonObject }
  | { readonly op: 'delete' | 'skip'; readonly record?: undefined };

/** What to tell the feed of a row. With a reason, the key is withheld, and the record is only for show. */
export interface Announcement {
  readonly record: JsonObject;
  readonly reason?: string;
}

export interface Reread {
  readonly op: 'reread';
  readonly key: string;
  readonly actor: string;
  /** Called under the rows' locks, perhaps more than once. There are none if the row has gone. */
  judge(rows: readonly TableRow[], known: Known | undefined): Announcement | undefined;
}

/** The row as it stands. Fields of `base` that have no column, or are equal in value, stay as they are. */
export function announcementOf(
  table: BusinessTable,
  [row, ...twins]: readonly TableRow[],
  base?: JsonObject,
): Announcement | undefined {
  if (row === undefined) return undefined;
  const { mapping } = table;
  const reason = twins.some((twin) => mapping.differing(twin, row.record).length > 0)
    ? 'the table has several rows with this key, and they differ'
    : whyUnfit(row);
  if (reason !== undefined || base === undefined) return { record: row.record, reason };
  return preferValid(table, mapping.asStored(row, base), row);
}

/** What was kept from an earlier record may be just what the schema no longer takes. */
export function preferValid(table: BusinessTable, record: JsonObject, row: TableRow): Announcement {
  const isValid = (candidate: JsonObject): boolean =>
    faultOf(table, row.key, { record: candidate }) === undefined;
  return {
    record:
      !isValid(record) && row.unfit === undefined && isValid(row.record) ? row.record : record,
  };
}

/** Why the key would be withheld, if it would. */
export function faultOf(
  { definition }: BusinessTable,
  key: string,
  { record, reason }: Announcement,
): string | undefined {
  if (reason !== undefined) return reason;
  const checked = checkRecord(definition, record);
  if (!checked.ok) return checked.reason;
  return checked.value.key === key ? undefined : "the record's key is not that of its row";
}

export function sameJson(a: JsonObject, b: JsonObject | undefined): boolean {
  if (a === b) return true;
  const [one, other] = [canonicalJson(a), canonicalJson(b)];
  return one.ok && other.ok && one.value === other.value;
}

/** Sizes each page by the rows of the last, so that memory does not grow with their width. */
export class PageSize {
  rows = FIRST_PAGE_ROWS;
  private seen = 0;
  private bytes = 0;

  note(rows: readonly TableRow[]): void {
    for (const { texts } of rows) for (const text of texts) this.bytes += text?.length ?? 0;
    this.seen += rows.length;
  }

  turn(): void {
    const fitting = Math.floor((PAGE_BYTES * this.seen) / Math.max(1, this.bytes));
    if (this.seen > 0)
      this.rows = Math.max(PAGE_BYTES / MAX_RECORD_BYTES, Math.min(MAX_PAGE_ROWS, fitting));
    this.seen = this.bytes = 0;
  }
}
