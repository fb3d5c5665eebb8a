/** TraderX takes new ids from a MariaDB sequence. Where there is one, it stays the only dispenser. */
import { hasTable, tableNamesOf } from '../../shared/schema/index.js';
import { account } from '../../shared/sources/index.js';
import { identifier, list, read, sql, type Session } from '../../shared/sql/index.js';

/** `accounts.id` has 32 bits there. Moving the sequence to an id this high would use it up. */
const MAX_ID_TO_PASS = 2_000_000_000;

export async function hasSequence(session: Session): Promise<boolean> {
  if (session.dialect.name !== 'mysql') return false;
  const found = await session.query(sql`
    SELECT 1 FROM information_schema.tables
    WHERE table_schema = DATABASE() AND table_name = 'accounts_seq' AND table_type = 'SEQUENCE'`);
  return found.length > 0;
}

export async function drawFromSequence(session: Session, count: number): Promise<number[]> {
  const draws = Array.from({ length: count }, () => sql`SELECT NEXTVAL(accounts_seq) AS id`);
  const rows = await session.query(list(draws, ' UNION ALL '));
  return rows.map((row) => read.integer(row, 'id'));
}

/** TraderX does not look whether an id is free, so the sequence must pass those that clients chose. */
export async function moveSequencePastUsedIds(session: Session): Promise<void> {
  if (!(await hasSequence(session))) return;
  const ids = [sql`SELECT id FROM accounts`];
  const { latest, outbox } = tableNamesOf(account);
  for (const table of [latest, outbox]) {
    if (!(await hasTable(session, table))) continue;
    ids.push(sql`SELECT CAST(record_key AS SIGNED) FROM ${identifier(table)}`);
  }
  const [row = {}] = await session.query(
    sql`SELECT MAX(id) AS id FROM (${list(ids, ' UNION ALL ')}) AS used WHERE id <= ${MAX_ID_TO_PASS}`,
  );
  // SETVAL never moves a sequence back.
  const highest = read.optionalInteger(row, 'id') ?? 0;
  await session.query(sql`SELECT SETVAL(accounts_seq, ${highest})`);
}
