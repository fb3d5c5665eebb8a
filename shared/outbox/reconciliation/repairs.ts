import {
  batchesOf,
  checkRecord,
  ControlfeedError,
  digestOf,
  isJsonObject,
  keyFault,
  type Finding,
  type JsonObject,
  type SourceDefinition,
} from '../../feed/index.js';
import { read, sql, tuples, type Session } from '../../sql/index.js';
import { appendToOutbox } from '../append.js';
import { BusinessTable } from '../business-table.js';
import { sameColumns } from '../columns.js';
import { inconsistent, readNewestEntry } from '../journal-reads.js';
import { deleteRefused } from '../mixed-fleet.js';
import { tablesOf, type Tables } from '../tables.js';
import { BATCH_ROWS } from './books.js';

/** What a repair undid. */
export interface Undone {
  /** With every column. */
  readonly rows: JsonObject[];
  readonly record: JsonObject | null;
}

/** A key, and the entry that must still be its newest. */
type Fence = Pick<Finding, 'key' | 'entry'>;

/**
 * The ways to mend a finding. None can overwrite a newer write. An outbox row names the entry that it
 * expects, which the sequencer checks under the head lock. A business row is written first and checked
 * after, so that a writer who has not committed yet is met at the row's lock.
 */
export class Repairs {
  private readonly table: BusinessTable;
  private readonly tables: Tables;

  constructor(
    private readonly definition: SourceDefinition,
    private readonly session: Session,
    private readonly actor: string,
  ) {
    this.table = new BusinessTable(definition.table);
    this.tables = tablesOf(definition);
  }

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
      SELECT letter.op, letter.record_key, letter.record, ${this.actor}, ${entry.hash}
      FROM ${deadLetter} AS letter JOIN ${journal} AS skip ON skip.version = letter.version
      WHERE skip.record_key = ${key} ORDER BY letter.version DESC LIMIT 1`);
    return enqueued > 0;
  }

  /** Makes the business row what the journal says. Gives nothing if it is that already. */
  async refold(finding: Finding): Promise<Undone | undefined> {
    const { session, table } = this;
    const { key } = finding;
    const stored = await table.lockWhole(session, key);
    const { record, isWithheld } = await this.journalled(finding);
    // The journal does not know what a withheld key's row should be.
    if (isWithheld || this.agrees(stored, record)) return undefined;

    await this.overwrite(key, stored.length, record);
    await this.checkNothingMoved(finding);
    return { rows: stored.map(({ whole }) => whole), record: stored[0]?.record ?? null };
  }

  /** Makes a hand edit the truth: the one in the table, or the one that a repair undid. */
  async adopt(
    { key, status, overwritten, entry: seen }: Finding,
    { refusesDeletes }: { readonly refusesDeletes: boolean },
  ): Promise<void> {
    const { session, table, tables, actor } = this;
    const fault = keyFault(key);
    if (fault !== undefined) throw new ControlfeedError('VALUE_REFUSED', `${fault}; mend the row`);
    const stored = await table.lockWhole(session, key);
    const undone = status === 'repaired' ? overwritten : undefined;
    // The row as it stands is newer than any entry. An edit that was undone is only as new as its finding.
    const newest = undone === undefined ? await readNewestEntry(session, tables, key) : seen;
    const finding = { key, entry: { version: newest?.version ?? 0, hash: newest?.hash ?? '' } };
    if (stored.length > 1) {
      throw new ControlfeedError(
        'CONFLICT',
        'the key has several rows; delete all but the right one',
      );
    }
    const { record } = await this.journalled(finding);
    if (undone !== undefined && !this.agrees(stored, record)) {
      throw new ControlfeedError(
        'CONFLICT',
        'the row has been edited again; run the reconciler first',
      );
    }
    const edit = undone === undefined ? stored[0]?.record : (undone.record ?? undefined);
    if (edit === undefined && refusesDeletes) throw deleteRefused();
    const canonical = edit && this.canonicalOf(edit, record);

    if (undone !== undefined) await this.overwrite(key, stored.length, edit);
    await this.checkNothingMoved(finding);
    // With no row there is no lock to order this after a concurrent insert, so the fence must.
    if (edit === undefined) await this.enqueueFenced('delete', [finding]);
    else await appendToOutbox(session, tables, [{ key, record: canonical, actor }]);
  }

  private agrees(
    [first, second]: readonly { record: JsonObject }[],
    record: JsonObject | undefined,
  ): boolean {
    if (first === undefined || record === undefined) return first === record;
    return second === undefined && sameColumns(this.definition.table.columns, first.record, record);
  }

  /** Fields that have no column cannot have been edited, so they stay. */
  private canonicalOf(edit: JsonObject, journalled: JsonObject = {}): string {
    const mapped = this.definition.table.columns.map(({ field }) => field);
    const extra = Object.entries(journalled).filter(([field]) => !mapped.includes(field));
    const checked = checkRecord(this.definition, { ...Object.fromEntries(extra), ...edit });
    if (checked.ok) return checked.value.canonical;
    throw new ControlfeedError('VALUE_REFUSED', `the row cannot be a record: ${checked.reason}`);
  }

  private async enqueueFenced(op: string, findings: readonly Fence[]): Promise<void> {
    for (const batch of batchesOf(findings, BATCH_ROWS)) {
      await this.session.execute(sql`
        INSERT INTO ${this.tables.outbox} (op, record_key, actor, expected_hash)
        VALUES ${tuples(batch.map(({ key, entry }) => [op, key, this.actor, entry.hash]))}`);
    }
  }

  private async overwrite(
    key: string,
    rows: number,
    record: JsonObject | undefined,
  ): Promise<void> {
    const { session, table } = this;
    if (rows === 1 && record !== undefined) {
      await table.updateExactly(session, { key, record });
      return;
    }
    if (rows > 0) await table.deleteExactly(session, key);
    if (record !== undefined) await table.insert(session, [{ key, record }]);
  }

  /** The content comes from the journal, and never from the report. */
  private async journalled({
    key,
    entry: expected,
  }: Fence): Promise<{ record?: JsonObject; isWithheld: boolean }> {
    const entry = await readNewestEntry(this.session, this.tables, key);
    if ((entry?.hash ?? '') !== expected.hash) throw moved();
    if (entry?.record === undefined) return { isWithheld: entry?.op === 'skip' };
    const record: unknown = digestOf(entry.record) === entry.digest && JSON.parse(entry.record);
    if (isJsonObject(record)) return { record, isWithheld: false };
    throw inconsistent(`the record at version ${entry.version} does not match its digest`);
  }

  /** One statement, so that a row which is being sequenced is seen in one table or the other. */
  private async checkNothingMoved({ key, entry }: Fence): Promise<void> {
    const { session, tables } = this;
    const [row = {}] = await session.query(sql`
      SELECT (SELECT version FROM ${tables.latest} WHERE record_key = ${key}) AS version,
        (SELECT COUNT(*) FROM ${tables.outbox}
         WHERE ${session.dialect.exact(sql`record_key`)} = ${key}) AS pending`);
    const version = read.optionalInteger(row, 'version') ?? 0;
    if (version !== entry.version || read.integer(row, 'pending') > 0) throw moved();
  }
}

function moved(): ControlfeedError {
  return new ControlfeedError(
    'CONFLICT',
    'the key has been written since; run the reconciler again',
  );
}
