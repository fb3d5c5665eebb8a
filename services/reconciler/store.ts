import type { Position } from '../../shared/feed/index.js';
import type { StoredRow, StoreTraits } from './compare.js';

/** Anything that is derived from a journal. Each method throws if the store cannot be read. */
export interface Store {
  readonly name: string;
  /** How far it has got. Absent if that cannot be told just now. */
  frontier(): Promise<Position | undefined>;
  /** Absent if only its frontier can be checked. */
  readonly contents?: Contents;
}

export interface Contents extends StoreTraits {
  /** The rows of these keys, all from one moment. */
  read(keys: readonly string[]): Promise<Reading>;
  /** The next keys in the store's own order. None means the end. */
  keysAfter(after: string | undefined, limit: number): Promise<string[]>;
  /** How many rows have no key to be read by, in a store that can have such rows. */
  countKeyless?(): Promise<number>;
}

export interface Reading {
  readonly position: Position;
  readonly rows: ReadonlyMap<string, readonly StoredRow[]>;
  /** Keys whose rows are ahead of the position. Each will have a new entry, and is checked then. */
  readonly pending: ReadonlySet<string>;
}
