/** The chain's links, checked inside the database, so that no entry has to be fetched. */
import { GENESIS } from '../feed/index.js';
import type { Tables } from '../schema/index.js';
import { identifier, read, sql, type Session, type Statement } from '../sql/index.js';

/** Whether the row called `entry` has the hash that `chainHash` gives it. */
export function isLinked({ dialect }: Session, { journal }: Tables): Statement {
  const hash = dialect.hash([
    sql`CASE WHEN entry.version = 1 THEN ${GENESIS.hash} ELSE
      (SELECT hash FROM ${journal} AS previous WHERE previous.version = entry.version - 1) END`,
    ...['epoch', 'version', 'op', 'record_key', 'digest'].map(
      (name) => sql`entry.${identifier(name)}`,
    ),
  ]);
  return sql`${dialect.exact(sql`entry.hash`)} = ${hash}`;
}

/** The first version in a span whose entry does not follow from the one before. */
export async function findBrokenLink(
  session: Session,
  tables: Tables,
  after: number,
  through: number,
): Promise<number | undefined> {
  const [row = {}] = await session.query(sql`
    SELECT MIN(CASE WHEN ${isLinked(session, tables)} THEN NULL ELSE entry.version END) AS broken
    FROM ${tables.journal} AS entry WHERE entry.version > ${after} AND entry.version <= ${through}`);
  return read.optionalInteger(row, 'broken');
}
