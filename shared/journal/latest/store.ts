/** The table `latest` and the journal that it stands for. The simulation implements these too. */
import type { Position, SnapshotRow } from '../../feed/index.js';

/** Pages of the keys that are present or withheld, in byte order. A range keeps to keys of those lengths. */
export type LatestPages = (keyBytes?: KeyBytes) => AsyncIterable<SnapshotRow<string>[]>;

export interface KeyBytes {
  readonly least: number;
  readonly most: number;
}

/** The keys after one, up to and including another. Either end may be open. */
export interface KeyRange {
  readonly after: string | undefined;
  readonly through: string | undefined;
}

export interface AuditedPage {
  readonly range: KeyRange;
  /** What `latest` should give for the range. */
  readonly rows: readonly SnapshotRow<string>[];
  /** Keys whose rows there are wrong, missing or in excess. */
  readonly damaged: readonly string[];
}

/** All from one moment. */
export interface LatestView {
  readonly head: Position;
  readonly firstStartFinished: boolean;
  /** As the sequencer has kept it, which goes astray when it replaces a damaged row, or older code runs. */
  readonly runningSum: number;
  /** What the last audit found must be added to that. Absent before the first. */
  readonly sumOffset: number | undefined;
  readonly stored: LatestPages;
  /** The same from the journal, at several times the cost. Both of these check what they read. */
  readonly folded: LatestPages;
  audit(): AsyncIterable<AuditedPage>;
}

export interface LatestStore {
  /** `onProgress` is called at each answer of the database, which may be many between two pages. */
  read<T>(work: (view: LatestView) => Promise<T>, onProgress?: () => void): Promise<T>;
  /** Rebuilds a range from the journal as it is now, with evidence. */
  mend(range: KeyRange, damaged: readonly string[]): Promise<void>;
  setSumOffset(offset: number): Promise<void>;
}
