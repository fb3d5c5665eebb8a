import { randomUUID } from 'node:crypto';
import type { Dirent } from 'node:fs';
import { link, mkdir, open, opendir, readFile, rename, rm, rmdir, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { withDeadline } from '../../base/index.js';
import { compareKeys } from '../../feed/index.js';
import { STAGING_FOLDER } from '../layout.js';
import { unavailable, type Storage, type StoredObject } from './storage.js';

/** A network file system can hang. */
const CALL_TIMEOUT_MS = 120_000;
const PAGE_NAMES = 10_000;

/** A table in a folder. A file is written aside and then linked, which fails if the name is taken. */
export class FolderStorage implements Storage {
  constructor(readonly location: string) {}

  get(path: string): Promise<Uint8Array | undefined> {
    return this.call(readFile(join(this.location, path)).catch(unless('ENOENT', undefined)));
  }

  create(path: string, bytes: Uint8Array): Promise<boolean> {
    return this.call(this.write(path, bytes, link).then(() => true, unless('EEXIST', false)));
  }

  replace(path: string, bytes: Uint8Array): Promise<void> {
    return this.call(this.write(path, bytes, rename));
  }

  /** A file may be deleted between being listed and being looked at. */
  async *list(folder: string, startAfter = ''): AsyncGenerator<StoredObject> {
    // A folder that sorts before the start may still hold files that sort after it.
    const within = /^[^/]+\//.exec(startAfter.slice(folder.length))?.[0];
    if (within !== undefined && startAfter.startsWith(folder)) {
      yield* this.list(folder + within, startAfter);
    }
    for (let after: string | undefined = startAfter; after !== undefined;) {
      const page: string[] = await this.call(this.page(folder, after));
      for (const path of page) {
        if (path.endsWith('/')) yield* this.list(path);
        else {
          const stats = stat(join(this.location, path)).catch(unless('ENOENT', undefined));
          const modifiedMs = (await this.call(stats))?.mtimeMs;
          if (modifiedMs !== undefined) yield { path, modifiedMs };
        }
      }
      after = page[PAGE_NAMES - 1];
    }
  }

  async delete(path: string): Promise<void> {
    await this.call(rm(join(this.location, path), { force: true }));
    if (path.startsWith(STAGING_FOLDER) || !path.includes('/')) return;
    // It fails unless that was the folder's last file.
    await rmdir(join(this.location, dirname(path))).catch(() => undefined);
  }

  close(): void {
    // Nothing is held open.
  }

  private async write(path: string, bytes: Uint8Array, publish: typeof link): Promise<void> {
    const target = join(this.location, path);
    const aside = join(this.location, STAGING_FOLDER, randomUUID());
    for (const folder of [dirname(aside), dirname(target)]) await makeFolder(folder);
    try {
      const file = await open(aside, 'wx');
      await file
        .writeFile(bytes)
        .then(() => file.sync())
        .finally(() => file.close());
      await publish(aside, target);
    } finally {
      await rm(aside, { force: true });
    }
    await sync(dirname(target));
  }

  /** The first paths after one, a folder's with its `/`. A table's own folder has a name for each commit. */
  private async page(folder: string, after: string): Promise<string[]> {
    const first = (paths: string[]): string[] => paths.sort(compareKeys).slice(0, PAGE_NAMES);
    const entries = opendir(join(this.location, folder), { bufferSize: 1024 });
    let paths: string[] = [];
    for await (const entry of await entries.catch(unless<Dirent[]>('ENOENT', []))) {
      const path = `${folder}${entry.name}${entry.isDirectory() ? '/' : ''}`;
      if (compareKeys(path, after) > 0) paths.push(path);
      if (paths.length === 2 * PAGE_NAMES) paths = first(paths);
    }
    return first(paths);
  }

  private call<T>(work: Promise<T>): Promise<T> {
    const late = (): Error => new Error(`no answer in ${CALL_TIMEOUT_MS} ms`);
    return withDeadline(work, CALL_TIMEOUT_MS, late).catch((error: unknown) => {
      throw unavailable(this.location, error);
    });
  }
}

/** A new folder's name is durable only once its parent has been synced. */
async function makeFolder(folder: string): Promise<void> {
  // EEXIST here means a file in the way, and must not be taken for a name that a rival won.
  const first = await mkdir(folder, { recursive: true }).catch((cause: unknown) => {
    throw new Error(cause instanceof Error ? cause.message : `cannot make ${folder}`, { cause });
  });
  if (first === undefined) return;
  for (let made = folder; made.length >= first.length; made = dirname(made)) {
    await sync(dirname(made));
  }
}

async function sync(folder: string): Promise<void> {
  const handle = await open(folder, 'r');
  await handle.sync().finally(() => handle.close());
}

function unless<T>(code: string, instead: T): (error: unknown) => T {
  return (error) => {
    if (error instanceof Error && 'code' in error && error.code === code) return instead;
    throw error;
  };
}
