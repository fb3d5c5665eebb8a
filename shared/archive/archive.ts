import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { ControlfeedError, hasCode, messageOf } from '../base/index.js';
import { BEFORE_ARCHIVE, type Mark } from '../evidence/index.js';
import { readPlace, STAGING_FOLDER, type Storage } from '../lake/index.js';
import type { Settings } from '../runtime/settings.js';
import { fileAt, fileOf, idAfter, patternOf, type ArchiveFile } from './file-name.js';
import type { Hashed, Series } from './series.js';

/** Several times what a prune puts in one. */
const MAX_FILE_BYTES = 256 * 1024 * 1024;

/** One source's part of an archive. Every failure is `ARCHIVE_UNUSABLE`. */
export class Archive {
  constructor(
    /** As the source remembers it. */
    readonly location: string,
    private readonly storage: Storage,
  ) {}

  static async open(url: string, source: string, settings: Settings): Promise<Archive> {
    const place = url.trim() === '' ? undefined : await readPlace('--archive', url, settings);
    if (place !== undefined) return new Archive(place.location, place.open(source));
    throw new ControlfeedError(
      'INVALID_INPUT',
      '--archive: expected a folder or s3://bucket/prefix',
    );
  }

  /** All of a series, whether or not they are on its chain. */
  async list({ name }: { readonly name: string }): Promise<ArchiveFile[]> {
    const objects = await this.objectsIn(`${name}/`);
    return objects.flatMap(({ path }) => fileAt(path) ?? []);
  }

  /** The files that lead to a mark, oldest first. It goes by their names alone. */
  async chain<Item extends Hashed>(series: Series<Item>, end: Mark): Promise<ArchiveFile[]> {
    const byId = new Map((await this.list(series)).map((file) => [file.id, file]));
    const chain: ArchiveFile[] = [];
    for (let { last, id } = end; last > BEFORE_ARCHIVE.last;) {
      const file = byId.get(id);
      if (file?.last !== last)
        throw this.unusable(
          `it lacks the file ${patternOf(series.name, last, id)}, which ends at ${series.unit} ${last}`,
        );
      chain.push(file);
      [last, id] = [Math.min(last, file.first) - 1, file.previousId];
    }
    return chain.reverse();
  }

  /** Throws unless it holds just what its name says. */
  async read<Item extends Hashed>(series: Series<Item>, file: ArchiveFile): Promise<Item[]> {
    const { path, first, last, previousId, id } = file;
    const altered = (how: string): Error =>
      this.unusable(`the file ${path} has been altered: ${how}`);
    const bytes = await this.call(this.storage.get(path));
    if (bytes === undefined) throw this.unusable(`it lacks the file ${path}`);
    const text = await promisify(gunzip)(bytes, { maxOutputLength: MAX_FILE_BYTES }).catch(
      (error: unknown) => {
        throw altered(messageOf(error));
      },
    );
    const lines = text.toString().split('\n');
    if (lines.pop() !== '' || lines.length !== last - first + 1)
      throw altered(`it has ${lines.length} whole lines, and should have ${last - first + 1}`);
    const items = lines.map((line, at) => {
      const item = series.decode(line);
      if (item !== undefined && series.numberOf(item) === first + at && series.isIntact(item))
        return item;
      throw altered(`line ${at + 1} is not what was written for ${series.unit} ${first + at}`);
    });
    if (idAfter(previousId, items.map(series.lasting)) !== id)
      throw altered('it does not match its name');
    return items;
  }

  /** Checks that the items continue the chain, writes them, and reads them back. It may be repeated. */
  async append<Item extends Hashed>(
    series: Series<Item>,
    after: Mark,
    items: readonly Item[],
  ): Promise<{ file: ArchiveFile; mark: Mark; stored: Item[] }> {
    let { last, hash } = after;
    for (const item of items) {
      last += 1;
      if (
        series.numberOf(item) !== last ||
        !series.isIntact(item) ||
        series.hashAfter(hash, item) !== item.hash
      ) {
        const message = `${series.unit} ${last} of the ${series.name} is missing, or does not match its hash`;
        throw new ControlfeedError('JOURNAL_INCONSISTENT', message);
      }
      ({ hash } = item);
    }
    const id = idAfter(after.id, items.map(series.lasting));
    const file = fileOf(series.name, { first: after.last + 1, last, previousId: after.id, id });
    await this.call(this.storage.create(file.path, await encode(series, items)));
    return { file, mark: { last, hash, id }, stored: await this.read(series, file) };
  }

  async replace<Item extends Hashed>(
    series: Series<Item>,
    file: ArchiveFile,
    items: readonly Item[],
  ): Promise<void> {
    await this.call(this.storage.replace(file.path, await encode(series, items)));
  }

  /** Deletes what was being written when a process was killed. One that is still writing would fail, and lose nothing. */
  async sweep(olderThanMs: number): Promise<void> {
    for (const { path, modifiedMs } of await this.objectsIn(STAGING_FOLDER))
      if (modifiedMs <= Date.now() - olderThanMs) await this.call(this.storage.delete(path));
  }

  unusable(fault: string, cause?: unknown): ControlfeedError {
    const message = `the archive at ${this.storage.location} cannot be used: ${fault}`;
    return new ControlfeedError('ARCHIVE_UNUSABLE', message, { cause });
  }

  close(): void {
    this.storage.close();
  }

  private objectsIn(folder: string): Promise<{ path: string; modifiedMs: number }[]> {
    const listing = async (): Promise<{ path: string; modifiedMs: number }[]> => {
      const objects = [];
      for await (const object of this.storage.list(folder)) objects.push(object);
      return objects;
    };
    return this.call(listing());
  }

  private call<T>(work: Promise<T>): Promise<T> {
    return work.catch((error: unknown) => {
      if (!hasCode(error, 'LAKE_UNAVAILABLE', 'LAKE_UNUSABLE')) throw error;
      throw this.unusable(messageOf(error.cause ?? error), error);
    });
  }
}

function encode<Item extends Hashed>(
  series: Series<Item>,
  items: readonly Item[],
): Promise<Buffer> {
  return promisify(gzip)(items.map((item) => `${series.encode(item)}\n`).join(''));
}
