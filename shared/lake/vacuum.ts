import { storagePath } from './delta/actions.js';
import type { DeltaLog } from './delta/log.js';
import { ownFile, SET_ASIDE_FOLDER, STAGING_FOLDER } from './layout.js';
import type { Storage, StoredObject } from './storage/storage.js';

/** A file that no log entry names may belong to another tool's commit that is still under way. */
const UNCOMMITTED_GRACE_MS = 24 * 3_600_000;

export interface VacuumOptions {
  readonly retentionMs: number;
  /** The file of keys set aside that the log's state names. */
  readonly setAside: string | undefined;
  readonly signal: AbortSignal;
}

/** Deletes what no version needs that was current within the retention. Returns how many files. */
export async function vacuum(
  storage: Storage,
  log: DeltaLog,
  { retentionMs, setAside, signal }: VacuumOptions,
): Promise<number> {
  const { version, files, tombstones } = log.state;
  const sinceMs = Date.now() - retentionMs;
  const live = new Set([...files.values()].map(storagePath));
  const removedMs = new Map(
    [...tombstones.values()].map((remove) => [storagePath(remove), remove.deletionTimestamp ?? 0]),
  );
  const old = (await storage.list('')).filter(({ modifiedMs }) => modifiedMs < sinceMs);
  const versionOf = (path: string): number | undefined => ownFile(path)?.deltaVersion;
  // These have no tombstones. One has expired once a later one has stood for the whole retention.
  const settledSetAside = old
    .flatMap(({ path }) => (path.startsWith(SET_ASIDE_FOLDER) ? (versionOf(path) ?? []) : []))
    .reduce((newest, one) => (one <= version ? Math.max(newest, one) : newest), -1);

  const hasExpired = ({ path, modifiedMs }: StoredObject): boolean => {
    if (live.has(path) || path === setAside) return false;
    if (path.startsWith(SET_ASIDE_FOLDER)) return (versionOf(path) ?? Infinity) < settledSetAside;
    const isAbandoned = modifiedMs < Date.now() - UNCOMMITTED_GRACE_MS;
    if (path.startsWith(STAGING_FOLDER)) return isAbandoned;
    if (/(^|\/)[_.]/.test(path) || !path.endsWith('.parquet')) return false;
    const atMs = removedMs.get(path);
    if (atMs !== undefined) return atMs < sinceMs;
    const own = versionOf(path);
    return own === undefined ? isAbandoned : own <= version;
  };

  const expired = old.filter(hasExpired);
  for (const { path } of expired) {
    signal.throwIfAborted();
    await storage.delete(path);
  }
  return expired.length + (await log.cleanUp(sinceMs));
}
