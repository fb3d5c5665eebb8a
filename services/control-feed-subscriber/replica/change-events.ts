import { isDeepStrictEqual } from 'node:util';
import type { JsonObject } from '../../../shared/base/index.js';
import type { Held, Replica, ReplicaUpdate } from './replica.js';

export interface Transition<R> {
  readonly key: string;
  readonly before: Held<R> | undefined;
  readonly after: Held<R> | undefined;
}

/**
 * Applies updates to a replica, and tells of each key that they change. It tells only while the replica
 * is ready, and outside the subscriber's own turn, so that whoever is told can read it, or close it.
 */
export class Changes<R extends JsonObject> {
  /** Nothing is worked out while this is unset. */
  tell: ((transition: Transition<R>) => void) | undefined;
  private queue: Transition<R>[] = [];
  /** What came while it was not ready: one for each key, so that no outage can make it grow for ever. */
  private readonly missed = new Map<string, Transition<R>>();
  private isFlushDue = false;
  /** Until then no one can have read it, so whoever listens by then is told of all that it holds. */
  private hasBeenReady = false;

  constructor(private readonly replica: Replica<R>) {}

  apply(update: ReplicaUpdate<R>): void {
    const { replica, queue } = this;
    if (this.tell && this.hasBeenReady)
      for (const one of this.transitionsOf(update)) queue.push(one);
    replica.apply(update);
    if (!this.hasBeenReady && replica.isReady) {
      this.hasBeenReady = true;
      const all = this.tell ? replica.unchecked.table.entries() : [];
      for (const [key, after] of all) queue.push({ key, before: undefined, after });
    }
    if (this.isFlushDue || this.queue.length + this.missed.size === 0) return;
    this.isFlushDue = true;
    queueMicrotask(() => this.flush());
  }

  private flush(): void {
    const { queue, missed } = this;
    this.isFlushDue = false;
    this.queue = [];
    if (!this.replica.isReady) {
      for (const next of queue)
        missed.set(next.key, { ...(missed.get(next.key) ?? next), after: next.after });
      return;
    }
    const all = [...missed.values(), ...queue];
    missed.clear();
    for (const transition of all) if (differs(transition)) this.tell?.(transition);
  }

  private *transitionsOf(update: ReplicaUpdate<R>): Generator<Transition<R>> {
    const { table } = this.replica.unchecked;
    if (update.type === 'advance') {
      const inBatch = new Map<string, Held<R> | undefined>();
      for (const { key, held } of update.changes) {
        yield { key, before: inBatch.has(key) ? inBatch.get(key) : table.get(key), after: held };
        inBatch.set(key, held);
      }
    } else if (update.type === 'replace') {
      for (const [key, before] of table.entries()) {
        if (update.table.get(key) === undefined) yield { key, before, after: undefined };
      }
      for (const [key, after] of update.table.entries()) {
        const transition = { key, before: table.get(key), after };
        if (differs(transition)) yield transition;
      }
    }
  }
}

/** By content: a repair gives a key a new version, and a restore can give a version new content. */
function differs<R>({ before, after }: Transition<R>): boolean {
  if (before === undefined || after === undefined) return before !== after;
  return !isDeepStrictEqual(before.record, after.record);
}
