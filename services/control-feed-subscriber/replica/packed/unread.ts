import type { Held } from '../held.js';
import type { PackedRows } from './packed-rows.js';
import type { Row } from './row.js';

export interface Judge<R> {
  /** The version of the snapshot that the rows came in. Any later row was checked as a delta. */
  readonly throughVersion: number;
  /** It must change nothing. */
  readonly judge: (row: Row) => Held<R>;
  readonly onReplaced: (key: string, held: Held<unknown>) => void;
}

/** A snapshot's rows that were packed without being parsed. None may be served on trust until all have been checked. */
export class Unread<R> {
  private readonly rest: Iterator<Row>;

  constructor(
    private readonly packed: PackedRows,
    private readonly by: Judge<R>,
  ) {
    this.rest = packed.rows()[Symbol.iterator]();
  }

  /** Gives nothing for a row that is not one of these. */
  read(row: Row): Held<R> | undefined {
    return row.version <= this.by.throughVersion ? this.by.judge(row) : undefined;
  }

  /** Goes on through so many, and has each replaced that cannot stay as it is. Says whether there may be more. */
  check(limit: number, replace: (key: string, held: Held<R>) => void): boolean {
    for (let n = 0; n < limit; n++) {
      const next = this.rest.next();
      if (next.done === true) return false;
      const { key, version, json } = next.value;
      const held = this.by.judge(next.value);
      // Its line may have more than the record, and a schema may have written to what it was given.
      const isAsPacked = held.record !== undefined && JSON.stringify(held.record) === json;
      if (isAsPacked || this.packed.get(key)?.version !== version) continue;
      replace(key, held);
      this.by.onReplaced(key, held);
    }
    return true;
  }
}
