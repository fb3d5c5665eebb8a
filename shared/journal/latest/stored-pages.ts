import { compareKeys, type SnapshotRow } from '../../feed/index.js';
import type { Tables } from '../../schema/index.js';
import { numeral, read, sql, type Session, type Statement } from '../../sql/index.js';
import { inlineBytes, readRecordPage } from '../record-page.js';

const PAGE_ROWS = 1000;
/** No statement passes more rows than this, so that millions of deleted keys cannot take it past its deadline. */
const STRETCH_ROWS = 50_000;

interface Page {
  readonly rows: SnapshotRow<string>[];
  readonly complete: boolean;
}

/** The keys that are present or withheld, in byte order. The session must be one consistent read. */
export async function* readLatest(
  session: Session,
  tables: Tables,
  narrowing: Statement = sql`TRUE`,
): AsyncGenerator<SnapshotRow<string>[]> {
  // MySQL cuts a long aggregate short.
  let mayPack = session.dialect.name === 'postgres';
  let through = await readStretchEnd(session, tables, '');
  const pageAfter = async (key: string): Promise<Page> => {
    if (key === through) through = await readStretchEnd(session, tables, key);
    const range = sql`record_key > ${key} AND ${isThrough(session, through)}`;
    const where = sql`${range} AND op <> 'delete' AND ${narrowing}`;
    const packed = mayPack ? await readPacked(session, tables, where) : undefined;
    mayPack = packed !== undefined;
    return packed ?? readRowByRow(session, tables, where);
  };
  // The database reads the next page while this one is being written out.
  let next: Promise<Page> | undefined = pageAfter('');
  let settled: Promise<unknown> | undefined;
  try {
    while (next !== undefined) {
      const { rows, complete }: Page = await next;
      const after: string | undefined = complete ? through : rows.at(-1)?.key;
      next = after === undefined ? undefined : pageAfter(after);
      settled = next?.catch(() => undefined);
      yield rows;
    }
  } finally {
    await settled;
  }
}

/** PostgreSQL is not shown the offset, or it may sort the whole table in place of walking the index. */
async function readStretchEnd(
  session: Session,
  { latest }: Tables,
  after: string,
): Promise<string | undefined> {
  const offset = numeral(String(STRETCH_ROWS - 1));
  const [row] = await session.query(sql`
    SELECT record_key FROM ${latest} WHERE record_key > ${after} ORDER BY record_key
    LIMIT 1 OFFSET ${session.dialect.name === 'postgres' ? sql`(SELECT ${offset})` : offset}`);
  return row && read.text(row, 'record_key');
}

/** Until it has statistics, PostgreSQL takes a plain range for a few rows, and sorts all of it for each page. */
function isThrough({ dialect }: Session, key: string | undefined): Statement {
  if (key === undefined) return sql`TRUE`;
  return dialect.name === 'postgres'
    ? sql`(record_key, 0) <= (${key}, 0)`
    : sql`record_key <= ${key}`;
}

async function readRowByRow(session: Session, tables: Tables, where: Statement): Promise<Page> {
  const { rows, complete } = await readRecordPage(session, {
    table: tables.latest,
    orderBy: 'record_key',
    columns: sql`version`,
    where,
    limit: PAGE_ROWS,
  });
  return {
    complete,
    rows: rows.map((row) => ({
      key: read.text(row, 'record_key'),
      version: read.integer(row, 'version'),
      record: read.optionalText(row, 'record'),
    })),
  };
}

/**
 * Each column as one text, a line to a key, since the driver spends more on a row than all the rest of a
 * snapshot does. It gives up on a page with a large record, or a line break that it did not put there.
 */
async function readPacked(
  session: Session,
  tables: Tables,
  where: Statement,
): Promise<Page | undefined> {
  const [page = {}] = await session.query(sql`
    SELECT COUNT(*) AS found, COUNT(content) AS fitting, string_agg(record_key, chr(10)) AS keys,
      string_agg(version::text, chr(10)) AS versions, string_agg(content, chr(10)) AS contents
    FROM (
      SELECT record_key, version, CASE WHEN record IS NULL THEN ''
        WHEN OCTET_LENGTH(record) BETWEEN 1 AND ${inlineBytes(PAGE_ROWS)} THEN record END AS content
      FROM ${tables.latest} WHERE ${where} ORDER BY record_key LIMIT ${PAGE_ROWS}) AS page`);
  const linesOf = (column: string): string[] => read.optionalText(page, column)?.split('\n') ?? [];
  const [keys, versions, contents] = [linesOf('keys'), linesOf('versions'), linesOf('contents')];
  const found = read.integer(page, 'found');
  const counts = [read.integer(page, 'fitting'), keys.length, contents.length];
  if (counts.some((count) => count !== found)) return undefined;
  // An aggregate keeps its subquery's order without promising to, and sorting again costs a third more.
  if (keys.some((key, at) => compareKeys(keys[at - 1] ?? '', key) >= 0)) return undefined;

  const rows = keys.map((key, at) => ({
    key,
    version: Number(versions[at]),
    record: contents[at] === '' ? undefined : contents[at],
  }));
  return { rows, complete: found < PAGE_ROWS };
}
