import type { Action, Add, MetaData, Protocol, Remove, Txn } from './actions.js';

/** A table at one Delta version. */
export class DeltaState {
  /** -1 while there is no table. */
  version = -1;
  checkpointVersion = 0;
  protocol: Protocol | undefined;
  metaData: MetaData | undefined;
  readonly transactions = new Map<string, Txn>();
  readonly files = new Map<string, Add>();
  /** Only those that a `TombstoneRule` has kept, and those since it was last asked. */
  tombstones = new Map<string, Remove>();

  apply(version: number, actions: readonly Action[]): void {
    this.version = version;
    for (const { protocol, metaData, txn, add, remove } of actions) {
      this.protocol = protocol ?? this.protocol;
      this.metaData = metaData ?? this.metaData;
      if (txn) this.transactions.set(txn.appId, txn);
      if (remove) {
        this.files.delete(remove.path);
        this.tombstones.set(remove.path, remove);
      }
      if (add) {
        this.tombstones.delete(add.path);
        this.files.set(add.path, add);
      }
    }
  }

  thin(rule: TombstoneRule | undefined): void {
    this.tombstones = new Map(rule?.(this).map((remove) => [remove.path, remove]));
  }
}

/** Chooses the tombstones that are still needed. Without one, none is. */
export type TombstoneRule = (state: DeltaState) => Remove[];
