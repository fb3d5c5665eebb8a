import type { JsonObject } from '../../../shared/base/index.js';
import {
  bucketOf,
  type Bucket,
  type Columns,
  type LakeRow,
  type SetAside,
} from '../../../shared/lake/index.js';
import type { ReadonlyTable } from '../index.js';

interface Slot {
  readonly keys: Set<string>;
  /** Rises with each change, so that one made during a commit is not taken to be in it. */
  revision: number;
  refused?: { revision: number; count: number };
  /** What its keys came to when they were last published. */
  published?: { revision: number; digest: string | undefined; setAside: readonly SetAside[] };
}

/** The fold at one moment. It shares only frozen records with the replica, which may move on. */
export interface Capture {
  readonly buckets: readonly Bucket[];
  readonly setAside: readonly SetAside[];
  /** Says what each bucket came to, so that it is passed over until it changes. */
  remember(digests: readonly (string | undefined)[]): void;
}

/** A replica's keys by bucket, so that a commit costs only what the buckets that changed cost. */
export class Buckets {
  private readonly slots: Slot[];

  constructor(
    readonly count: number,
    private readonly table: ReadonlyTable<JsonObject>,
    private readonly columns: Columns,
  ) {
    this.slots = Array.from({ length: count }, () => ({ keys: new Set(), revision: 0 }));
    for (const key of table.keys()) this.touch(key);
  }

  /** Call it after the table has changed. */
  touch(key: string): void {
    const slot = this.slots[bucketOf(key, this.count)];
    if (slot === undefined) return;
    slot.revision += 1;
    if (this.table.get(key) === undefined) slot.keys.delete(key);
    else slot.keys.add(key);
  }

  /** How many records the table cannot hold. */
  countRefused(): number {
    let total = 0;
    for (const slot of this.slots) {
      if (slot.refused?.revision !== slot.revision) {
        const { length } = this.read(slot).setAside.filter(({ state }) => state === 'refused');
        slot.refused = { revision: slot.revision, count: length };
      }
      total += slot.refused.count;
    }
    return total;
  }

  capture(isLive: (digest: string) => boolean): Capture {
    const parts = this.slots.map((slot) => {
      const { revision, published } = slot;
      const digest = published?.revision === revision ? published.digest : undefined;
      const isSettled = published !== undefined && digest !== undefined && isLive(digest);
      return {
        slot,
        revision,
        ...(isSettled ? { bucket: digest, setAside: published.setAside } : this.read(slot)),
      };
    });
    return {
      buckets: parts.map(({ bucket }) => bucket),
      setAside: parts.flatMap(({ setAside }) => setAside),
      remember(digests) {
        for (const [at, { slot, revision, setAside }] of parts.entries()) {
          slot.published = { revision, digest: digests[at], setAside };
        }
      },
    };
  }

  private read({ keys }: Slot): { bucket: LakeRow[]; setAside: SetAside[] } {
    const bucket: LakeRow[] = [];
    const setAside: SetAside[] = [];
    for (const key of keys) {
      const held = this.table.get(key);
      if (held === undefined) continue;
      const { version, record, refused } = held;
      const reason = record === undefined ? refused?.reason : this.columns.faultOf(record);
      if (reason !== undefined) {
        setAside.push({
          key,
          version,
          state: 'refused',
          reason,
          record: record ?? refused?.record,
        });
      } else if (record === undefined) setAside.push({ key, version, state: 'withheld' });
      else bucket.push({ key, version, record });
    }
    return { bucket, setAside };
  }
}
