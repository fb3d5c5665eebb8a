import {
  ControlfeedError,
  quote,
  type Clock,
  type JsonObject,
} from '../../../shared/base/index.js';
import type { Annotations, Position } from '../../../shared/feed/index.js';
import type { Held } from './held.js';
import { Table, type ReadonlyTable } from './table.js';

export interface KeyChange<R> {
  readonly key: string;
  /** Absent if the key was deleted, or its record is not kept. */
  readonly held: Held<R> | undefined;
  readonly cause: Cause;
}

/** The entry that changed a key. */
export interface Cause extends Annotations {
  readonly version: number;
}

/** What a subscriber tells the keeper of its records. Each has been verified. */
export type ReplicaUpdate<R> =
  | {
      readonly type: 'replace';
      readonly table: Table<R>;
      readonly position: Position;
      /** Whether it comes from the cache. It may then be of any age, until it is vouched for. */
      readonly isSaved?: boolean;
    }
  | {
      readonly type: 'advance';
      readonly changes: readonly KeyChange<R>[];
      readonly position: Position;
    }
  /** The records may be served until this moment, and not after. A quarantine sets it in the past. */
  | { readonly type: 'vouch'; readonly untilMs: number; readonly doubt?: Doubt };

/** Keys with changes that have committed and are not in the journal. Their own bound ends sooner. */
export interface Doubt {
  readonly keys: ReadonlySet<string>;
  readonly untilMs: number;
}

/** Throws `RECORD_WITHHELD`. */
export function recordIn<R>(key: string, held: Held<R> | undefined): R | undefined {
  if (held === undefined || held.record !== undefined) return held?.record;
  const cause = held.refused?.reason ?? `its change at version ${held.version} is a dead letter`;
  throw new ControlfeedError('RECORD_WITHHELD', `${quote(key)} is withheld: ${cause}`);
}

const NO_KEYS: ReadonlySet<string> = new Set();

/**
 * One source's records in memory. The staleness bound is checked on each read and not by a timer, so
 * a process that was paused cannot serve one old answer before it notices.
 */
export class Replica<R extends JsonObject = JsonObject> {
  private table = new Table<R>();
  private at: Position | undefined;
  private vouchedUntilMs = -Infinity;
  private doubt: Doubt | undefined;

  constructor(
    readonly source: string,
    private readonly clock: Clock,
  ) {}

  get isReady(): boolean {
    return this.clock.nowMs() < this.vouchedUntilMs;
  }

  /** Keys that are known to have changed in a way that it has not been told. */
  get pendingKeys(): ReadonlySet<string> {
    return this.doubt?.keys ?? NO_KEYS;
  }

  /** Those, once they are past the bound. They are refused, present or not. */
  get staleKeys(): ReadonlySet<string> {
    const { doubt } = this;
    return doubt === undefined || this.clock.nowMs() < doubt.untilMs ? NO_KEYS : doubt.keys;
  }

  /** What is held, ready or not. It is for reports and recovery, and never for decisions. */
  get unchecked(): { readonly table: ReadonlyTable<R>; readonly position: Position | undefined } {
    return { table: this.table, position: this.at };
  }

  /** The table, for reads in this turn of the event loop of all but `staleKeys`. Throws `REPLICA_NOT_READY`. */
  current(): ReadonlyTable<R> {
    if (this.isReady) return this.table;
    throw new ControlfeedError('REPLICA_NOT_READY', `the ${this.source} replica is not ready`);
  }

  /** `undefined` means that the key does not exist. Throws `REPLICA_NOT_READY` or `RECORD_WITHHELD`. */
  get(key: string): R | undefined {
    const held = this.current().get(key);
    if (this.staleKeys.has(key)) {
      const message = `${quote(key)} has a change that the ${this.source} source cannot journal yet`;
      throw new ControlfeedError('REPLICA_NOT_READY', message);
    }
    return recordIn(key, held);
  }

  apply(update: ReplicaUpdate<R>): void {
    switch (update.type) {
      case 'replace':
        this.table = update.table;
        this.at = update.position;
        break;
      case 'advance':
        for (const { key, held } of update.changes) this.table.set(key, held);
        this.at = update.position;
        break;
      case 'vouch':
        this.vouchedUntilMs = update.untilMs;
        this.doubt = update.doubt;
        break;
    }
  }
}
