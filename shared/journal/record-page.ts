import { MAX_RECORD_TEXT_BYTES } from '../feed/index.js';
import {
  identifier,
  list,
  read,
  sql,
  verbatim,
  type Row,
  type Session,
  type Statement,
} from '../sql/index.js';

/** Well under the 16 MiB packet limit of MariaDB, even after canonical numbers and escaping. */
const MAX_PAGE_BYTES = 2 * 1024 * 1024;
const MAX_INLINE_RECORD_BYTES = 2048;

/** The largest record that may come with each of so many rows. */
export function inlineBytes(rows: number): Statement {
  return verbatim(String(Math.min(MAX_INLINE_RECORD_BYTES, Math.floor(MAX_PAGE_BYTES / rows))));
}

export interface RecordPageQuery {
  readonly table: Statement;
  /** A unique column that orders the page. It is selected along with `columns`. */
  readonly orderBy: string;
  /** Another of the columns, to order the page by in its place. */
  readonly sortBy?: string;
  readonly columns: Statement;
  readonly where: Statement;
  readonly limit: number;
}

export interface RecordPage {
  readonly rows: Row[];
  readonly complete: boolean;
}

/**
 * Reads rows that have a `record` column, bounded in bytes as well as in number. Small records come
 * with their rows, and large ones in a second read if they fit. One that is too large to be a record
 * has only its size, in `large_bytes`. The rows must not change between the two reads.
 */
export async function readRecordPage(
  session: Session,
  { table, orderBy, sortBy = orderBy, columns, where, limit }: RecordPageQuery,
): Promise<RecordPage> {
  const order = identifier(orderBy);
  const inline = inlineBytes(limit);
  const candidates = await session.query(sql`
    SELECT ${order}, ${columns},
      CASE WHEN OCTET_LENGTH(record) <= ${inline} THEN record END AS record,
      CASE WHEN OCTET_LENGTH(record) > ${inline} THEN OCTET_LENGTH(record) END AS large_bytes
    FROM ${table} WHERE ${where} ORDER BY ${identifier(sortBy)} LIMIT ${limit}`);

  const rows: Row[] = [];
  const large = new Map<string, number>();
  let pageBytes = 0;
  for (const row of candidates) {
    const bytes = recordBytes(row);
    if (bytes <= MAX_RECORD_TEXT_BYTES) {
      pageBytes += bytes;
      if (pageBytes > MAX_PAGE_BYTES) break;
      if (row.large_bytes !== null) large.set(String(row[orderBy]), rows.length);
    }
    rows.push(row);
  }

  if (large.size > 0) {
    const records = await session.query(
      sql`SELECT ${order}, record FROM ${table} WHERE ${order} IN (${list([...large.keys()])})`,
    );
    for (const found of records) {
      const at = large.get(String(found[orderBy]));
      if (at !== undefined) rows[at] = { ...rows[at], record: found.record };
    }
  }
  return { rows, complete: rows.length === candidates.length && rows.length < limit };
}

/** Of a row that `readRecordPage` gave, with its record or without. */
export function recordBytes(row: Row): number {
  return (
    read.optionalInteger(row, 'large_bytes') ??
    Buffer.byteLength(read.optionalText(row, 'record') ?? '')
  );
}
