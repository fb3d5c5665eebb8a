import { batchesOf } from '../../base/index.js';
import type { Finding } from '../../evidence/index.js';
import type { Tables } from '../../schema/index.js';
import { sql, tuples, type Session } from '../../sql/index.js';
import { BATCH_ROWS } from './reconciliation-tables.js';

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

  /** Enqueues dead letters again, each given by its version. They are copied inside the database, and stay their writers'. */
  async retry(letters: readonly (Fence & { readonly version: number })[]): Promise<void> {
    const { outbox, deadLetter } = this.tables;
    for (const batch of batchesOf(letters, BATCH_ROWS)) {
      const rows = this.session.dialect.joinByKey(
        deadLetter,
        { version: 'bigint', spelled_key: 'text', expected: 'text' },
        batch.map(({ version, key, entry }) => [version, key, entry.hash]),
      );
      await this.session.execute(sql`
        INSERT INTO ${outbox} (op, record_key, record, actor, expected_hash)
        SELECT op, spelled_key, record, actor, expected FROM ${rows}`);
    }
  }

  async enqueueFenced(op: 're-emit' | 'delete', findings: readonly Fence[]): Promise<void> {
    for (const batch of batchesOf(findings, BATCH_ROWS)) {
      await this.session.execute(sql`
        INSERT INTO ${this.tables.outbox} (op, record_key, actor, expected_hash)
        VALUES ${tuples(batch.map(({ key, entry }) => [op, key, this.actor, entry.hash]))}`);
    }
  }
}
