/** What a server says of itself. Each answer is the best that an ordinary login can get. */
import type { Database } from './database.js';
import type { Session } from './session.js';
import type { Statement } from './statement.js';

export interface ServerIdentity {
  /** Lasts through a restart. It differs on a standby once it is promoted, and on another server. */
  readonly lineage: string;
  /** Tells two running servers apart, even of one lineage. */
  readonly instance: string;
}

export interface OldestSnapshot {
  /** The same for as long as it is the same snapshot. */
  readonly id: string;
  readonly holder: string;
  /** If the login may see it. */
  readonly seconds?: number;
}

export interface Server {
  identify(session: Session): Promise<ServerIdentity>;
  /** Whether other servers take writes to the same database, and so share none of this one's locks. */
  hasManyWriters(session: Session): Promise<boolean>;
  /** Describes a lock that keeps writers from the whole of one of these tables. */
  findTableLock(database: Database, tables: readonly Statement[]): Promise<string | undefined>;
  /** Whether a commit has been waiting for a synchronous standby for longer than one should. */
  isWaitingForStandby(database: Database): Promise<boolean>;
  /** The one that keeps deleted rows from being cleared away. */
  findOldestSnapshot(database: Database): Promise<OldestSnapshot | 'hidden' | undefined>;
  /**
   * Begins a watch on the ids that an outbox has handed out so far. Once none of them can still turn up unseen,
   * it gives the lowest above a floor that has a row, committed or not, or else Infinity.
   */
  watchIds(database: Database, table: Statement): Promise<IdWatch>;
}

export type IdWatch = (floor: number, elapsedMs: number) => Promise<number | undefined>;
