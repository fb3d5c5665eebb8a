import { setImmediate as nextTurn } from 'node:timers/promises';
import { deepFreeze, type JsonObject, type Refusal } from '../../../shared/base/index.js';
import {
  conform,
  MAX_EVIDENCE_CHARACTERS,
  SnapshotReader,
  type Delta,
  type Position,
  type SnapshotRow,
  type SourceDefinition,
} from '../../../shared/feed/index.js';
import type { Cause, KeyChange } from './replica.js';
import { Table, type Held } from './table.js';
import { isKept, termsOf, type View } from './view.js';

/** A socket that has fallen behind delivers megabytes in one turn, and no read would be served meanwhile. */
const BYTES_PER_TURN = 64 * 1024;

export interface LoadedSnapshot<R> {
  readonly table: Table<R>;
  readonly position: Position;
}

/** Turns authentic records into what a replica holds. */
export class Records<R extends JsonObject> {
  constructor(
    private readonly definition: SourceDefinition<R>,
    private readonly view: View<R>,
    private readonly onRefused: (key: string, refusal: string) => void,
  ) {}

  /** Builds a table aside, and counts the rows, kept or not. Throws `SNAPSHOT_INVALID`, or whatever the chunks throw. */
  async load(
    chunks: AsyncIterable<Uint8Array>,
    signal?: AbortSignal,
  ): Promise<LoadedSnapshot<R> & { rows: number }> {
    const table = new Table<R>(this.view.readsAll === true ? { maxObjects: Infinity } : {});
    let rows = 0;
    const reader = new SnapshotReader(this.definition.name, (row, json) => {
      rows += 1;
      const held = this.hold(row);
      if (held !== undefined) table.add(row.key, held, json);
    });
    let bytes = 0;
    for await (const chunk of chunks) {
      signal?.throwIfAborted();
      reader.push(chunk);
      if ((bytes += chunk.length) < BYTES_PER_TURN) continue;
      bytes = 0;
      await nextTurn();
    }
    return { table, position: reader.finish(), rows };
  }

  changesIn(deltas: readonly (Pick<Delta, 'op' | 'key' | 'record'> & Cause)[]): KeyChange<R>[] {
    return deltas
      .filter(({ key }) => key !== '')
      .map((delta) => ({
        key: delta.key,
        held: delta.op === 'delete' ? undefined : this.hold(delta),
        cause: delta,
      }));
  }

  /** Gives nothing for a record that is not kept. A withheld key is always kept: the filter cannot judge it. */
  private hold({ key, version, record }: SnapshotRow<JsonObject>): Held<R> | undefined {
    if (record === undefined) return { version, record };
    const { definition, view } = this;
    const checked = conform(definition, record, key);
    if (!checked.ok) return this.withhold(key, version, record, checked);
    const frozen = deepFreeze(checked.value);
    const kept = isKept(view, frozen);
    if (!kept.ok) return this.withhold(key, version, record, kept);
    if (!kept.value) return undefined;
    if (view.indexes === undefined) return { version, record: frozen };
    const terms = termsOf(view.indexes, frozen);
    if (!terms.ok) return this.withhold(key, version, record, terms);
    return { version, record: frozen, terms: terms.value };
  }

  /** It is no cause for a quarantine, since a new snapshot would hold the record too. */
  private withhold(key: string, version: number, record: JsonObject, refusal: Refusal): Held<R> {
    const reason = refusal.reason.slice(0, MAX_EVIDENCE_CHARACTERS);
    this.onRefused(key, reason);
    return { version, record: undefined, refused: { record, reason } };
  }
}
