import { randomUUID } from 'node:crypto';
import { link, mkdir, open, readdir, readFile, rename, rm, rmdir, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { withDeadline } from '../../base/index.js';
import { compareKeys } from '../../feed/index.js';
import { STAGING_FOLDER } from '../layout.js';
import { unavailable, type Storage, type StoredObject } from './storage.js';

/** A network file system can hang. */
const CALL_TIMEOUT_MS = 120_000;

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

  async list(folder: string, startAfter = ''): Promise<StoredObject[]> {
    const found = await this.call(this.walk(folder, startAfter));
    return found.sort((a, b) => compareKeys(a.path, b.path));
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

  /** A file may be deleted between being listed and being looked at. */
  private async walk(folder: string, startAfter: string): Promise<StoredObject[]> {
    const found: StoredObject[] = [];
    const entries = readdir(join(this.location, folder), { withFileTypes: true });
    for (const entry of await entries.catch(unless('ENOENT', []))) {
      const path = folder + entry.name;
      if (entry.isDirectory()) {
        for (const object of await this.walk(`${path}/`, startAfter)) found.push(object);
      } else if (path > startAfter) {
        const stats = await stat(join(this.location, path)).catch(unless('ENOENT', undefined));
        if (stats !== undefined) found.push({ path, modifiedMs: stats.mtimeMs });
      }
    }
    return found;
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
