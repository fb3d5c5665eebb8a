import { batchesOf } from '../../base/index.js';
import { keyFault, type SourceDefinition } from '../../feed/index.js';
import { readRecordPage, recordBytes } from '../../journal/index.js';
import { readChange, type KeyRules } from '../../outbox/index.js';
import { tablesOf } from '../../schema/index.js';
import { read, sql, type Session } from '../../sql/index.js';
import { BATCH_ROWS } from './reconciliation-tables.js';

/**
 * The version of each key's newest dead letter, if today's code would accept it. Any other would only be
 * dead-lettered again. It needs no lock, since the retry itself is fenced.
 */
export async function findRetriable(
  session: Session,
  definition: SourceDefinition,
  rules: KeyRules,
  keys: readonly string[],
): Promise<Map<string, number>> {
  const { journal, deadLetter } = tablesOf(definition);
  const { dialect } = session;
  const retriable = new Map<string, number>();
  const usable = keys.filter((key) => keyFault(key) === undefined);
  for (const batch of batchesOf(usable, BATCH_ROWS)) {
    // The key's newest entry may be a copy of the skip, which has no dead letter of its own.
    const newest = await session.query(sql`
      SELECT record_key, MAX(version) AS version FROM ${journal} AS skip
      WHERE ${dialect.isOneOf(sql`record_key`, batch)}
        AND (SELECT 1 FROM ${deadLetter} WHERE version = skip.version) IS NOT NULL
      GROUP BY record_key`);
    const unread = new Map(
      newest.map((row) => [read.integer(row, 'version'), read.text(row, 'record_key')]),
    );
    for (let isDone = unread.size === 0; !isDone;) {
      const { rows, complete } = await readRecordPage(session, {
        table: deadLetter,
        orderBy: 'version',
        columns: sql`LEFT(op, 32) AS op`,
        where: dialect.isOneOf(sql`version`, [...unread.keys()]),
        limit: BATCH_ROWS,
      });
      for (const row of rows) {
        const version = read.integer(row, 'version');
        const letter = {
          op: read.optionalText(row, 'op') ?? '',
          key: unread.get(version) ?? '',
          record: read.optionalText(row, 'record'),
          recordBytes: recordBytes(row),
        };
        if (readChange(definition, letter, letter.key, rules).ok)
          retriable.set(letter.key, version);
        unread.delete(version);
      }
      isDone = complete || unread.size === 0;
    }
  }
  return retriable;
}
