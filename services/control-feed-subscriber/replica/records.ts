import { setImmediate as nextTurn } from 'node:timers/promises';
import {
  accept,
  deepFreeze,
  isJsonObject,
  nestsTooDeep,
  parseJson,
  refuse,
  type JsonObject,
  type Refusal,
} from '../../../shared/base/index.js';
import {
  conform,
  MAX_EVIDENCE_CHARACTERS,
  SnapshotReader,
  type Delta,
  type Position,
  type SnapshotRow,
  type SourceDefinition,
  type UsualRow,
} from '../../../shared/feed/index.js';
import type { Held } from './held.js';
import type { Row } from './packed/row.js';
import type { Cause, KeyChange } from './replica.js';
import { Table } from './table.js';
import { isKept, termsOf, type View } from './view.js';

/** A socket that has fallen behind delivers megabytes in one turn, and no read would be served meanwhile. */
const BYTES_PER_TURN = 64 * 1024;
const ROWS_PER_TURN = 500;

export interface LoadedSnapshot<R> {
  readonly table: Table<R>;
  readonly position: Position;
}

/** Checks what `load` left unread, with other work let in between, for as long as the table is wanted. */
export async function checkUnread(table: Table<unknown>, isWanted: () => boolean): Promise<void> {
  while (isWanted() && table.checkUnread(ROWS_PER_TURN)) await nextTurn();
}

/** Turns authentic records into what a replica holds. */
export class Records<R extends JsonObject> {
  constructor(
    private readonly definition: SourceDefinition<R>,
    private readonly view: View<R>,
    private readonly onRefused: (key: string, refusal: string) => void,
  ) {}

  /**
   * Builds a table aside, and counts the rows, kept or not. Throws `SNAPSHOT_INVALID`, or whatever the chunks throw.
   * A record that is packed is left unread, unless the view must see it.
   */
  async load(
    chunks: AsyncIterable<Uint8Array>,
    signal?: AbortSignal,
  ): Promise<LoadedSnapshot<R> & { rows: number }> {
    const table = new Table<R>(this.view.readsAll === true ? { maxObjects: Infinity } : {});
    let [rows, unreadRows] = [0, 0];
    const add = (row: SnapshotRow<JsonObject>): void => {
      rows += 1;
      const held = this.hold(row);
      if (held !== undefined) table.add(row.key, held);
    };
    const addUnread = (row: UsualRow): boolean => {
      const isTaken = table.addUnread(row);
      if (isTaken) unreadRows += 1;
      return isTaken;
    };
    const reader = new SnapshotReader(
      this.definition.name,
      add,
      this.hasFunctions ? undefined : addUnread,
    );
    let bytes = 0;
    for await (const chunk of chunks) {
      signal?.throwIfAborted();
      reader.push(chunk);
      if ((bytes += chunk.length) < BYTES_PER_TURN) continue;
      bytes = 0;
      await nextTurn();
    }
    const position = reader.finish();
    if (unreadRows > 0) {
      table.judgeUnread({
        throughVersion: position.version,
        judge: (row) => this.judgeText(row),
        onReplaced: (key, held) => this.report(key, held),
      });
    }
    return { table, position, rows: rows + unreadRows };
  }

  changesIn(deltas: readonly (Pick<Delta, 'op' | 'key' | 'record'> & Cause)[]): KeyChange<R>[] {
    return deltas
      .filter(({ key }) => key !== '')
      .map((delta) => {
        const held = delta.op === 'delete' ? undefined : this.hold(delta);
        deepFreeze(held?.record);
        return { key: delta.key, held, cause: delta };
      });
  }

  private get hasFunctions(): boolean {
    return this.view.where !== undefined || this.view.indexes !== undefined;
  }

  private hold(row: SnapshotRow<JsonObject>): Held<R> | undefined {
    const held = this.judge(row);
    this.report(row.key, held);
    return held;
  }

  /** Gives nothing for a record that is not kept. A withheld key is always kept: the filter cannot judge it. */
  private judge(row: SnapshotRow<JsonObject>): Held<R> | undefined {
    const held = this.conformed(row);
    if (held.record === undefined || !this.hasFunctions) return held;
    const { view } = this;
    const { version } = held;
    const record = deepFreeze(held.record);
    const kept = isKept(view, record);
    if (!kept.ok) return withheld(version, record, kept);
    if (!kept.value) return undefined;
    if (view.indexes === undefined) return held;
    const terms = termsOf(view.indexes, record);
    if (!terms.ok) return withheld(version, record, terms);
    return { version, record, terms: terms.value };
  }

  private conformed({ key, version, record }: SnapshotRow<JsonObject>): Held<R> {
    if (record === undefined) return { version, record };
    const checked = conform(this.definition, record, key);
    return checked.ok ? { version, record: checked.value } : withheld(version, record, checked);
  }

  /** The text is the rest of a snapshot's line, in which a later release may put more after the record. */
  private judgeText({ key, version, json }: Row): Held<R> {
    const alone = parseJson(json);
    const line = alone.ok ? accept({ record: alone.value }) : parseJson(`{"record":${json}}`);
    const { record, withheld: isWithheld }: JsonObject =
      line.ok && isJsonObject(line.value) ? line.value : {};
    if (isWithheld === true) return { version, record: undefined };
    if (!isJsonObject(record) || nestsTooDeep(record))
      return withheld(version, {}, refuse('its line in the snapshot has no record'));
    const held = this.conformed({ key, version, record });
    deepFreeze(held.record);
    return held;
  }

  private report(key: string, held: Held<unknown> | undefined): void {
    if (held?.refused !== undefined) this.onRefused(key, held.refused.reason);
  }
}

/** It is no cause for a quarantine, since a new snapshot would hold the record too. */
function withheld(version: number, record: JsonObject, refusal: Refusal): Held<never> {
  const reason = refusal.reason.slice(0, MAX_EVIDENCE_CHARACTERS);
  return { version, record: undefined, refused: { record, reason } };
}
