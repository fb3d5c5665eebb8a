import { batchesOf, type Finding } from '../../feed/index.js';
import { sql, tuples, type Session } from '../../sql/index.js';
import type { Tables } from '../tables.js';
import { BATCH_ROWS } from './books.js';

/** A key, and the entry that must still be its newest. */
export type Fence = Pick<Finding, 'key' | 'entry'>;

/**
 * The repairs that go through the outbox. None can overwrite a newer write: each row names the entry that
 * it expects, which the sequencer checks under the head lock.
 */
export class Repairs {
  constructor(
    private readonly session: Session,
    private readonly tables: Tables,
    private readonly actor: string,
  ) {}

  /** These rows have no content. The sequencer copies it from the journal. */
  reEmit(findings: readonly Finding[]): Promise<void> {
    return this.enqueueFenced('re-emit', findings);
  }

  /** Enqueues the key's dead letter again. It succeeds once the code accepts it. Says if there was one. */
  async retry({ key, entry }: Finding): Promise<boolean> {
    const { outbox, journal, deadLetter } = this.tables;
    // The key's newest entry may be a copy of the skip, which has no dead letter of its own.
    const enqueued = await this.session.execute(sql`
      INSERT INTO ${outbox} (op, record_key, record, actor, expected_hash)
      SELECT letter.op, ${key}, letter.record, ${this.actor}, ${entry.hash}
      FROM ${deadLetter} AS letter JOIN ${journal} AS skip ON skip.version = letter.version
      WHERE skip.record_key = ${key} ORDER BY letter.version DESC LIMIT 1`);
    return enqueued > 0;
  }

  async enqueueFenced(op: 're-emit' | 'delete', findings: readonly Fence[]): Promise<void> {
    for (const batch of batchesOf(findings, BATCH_ROWS)) {
      await this.session.execute(sql`
        INSERT INTO ${this.tables.outbox} (op, record_key, actor, expected_hash)
        VALUES ${tuples(batch.map(({ key, entry }) => [op, key, this.actor, entry.hash]))}`);
    }
  }
}
