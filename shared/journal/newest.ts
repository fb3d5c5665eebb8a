/** The journal's index on key and version. These skip through it, so a long history costs no more than a short one. */
import type { Tables } from '../schema/index.js';
import { many, read, sql, type Session, type Statement } from '../sql/index.js';

/** The next keys that have any entry, in byte order. */
export async function readKeys(
  session: Session,
  { journal }: Tables,
  after: string,
  limit: number,
): Promise<string[]> {
  const next = (key: Statement): Statement =>
    sql`(SELECT record_key FROM ${journal} WHERE record_key > ${key} ORDER BY record_key LIMIT 1)`;
  const rows = await session.query(
    session.dialect.name === 'mysql'
      ? sql`SELECT record_key FROM ${journal} WHERE record_key > ${after}
          GROUP BY record_key ORDER BY record_key LIMIT ${limit}`
      : sql`WITH RECURSIVE walk (key) AS (
            SELECT ${next(sql`${after}`)} UNION ALL SELECT ${next(sql`key`)} FROM walk WHERE key IS NOT NULL)
          SELECT key AS record_key FROM walk WHERE key IS NOT NULL LIMIT ${limit}`,
  );
  return rows.map((row) => read.text(row, 'record_key'));
}

/** The version of each key's newest entry at a version. A key that had none is left out. */
export async function readNewestVersions(
  session: Session,
  { journal }: Tables,
  keys: readonly string[],
  through: number,
): Promise<Map<string, number>> {
  if (keys.length === 0) return new Map();
  const { dialect } = session;
  const rows = await session.query(
    dialect.name === 'mysql'
      ? sql`SELECT record_key, MAX(version) AS version FROM ${journal} FORCE INDEX (by_key)
          WHERE ${dialect.isOneOf(sql`record_key`, keys)} AND version <= ${through} GROUP BY record_key`
      : // With `record_key = key`, the planner may walk back through the primary key in its place.
        sql`SELECT found.* FROM unnest(${many(keys)}::text[]) AS key, LATERAL (
            SELECT record_key, version FROM ${journal}
            WHERE record_key >= key AND (record_key, version) <= (key, ${through})
            ORDER BY record_key DESC, version DESC LIMIT 1) AS found`,
  );
  return new Map(rows.map((row) => [read.text(row, 'record_key'), read.integer(row, 'version')]));
}

/** The versions of a key's entries before a version, the newest first. */
export async function readVersionsBefore(
  session: Session,
  { journal }: Tables,
  { key, before, limit }: { readonly key: string; readonly before: number; readonly limit: number },
): Promise<number[]> {
  const rows = await session.query(
    session.dialect.name === 'mysql'
      ? sql`SELECT version FROM ${journal} FORCE INDEX (by_key)
          WHERE record_key = ${key} AND version < ${before} ORDER BY version DESC LIMIT ${limit}`
      : sql`SELECT version FROM ${journal}
          WHERE record_key >= ${key} AND (record_key, version) < (${key}, ${before})
          ORDER BY record_key DESC, version DESC LIMIT ${limit}`,
  );
  return rows.map((row) => read.integer(row, 'version'));
}
