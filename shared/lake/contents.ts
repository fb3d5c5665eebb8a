import pLimit from 'p-limit';
import { z } from 'zod';
import { parseJson, refuse, type Parsed } from '../base/index.js';
import { compareKeys } from '../feed/index.js';
import { KEY_COLUMN, type Columns } from './columns.js';
import { DataFile, firstNotBelow } from './data-file.js';
import { storagePath, type Add } from './delta/actions.js';
import type { DeltaState } from './delta/state.js';
import { digestOfBytes, ownFile } from './layout.js';
import type { Properties } from './properties.js';
import { BUCKET_TAG } from './publication.js';
import { decodeSetAside, type SetAside } from './set-aside.js';
import type { Storage } from './storage/storage.js';

const MAX_READS_AT_ONCE = 4;

const statsSchema = z.object({ minValues: z.object({ [KEY_COLUMN]: z.string() }) });

export interface Damage {
  readonly path: string;
  readonly isAbsent: boolean;
  readonly reason: string;
  /** Whose keys it held: a bucket's, those set aside, or, in another tool's file, any. */
  readonly holds: number | 'set-aside' | 'any';
  /** One key that it held, by the log's statistics. */
  readonly firstKey: string | undefined;
}

/** All that a table holds at one Delta version, with every file checked. */
export class Contents {
  readonly files: { readonly isOwn: boolean; readonly data: DataFile }[] = [];
  readonly setAside = new Map<string, SetAside>();
  readonly damage: Damage[] = [];
  private sortedKeys: string[] | undefined;

  private constructor(private readonly storage: Storage) {}

  static async read(
    storage: Storage,
    columns: Columns,
    { files }: DeltaState,
    { setAside }: Properties,
  ): Promise<Contents> {
    const contents = new Contents(storage);
    await pLimit(MAX_READS_AT_ONCE).map([...files.values()], async (add) => {
      const bucket = ownFile(add.path) && add.tags?.[BUCKET_TAG];
      const holds = bucket ? Number(bucket) : 'any';
      const data = await contents.load(add, holds, (bytes) => DataFile.read(columns, bytes));
      if (data !== undefined) contents.files.push({ isOwn: holds !== 'any', data });
    });
    if (setAside !== undefined) {
      const keys = await contents.load({ path: setAside }, 'set-aside', decodeSetAside);
      for (const line of keys ?? []) contents.setAside.set(line.key, line);
    }
    contents.damage.sort((a, b) => compareKeys(a.path, b.path));
    return contents;
  }

  /** In byte order, each once. */
  keysAfter(after: string, limit: number): string[] {
    // Sorted files make sorted runs, which the sort only has to merge.
    this.sortedKeys ??= [...this.files.flatMap(({ data }) => data.keys), ...this.setAside.keys()]
      .sort(compareKeys)
      .filter((key, at, keys) => key !== keys[at - 1]);
    const from = firstNotBelow(this.sortedKeys, `${after}\0`);
    return this.sortedKeys.slice(from, from + limit);
  }

  private async load<T>(
    file: Pick<Add, 'path' | 'stats'>,
    holds: Damage['holds'],
    decode: (bytes: Uint8Array) => Parsed<T> | Promise<Parsed<T>>,
  ): Promise<T | undefined> {
    const { path } = file;
    const place = storagePath(file);
    const bytes = place === undefined ? undefined : await this.storage.get(place);
    const named = ownFile(path)?.digest;

    let outcome: Parsed<T>;
    if (bytes === undefined) outcome = refuse("it is not in the table's folder");
    else if (named !== undefined && named !== digestOfBytes(bytes)) {
      outcome = refuse('its bytes do not match its name');
    } else outcome = await decode(bytes);

    if (outcome.ok) return outcome.value;
    const stats = parseJson(file.stats ?? '');
    const firstKey = statsSchema.safeParse(stats.ok && stats.value).data?.minValues[KEY_COLUMN];
    this.damage.push({
      path,
      holds,
      firstKey,
      isAbsent: bytes === undefined,
      reason: outcome.reason,
    });
    return undefined;
  }
}
