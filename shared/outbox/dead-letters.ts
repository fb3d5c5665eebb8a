import { z } from 'zod';
import { read, sql, type Session } from '../sql/index.js';
import type { Tables } from './tables.js';

export const deadLetterSchema = z.object({
  version: z.int().describe('Of the skip entry that stands in its place'),
  reason: z.string(),
  op: z.string().optional(),
  key: z.string().optional(),
  record: z.string().optional().describe('The first 2048 characters; the table has all of it'),
  actor: z.string().optional(),
});

export async function readDeadLetters(
  session: Session,
  tables: Tables,
  { after, limit }: { readonly after: number; readonly limit: number },
): Promise<z.infer<typeof deadLetterSchema>[]> {
  const rows = await session.query(sql`
    SELECT version, reason, LEFT(op, 32) AS op, LEFT(record_key, 256) AS record_key,
      LEFT(record, 2048) AS record, LEFT(actor, 255) AS actor
    FROM ${tables.deadLetter} WHERE version > ${after} ORDER BY version LIMIT ${limit}`);
  return rows.map((row) => ({
    version: read.integer(row, 'version'),
    reason: read.text(row, 'reason'),
    op: read.optionalText(row, 'op'),
    key: read.optionalText(row, 'record_key'),
    record: read.optionalText(row, 'record'),
    actor: read.optionalText(row, 'actor'),
  }));
}
