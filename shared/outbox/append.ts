import type { Queued } from '../base/index.js';
import { MAX_RECORD_BYTES, tooLarge, type SourceDefinition } from '../feed/index.js';
import type { Author } from '../runtime/trace.js';
import { tablesOf } from '../schema/index.js';
import { sql, verbatim, type Transaction } from '../sql/index.js';
import type { Announcement } from '../table/index.js';

/** Well under the smallest usual limit on a MariaDB packet, however the text is encoded. */
const MAX_STATEMENT_CHARACTERS = 2 * 1024 * 1024;
const MAX_SHOWN_CHARACTERS = 2048;

/** Beside a trigger, a `put` whose record the source has itself read from the table. */
export const STORED_OP = 'stored';

export interface OutboxChange extends Author {
  /** `withhold` has `{reason, row}` for its record, and becomes a dead letter with that reason. */
  readonly op: 'put' | 'delete' | 'withhold';
  readonly key: string;
  /** JSON, or absent for a delete. */
  readonly record?: string;
}

export function changeAnnouncing(
  key: string,
  actor: string,
  announcement: Announcement,
): OutboxChange {
  const record = JSON.stringify(announcement.record);
  const isLarge = record.length > MAX_RECORD_BYTES;
  const reason = announcement.reason ?? (isLarge ? tooLarge(Buffer.byteLength(record)) : undefined);
  if (reason === undefined) return { op: 'put', key, record, actor };
  const row = isLarge ? record.slice(0, MAX_SHOWN_CHARACTERS) : announcement.record;
  return { op: 'withhold', key, record: JSON.stringify({ reason, row }), actor };
}

/**
 * Call this in the business transaction, after the statements that wrote or locked the rows. It is the
 * row's lock that puts one key's outbox ids in commit order.
 */
export function appendToOutbox(
  session: Transaction,
  definition: SourceDefinition,
  changes: readonly OutboxChange[],
): Queued<unknown> {
  const put = definition.capture === 'trigger' ? STORED_OP : 'put';
  const isTraced = changes.some(({ traceContext }) => traceContext !== undefined);
  const columns = ['op', 'record_key', 'record', 'actor', ...(isTraced ? ['trace_context'] : [])];
  const types = columns.map(() => 'text' as const);
  const batches: (string | null)[][][] = [];
  let characters = Infinity;
  for (const { op, key, record = null, actor, traceContext = null } of changes) {
    if (characters > MAX_STATEMENT_CHARACTERS) {
      batches.push([]);
      characters = 0;
    }
    const row = [op === 'put' ? put : op, key, record, actor];
    batches.at(-1)?.push(isTraced ? [...row, traceContext] : row);
    characters += key.length + (record?.length ?? 0) + (traceContext?.length ?? 0);
  }
  return session.executeAll(
    batches.map(
      (rows) =>
        sql`INSERT INTO ${tablesOf(definition).outbox} (${verbatim(columns.join(', '))})
        ${session.dialect.rows(types, rows)}`,
    ),
  );
}
