import { isTakenBy, type Erasure } from '../evidence/index.js';
import type { Entry } from '../feed/index.js';
import type { Archive } from './archive.js';
import type { ArchiveFile } from './file-name.js';
import { JOURNAL } from './series.js';

/** By key, as the source has them on record at the moment of the call. */
export type ReadErasures = () => Promise<ReadonlyMap<string, readonly Erasure[]>>;

/**
 * Takes erased records out of a file, and returns how many. An erasure is recorded before it looks at any file, and
 * whoever writes a file then asks for the erasures. So one of the two meets the record, even if they run at once.
 * `stored` is what the file held, if the caller has just read it.
 */
export async function scrub(
  archive: Archive,
  file: ArchiveFile,
  readErasures: ReadErasures,
  stored?: readonly Entry[],
): Promise<number> {
  for (let total = 0; ;) {
    const entries = (total === 0 ? stored : undefined) ?? (await archive.read(JOURNAL, file));
    const erasures = await readErasures();
    const isDoomed = (entry: Entry): boolean =>
      entry.record !== undefined &&
      (erasures.get(entry.key)?.some((one) => isTakenBy(one, entry)) ?? false);
    const count = entries.filter(isDoomed).length;
    if (count === 0) return total;
    total += count;
    const kept = entries.map((entry) =>
      isDoomed(entry) ? { ...entry, record: undefined } : entry,
    );
    await archive.replace(JOURNAL, file, kept);
  }
}
