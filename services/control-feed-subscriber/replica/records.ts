import { deepFreeze, type JsonObject } from '../../../shared/base/index.js';
import {
  conform,
  MAX_EVIDENCE_CHARACTERS,
  SnapshotReader,
  type Delta,
  type Position,
  type SnapshotRow,
  type SourceDefinition,
} from '../../../shared/feed/index.js';
import { Table, type Held, type KeyChange } from './replica.js';

export interface LoadedSnapshot<R> {
  readonly table: Table<R>;
  readonly position: Position;
}

/** Turns authentic records into what a replica holds. */
export class Records<R extends JsonObject> {
  constructor(
    private readonly definition: SourceDefinition<R>,
    private readonly onRefused: (key: string, refusal: string) => void,
  ) {}

  /** Builds a table aside. Throws `SNAPSHOT_INVALID`, or whatever the chunks throw. */
  async load(chunks: AsyncIterable<Uint8Array>): Promise<LoadedSnapshot<R>> {
    const table = new Table<R>();
    const reader = new SnapshotReader(this.definition.name, (row) =>
      table.set(row.key, this.hold(row)),
    );
    for await (const chunk of chunks) reader.push(chunk);
    return { table, position: reader.finish() };
  }

  changesIn(deltas: readonly Delta[]): KeyChange<R>[] {
    return deltas
      .filter(({ key }) => key !== '')
      .map((delta) => ({
        key: delta.key,
        held: delta.op === 'delete' ? undefined : this.hold(delta),
      }));
  }

  /** A record that the schema refuses is withheld, not quarantined: a new snapshot would hold it too. */
  private hold({ key, version, record }: SnapshotRow<JsonObject>): Held<R> {
    if (record === undefined) return { version, record };
    const checked = conform(this.definition, record, key);
    if (checked.ok) return { version, record: deepFreeze(checked.value) };
    const refusal = checked.reason.slice(0, MAX_EVIDENCE_CHARACTERS);
    this.onRefused(key, refusal);
    return { version, record: undefined, refused: { record, reason: refusal } };
  }
}
