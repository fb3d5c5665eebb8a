/**
 * A tombstone says that a file has left the table. Only another tool's vacuum needs one: it deletes a file
 * that is neither live nor tombstoned, once the file is older than the table's stated retention. To keep
 * them all in every checkpoint makes the log grow with the square of the commits.
 *
 * So the table states twice the retention. A file that was live for less than one retention is then spared by
 * its age, for as long as time travel needs it. The rest were all live one retention ago, so they are no more
 * than the buckets, and were written before any of the others.
 */
import { compareKeys } from '../feed/index.js';
import type { TombstoneRule } from './delta/state.js';
import { ownFile } from './layout.js';
import { bucketsOf } from './properties.js';

export function statedRetention(retentionMs: number): Record<string, string> {
  const interval = `interval ${Math.ceil((2 * retentionMs) / 1000)} seconds`;
  return {
    'delta.deletedFileRetentionDuration': interval,
    'delta.logRetentionDuration': interval,
  };
}

export function tombstonesFor(retentionMs: number): TombstoneRule {
  return (state) => {
    const sinceMs = Date.now() - retentionMs;
    const unexpired = [...state.tombstones.values()].filter(
      ({ deletionTimestamp }) => (deletionTimestamp ?? 0) >= sinceMs,
    );
    // A path of ours begins with the version that wrote it. Another tool's tells nothing.
    const own = unexpired.filter(({ path }) => ownFile(path) !== undefined);
    return [
      ...unexpired.filter(({ path }) => ownFile(path) === undefined),
      ...own.sort((a, b) => compareKeys(a.path, b.path)).slice(0, bucketsOf(state)),
    ];
  };
}
