import { setImmediate as nextTurn } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { RangeMap } from '../replica/range-map.js';
import type { LoadedSnapshot } from '../replica/records.js';
import type { Cause, ReplicaUpdate } from '../replica/replica.js';
import type { Held } from '../replica/held.js';
import type { ReadonlyTable } from '../replica/table.js';

const KEYS_PER_TURN = 2000;

export interface Transition<R> {
  readonly key: string;
  readonly before: Held<R> | undefined;
  readonly after: Held<R> | undefined;
  readonly cause: Cause;
}

/** The difference between what listeners have been told and what a replica holds. */
export class UntoldChanges<R> {
  /** One for each key, so that no outage can make it grow for ever. They are told before the queue. */
  private merged = new RangeMap<Transition<R>>();
  private queue: Transition<R>[] = [];
  /** Good only until something else is noted or told. */
  private prepared:
    { readonly table: ReadonlyTable<R>; difference?: RangeMap<Transition<R>> } | undefined;

  constructor(private readonly held: () => ReadonlyTable<R>) {}

  get isEmpty(): boolean {
    return this.queue.length === 0 && this.merged.size === 0;
  }

  /** For listeners that have been told of nothing that is held. */
  noteAll(): void {
    for (const [key, after] of this.held().entries())
      this.merged.set(key, { key, before: undefined, after, cause: after });
  }

  /** Works out a snapshot's difference ahead of `note`, with other work let in between. */
  async prepare(snapshot: LoadedSnapshot<R>): Promise<void> {
    this.merge();
    const prepared: NonNullable<typeof this.prepared> = (this.prepared = { table: snapshot.table });
    const difference = new RangeMap<Transition<R>>();
    const steps = this.compare(snapshot, difference);
    while (steps.next().done !== true) {
      await nextTurn();
      if (this.prepared !== prepared) return;
    }
    prepared.difference = difference;
  }

  /** Must come before the update is applied. */
  note(update: ReplicaUpdate<R>): void {
    if (update.type === 'vouch') return;
    const { prepared } = this;
    this.prepared = undefined;
    if (update.type === 'replace') {
      const ahead = prepared?.table === update.table ? prepared.difference : undefined;
      this.merged = ahead ?? this.compareAtOnce(update);
      return;
    }
    const table = this.held();
    const inBatch = new Map<string, Held<R> | undefined>();
    for (const { key, held: after, cause } of update.changes) {
      const before = inBatch.has(key) ? inBatch.get(key) : table.get(key);
      if (before !== after) this.queue.push({ key, before, after, cause });
      inBatch.set(key, after);
    }
  }

  /** For while nothing can be told. */
  merge(): void {
    for (const next of this.queue.splice(0)) {
      const { before } = this.merged.get(next.key) ?? next;
      if (before === next.after) this.merged.delete(next.key);
      else this.merged.set(next.key, { ...next, before });
    }
  }

  /** The next to be told: a turn's share of them, or all. */
  take(all: boolean): Transition<R>[] {
    if (this.isEmpty) return [];
    this.prepared = undefined;
    const limit = all ? Infinity : KEYS_PER_TURN;
    const taken: Transition<R>[] = [];
    for (const transition of this.merged.values()) {
      if (taken.length >= limit) break;
      taken.push(transition);
      this.merged.delete(transition.key);
    }
    // The queue has no bound of its own, so none of it is left for a later turn.
    return (this.merged.size > 0 ? taken : taken.concat(this.queue.splice(0))).filter(differs);
  }

  private compareAtOnce(snapshot: LoadedSnapshot<R>): RangeMap<Transition<R>> {
    this.merge();
    const difference = new RangeMap<Transition<R>>();
    Array.from(this.compare(snapshot, difference));
    return difference;
  }

  /** It yields after each turn's share. */
  private *compare(
    { table, position }: LoadedSnapshot<R>,
    difference: RangeMap<Transition<R>>,
  ): Generator<void> {
    const { merged } = this;
    const held = this.held();
    const toldOf = (key: string): Held<R> | undefined => {
      const untold = merged.get(key);
      return untold === undefined ? held.get(key) : untold.before;
    };
    let seen = 0;
    for (const known of [held, merged]) {
      for (const key of known.keys()) {
        const before = table.has(key) ? undefined : toldOf(key);
        if (before !== undefined)
          difference.set(key, { key, before, after: undefined, cause: position });
        if (++seen % KEYS_PER_TURN === 0) yield;
      }
    }
    for (const [key, after] of table.entries()) {
      const transition = { key, before: toldOf(key), after, cause: after };
      if (differs(transition)) difference.set(key, transition);
      if (++seen % KEYS_PER_TURN === 0) yield;
    }
  }
}

/** By content: a repair gives a key a new version, and a restore can give a version new content. */
function differs<R>({ before, after }: Transition<R>): boolean {
  if (before === undefined || after === undefined) return before !== after;
  return !isDeepStrictEqual(before.record, after.record);
}
