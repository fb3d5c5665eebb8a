import { ControlfeedError, errorOf, hasCode, type JsonObject } from '../base/index.js';
import { checkRecord, type CheckedRecord, type SourceDefinition } from '../feed/index.js';
import type { Runtime } from '../runtime/host.js';
import type { Author } from '../runtime/trace.js';
import { tablesOf } from '../schema/index.js';
import type { Database } from '../sql/index.js';
import { ChangeSet, type Binding } from './change-set.js';
import type { Change, Written } from './change.js';
import { Writer } from './writer.js';

/**
 * `create` leaves an existing row alone. `amend` works the record out from the row, under its lock. A
 * database drops spaces that do not fit from the end of a text, and `refusesCuts` makes that an error.
 */
export type Write<R> =
  | { readonly op: 'put' | 'create'; readonly record: R; readonly refusesCuts?: boolean }
  | { readonly op: 'amend'; readonly key: string; amend(row: JsonObject | undefined): R }
  | { readonly op: 'delete'; readonly key: string };

export interface WritesOptions<R extends JsonObject> extends Pick<Runtime, 'clock' | 'log'> {
  readonly definition: SourceDefinition<R>;
  readonly binding: Binding;
  /** For writes that wait for a lock, and for dry runs. */
  readonly general: Database;
  readonly lane: Database;
  /** Asked again at each commit, since a write may have queued for seconds. */
  readonly assertPrimary: () => void;
  readonly onCommitted: () => void;
}

/** A source's way in: it checks what it is given, and hands it to a `Writer`. */
export class Writes<R extends JsonObject> {
  private readonly writer: Writer<Written>;
  private readonly rehearser: Writer<Written>;
  private readonly changeSet: ChangeSet;

  constructor(private readonly options: WritesOptions<R>) {
    const { definition, binding, general, lane, assertPrimary, onCommitted, clock } = options;
    const changeSet = (this.changeSet = new ChangeSet(tablesOf(definition), binding));
    this.writer = new Writer(async (changes, wait) => {
      assertPrimary();
      const outcomes = await changeSet.commit(wait ? general : lane, changes, wait);
      onCommitted();
      return outcomes;
    }, clock);
    this.rehearser = new Writer(
      (changes, wait) => changeSet.rehearse(general, changes, wait),
      clock,
    );
  }

  submit(write: Write<R>, author: Author, dryRun: boolean): Promise<Written> {
    return (dryRun ? this.rehearser : this.writer).write(this.changeOf(write, author));
  }

  /** A change that has been checked already. */
  apply(change: Change): Promise<Written> {
    return this.writer.write(change);
  }

  /** Makes one transaction of any number of batches. It gives way at a locked row. */
  async inOneCommit(
    work: (
      apply: (changes: readonly Change[]) => Promise<PromiseSettledResult<Written>[]>,
    ) => Promise<void>,
  ): Promise<void> {
    const { general, assertPrimary, onCommitted } = this.options;
    await general.transaction('write-no-wait', async (session) => {
      await work((changes) => this.changeSet.applyEach(session, changes));
      assertPrimary();
    });
    onCommitted();
  }

  private changeOf(write: Write<R>, author: Author): Change {
    const { spell } = this.options.binding.table.keys;
    if (write.op === 'delete') return { ...write, key: spell(write.key), ...author };
    if (write.op === 'amend')
      return {
        ...write,
        key: spell(write.key),
        ...author,
        amend: (row) => this.check(write.amend(row)),
      };
    // Spreading these into one object would cost as much as checking the record.
    const { key, record, canonical } = this.check(write.record);
    const { actor, traceContext } = author;
    const { op, refusesCuts } = write;
    return { op, key: spell(key), record, canonical, refusesCuts, actor, traceContext };
  }

  check(record: JsonObject): CheckedRecord<R> {
    const absent = this.options.definition.keyFields.find(
      (field) => (record[field] ?? null) === null,
    );
    const checked = checkRecord(this.options.definition, record);
    if (checked.ok && absent !== undefined) {
      throw new ControlfeedError(
        'INVALID_INPUT',
        `${absent}: a record needs its whole key, even one that the table would generate`,
      );
    }
    if (!checked.ok) throw errorOf(checked);
    return checked.value;
  }

  /** For the first start and resyncs. */
  async load(changes: readonly Change[]): Promise<void> {
    const { spell } = this.options.binding.table.keys;
    const writes = changes.map((change) =>
      this.writer
        .write(change.op === 'seed' ? { ...change, key: spell(change.key) } : change)
        .catch((error: unknown) => {
          // A table that was there before may be too narrow for a seed row. No retry would help.
          if (change.op !== 'seed' || !hasCode(error, 'VALUE_REFUSED', 'DUPLICATE_ROW'))
            throw error;
          this.options.log.warn({ key: change.key, error }, 'the table refused a row of the seed');
        }),
    );
    await Promise.all(writes);
  }
}
