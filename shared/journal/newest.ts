/** The journal's index on key and version. These skip through it, so a long history costs no more than a short one. */
import type { Tables } from '../schema/index.js';
import { many, read, sql, type Session, type Statement } from '../sql/index.js';
import { isLinked } from './links.js';

/** A stretch of the keys that have any entry. */
export interface KeyStretch {
  /** In byte order. */
  readonly keys: readonly string[];
  /** The last key of the stretch, listed or not. Absent if there are no more. */
  readonly through: string | undefined;
}

/** The next keys that have any entry, in byte order. */
export async function readKeys(
  session: Session,
  tables: Tables,
  after: string,
  limit: number,
): Promise<string[]> {
  const rows = await session.query(keysAfter(session, tables, after, limit));
  return rows.map((row) => read.text(row, 'record_key'));
}

/**
 * As `readKeys`, less keys that are surely deleted at a version: years of them would cost more to fetch than all
 * the rest. The database checks each such delete as `Fold` would, and one that fails is listed.
 */
export async function readUndeletedKeys(
  session: Session,
  tables: Tables,
  { after, limit, version, floor }: UndeletedQuery,
): Promise<KeyStretch> {
  const { dialect } = session;
  const { journal } = tables;
  const newest =
    dialect.name === 'mysql'
      ? sql`page.newest`
      : sql`(SELECT version FROM ${journal}
          WHERE record_key >= page.record_key AND (record_key, version) <= (page.record_key, ${version})
          ORDER BY record_key DESC, version DESC LIMIT 1)`;
  const isDeleted = sql`(
    SELECT CASE WHEN ${dialect.exact(sql`op`)} = 'delete' AND record IS NULL AND OCTET_LENGTH(digest) = 0
      THEN version <= ${floor} OR ${isLinked(session, tables)} END
    FROM ${journal} AS entry WHERE entry.version = ${newest} AND entry.version <= ${version})`;
  // All the deleted keys come as one row.
  const rows = await session.query(sql`
    SELECT CASE WHEN ${isDeleted} THEN NULL ELSE page.record_key END AS listed,
      COUNT(*) AS n, MAX(page.record_key) AS last
    FROM (${keysAfter(session, tables, after, limit)}) AS page GROUP BY 1 ORDER BY 3`);
  const passed = rows.reduce((sum, row) => sum + read.integer(row, 'n'), 0);
  return {
    keys: rows.flatMap((row) => read.optionalText(row, 'listed') ?? []),
    through: passed < limit ? undefined : read.text(rows.at(-1) ?? {}, 'last'),
  };
}

interface UndeletedQuery {
  readonly after: string;
  readonly limit: number;
  readonly version: number;
  /** The version up to which entries need not link. */
  readonly floor: number;
}

/** On MariaDB and MySQL each key's newest version comes at no cost, as `newest`. */
function keysAfter(
  { dialect }: Session,
  { journal }: Tables,
  after: string,
  limit: number,
): Statement {
  const next = (key: Statement): Statement =>
    sql`(SELECT record_key FROM ${journal} WHERE record_key > ${key} ORDER BY record_key LIMIT 1)`;
  return dialect.name === 'mysql'
    ? sql`SELECT record_key, MAX(version) AS newest FROM ${journal} WHERE record_key > ${after}
        GROUP BY record_key ORDER BY record_key LIMIT ${limit}`
    : sql`WITH RECURSIVE walk (key) AS (
          SELECT ${next(sql`${after}`)} UNION ALL SELECT ${next(sql`key`)} FROM walk WHERE key IS NOT NULL)
        SELECT key AS record_key FROM walk WHERE key IS NOT NULL LIMIT ${limit}`;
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
