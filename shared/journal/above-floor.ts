import type { Tables } from '../schema/index.js';
import { sql, type Hole, type Statement } from '../sql/index.js';

/**
 * True of every row of the outbox. It spares a scan the deleted ones that the server still keeps: see
 * `OutboxFloor`. It names a second column, since MySQL scans from the start for a read that needs only the key.
 */
export function isAboveFloor(
  { head }: Tables,
  floor: Hole = sql`(SELECT outbox_floor FROM ${head} WHERE singleton = 1)`,
): Statement {
  return sql`id > ${floor} AND (op IS NULL OR op IS NOT NULL)`;
}
