import { sql, type Session } from '../sql/index.js';
import type { Tables } from './tables.js';

export interface OutboxChange {
  readonly key: string;
  /** JSON, or absent for a delete. */
  readonly record: string | undefined;
  readonly actor: string;
}

/**
 * Call this in the business transaction, after the statements that wrote or locked the rows. It is the
 * row's lock that puts one key's outbox ids in commit order.
 */
export async function appendToOutbox(
  session: Session,
  tables: Tables,
  changes: readonly OutboxChange[],
): Promise<void> {
  if (changes.length === 0) return;
  const rows = changes.map(({ key, record, actor }) => [
    record === undefined ? 'delete' : 'put',
    key,
    record ?? null,
    actor,
  ]);
  await session.execute(
    sql`INSERT INTO ${tables.outbox} (op, record_key, record, actor)
      ${session.dialect.rows(['text', 'text', 'text', 'text'], rows)}`,
  );
}
