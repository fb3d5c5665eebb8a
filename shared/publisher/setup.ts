import { ControlfeedError, type JsonObject } from '../base/index.js';
import type { Peers, SourceDefinition, StreamWriter } from '../feed/index.js';
import type { Host } from '../runtime/host.js';
import type { Log } from '../runtime/log.js';
import type { Step } from '../runtime/supervisor.js';
import { isSourceMigrated, migrateSource } from '../schema/index.js';
import type { Database } from '../sql/index.js';
import type { AfterSeed } from '../table/index.js';
import type { Lanes } from './lanes.js';

export interface SourceSetup<R extends JsonObject> {
  readonly definition: SourceDefinition<R>;
  readonly database: Database;
  readonly stream: StreamWriter;
  readonly peers: Peers;
  readonly runtime: Omit<Host, 'settings'>;
  readonly pollIntervalMs: number;
  /** The loops that look after its connections. */
  readonly chores: (lanes: Lanes, log: Log) => Record<string, Step>;
  /** Whether to migrate at start, or to wait for someone else to. */
  readonly migrate: boolean;
  /** Loaded once in the database's life. */
  readonly seed: readonly R[];
  readonly afterSeed?: AfterSeed;
  /** Set while some subscribers could not see a delete. */
  readonly refusesDeletes?: boolean;
  /** Its changes are few, and an operator waits to see each reach every replica. */
  readonly isUrgent?: boolean;
  /** A replica in this process probes it every second, so its loops may rest while nothing happens. */
  readonly mayRest?: boolean;
}

/** Migrates the source's tables if it may, and otherwise throws unless someone else has. */
export async function ensureMigrated(
  { database, definition, migrate }: SourceSetup<JsonObject>,
  log: Log,
  signal: AbortSignal,
): Promise<void> {
  if (migrate) {
    const steps = await migrateSource(database, definition, signal);
    if (steps > 0) log.info({ steps }, 'migrated the database');
  } else if (!(await isSourceMigrated(database, definition))) {
    const message = 'the database is not migrated; run `controlfeed migrate`';
    throw new ControlfeedError('DATABASE_NOT_MIGRATED', message);
  }
}
