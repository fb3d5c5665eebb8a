import type { Changes } from '../feed/index.js';
import { entryIn, readFloor, readRecordPage, readVersionsBefore } from '../journal/index.js';
import type { Tables } from '../schema/index.js';
import { read, sql, type Session } from '../sql/index.js';
import { pastEntryOf } from './past-entry.js';

export interface ChangesQuery {
  /** Without one, those of every key. */
  readonly key?: string;
  readonly before?: number;
  readonly limit: number;
}

/** The journal, read backwards. */
export async function readChanges(
  session: Session,
  tables: Tables,
  { key, before = Number.MAX_SAFE_INTEGER, limit }: ChangesQuery,
): Promise<Changes> {
  const floor = (await readFloor(session, tables)).position.version;
  const versions =
    key === undefined
      ? (
          await session.query(sql`
            SELECT version FROM ${tables.journal} WHERE version < ${before} AND version > ${floor}
            ORDER BY version DESC LIMIT ${limit + 1}`)
        ).map((row) => read.integer(row, 'version'))
      : await readVersionsBefore(session, tables, { key, before, limit: limit + 1 });
  if (versions.length === 0) return { entries: [], hasMore: false, floor };

  const { rows } = await readRecordPage(session, {
    table: tables.journal,
    orderBy: 'version',
    columns: sql`epoch, op, record_key, digest, hash, actor, written_at, -version AS recency`,
    sortBy: 'recency',
    where: session.dialect.isOneOf(sql`version`, versions),
    limit,
  });
  return {
    entries: rows.map(entryIn).map(pastEntryOf),
    hasMore: rows.length < versions.length,
    floor,
  };
}
