import type { Database, DatabaseOptions } from '../sql/index.js';

/** Far longer than a standby that is there takes to answer. */
const STANDBY_PATIENCE_MS = 500;

/**
 * For all that has no lane. With the lanes, and the spare connection, that makes
 * `POOL_SIZE`. An urgent write is better made on the primary alone than not at all.
 */
export function generalPool(isUrgent: boolean): DatabaseOptions {
  return { size: 5, standbyMs: isUrgent ? STANDBY_PATIENCE_MS : undefined };
}

/** A source's connections, divided so that work which is stuck cannot take those of work which is not. */
export interface Lanes {
  /** Only short reads of the engine's own tables. */
  readonly probing: Database;
  /** Merged commits, which never wait for a row's lock. */
  readonly writing: Database;
  readonly sequencing: Database;
  /** Reads of the journal and `latest`: the relay, snapshots, replicas that catch up, the status. */
  readonly reading: Database;
}

export function lanesBeside(general: Database): Lanes {
  return {
    probing: general.beside({ size: 1, isReserved: true }),
    writing: general.beside({ size: 1, isReserved: true, standbyMs: general.options.standbyMs }),
    // Entries that a failover loses are made again from their outbox rows, or go with them.
    sequencing: general.beside({ size: 1, isReserved: true, standbyMs: STANDBY_PATIENCE_MS }),
    reading: general.beside({ size: 3 }),
  };
}
