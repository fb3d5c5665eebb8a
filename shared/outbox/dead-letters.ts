import type { DeadLetterReport } from '../evidence/index.js';
import type { Tables } from '../schema/index.js';
import { list, read, sql, type Row, type Session, type Statement } from '../sql/index.js';

const MAX_REASONS = 1000;
const COLUMNS = sql`version, reason, LEFT(op, 32) AS op, LEFT(record_key, 256) AS record_key,
  LEFT(record, 2048) AS record, LEFT(actor, 255) AS actor`;

export function readDeadLetters(
  session: Session,
  tables: Tables,
  { after, limit }: { readonly after: number; readonly limit: number },
): Promise<DeadLetterReport[]> {
  return select(session, tables, sql`WHERE version > ${after} ORDER BY version LIMIT ${limit}`);
}

/**
 * The newest dead letter of each key that is still withheld. No write can replace one whose key is
 * unusable, so that stands until the reconciler has passed it and made it a finding.
 */
export async function readStandingDeadLetters(
  session: Session,
  tables: Tables,
  { verified, limit }: { readonly verified: number; readonly limit: number },
): Promise<{ count: number; newest: DeadLetterReport[] }> {
  const standing = standingAfter(tables, verified);
  const [row = {}] = await session.query(sql`SELECT COUNT(*) AS n FROM ${standing}`);
  const count = read.integer(row, 'n');
  const rest = sql`JOIN ${standing} USING (version) ORDER BY version DESC LIMIT ${limit}`;
  return { count, newest: count === 0 ? [] : await select(session, tables, rest) };
}

export interface WithheldQuery {
  readonly verified: number;
  readonly text?: string;
  readonly before?: number;
  readonly limit: number;
}

/** A page of the same. Each has the key that it withholds, which is in the one spelling, or is empty. */
export async function readWithheld(
  session: Session,
  tables: Tables,
  { verified, text, before = Number.MAX_SAFE_INTEGER, limit }: WithheldQuery,
): Promise<(DeadLetterReport & { readonly withheldKey: string })[]> {
  const searched = [sql`withheld_key`, sql`record_key`, sql`reason`, sql`actor`];
  const matches =
    text === undefined ? [sql`TRUE`] : searched.map((one) => session.dialect.contains(one, text));
  const rows = await session.query(sql`
    SELECT ${COLUMNS}, withheld_key FROM ${tables.deadLetter}
    JOIN ${standingAfter(tables, verified)} USING (version)
    WHERE version < ${before} AND (${list(matches, ' OR ')}) ORDER BY version DESC LIMIT ${limit}`);
  return rows.map((row) => ({ ...letterIn(row), withheldKey: read.text(row, 'withheld_key') }));
}

/** How many standing dead letters have each reason, the commonest first. */
export async function countReasons(
  session: Session,
  tables: Tables,
  verified: number,
): Promise<{ reason: string; keys: number }[]> {
  const rows = await session.query(sql`
    SELECT reason, COUNT(*) AS n FROM ${tables.deadLetter}
    JOIN ${standingAfter(tables, verified)} USING (version)
    GROUP BY reason ORDER BY n DESC, reason LIMIT ${MAX_REASONS}`);
  return rows.map((row) => ({ reason: read.text(row, 'reason'), keys: read.integer(row, 'n') }));
}

function standingAfter(tables: Tables, verified: number): Statement {
  return sql`(
    SELECT MAX(letter.version) AS version, skip.record_key AS withheld_key
    FROM ${tables.deadLetter} AS letter
    JOIN ${tables.journal} AS skip ON skip.version = letter.version
    LEFT JOIN ${tables.latest} AS latest ON latest.record_key = skip.record_key
    WHERE latest.op = 'skip' OR (skip.record_key = '' AND letter.version > ${verified})
    GROUP BY skip.record_key) AS standing`;
}

async function select(
  session: Session,
  tables: Tables,
  rest: Statement,
): Promise<DeadLetterReport[]> {
  const rows = await session.query(sql`SELECT ${COLUMNS} FROM ${tables.deadLetter} ${rest}`);
  return rows.map(letterIn);
}

function letterIn(row: Row): DeadLetterReport {
  return {
    version: read.integer(row, 'version'),
    reason: read.text(row, 'reason'),
    op: read.optionalText(row, 'op'),
    key: read.optionalText(row, 'record_key'),
    record: read.optionalText(row, 'record'),
    actor: read.optionalText(row, 'actor'),
  };
}
