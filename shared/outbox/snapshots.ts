import { asError, ControlfeedError, type Position, type SnapshotRow } from '../feed/index.js';
import type { Database, Statement } from '../sql/index.js';
import { readStatus } from './journal-reads.js';
import { readLatest } from './latest-pages.js';
import { firstStartUnfinished } from './probe.js';
import { Spool } from './spool.js';
import type { Tables } from './tables.js';

const MAX_READERS = 500;
/** Bounds the disk that slow readers can hold. Past it, the readers of the oldest are cut off. */
const MAX_SPOOLS = 8;

/** Pages of the keys that are present or withheld, in byte order, narrowed by a condition if one is given. */
export type LatestPages = (where?: Statement) => AsyncIterable<SnapshotRow<string>[]>;

/** Turns one consistent read into bytes. */
export type SnapshotFormat = (head: Position, pages: LatestPages) => AsyncIterable<Uint8Array>;

interface Reader {
  readonly signal: AbortSignal;
  resolve(chunks: AsyncIterable<Uint8Array>): void;
  reject(error: Error): void;
}

export interface SnapshotsOptions {
  readonly database: Database;
  readonly tables: Tables;
  readonly format: SnapshotFormat;
  /** Resolves once everything committed so far is in the journal. */
  readonly catchUp: () => Promise<unknown>;
}

/**
 * Serves snapshots from `latest`. One read runs at a time, for all who arrived before it began. It goes
 * to a temporary file at the database's pace, so a slow reader holds neither a transaction nor memory.
 */
export class Snapshots {
  readonly counts = { reads: 0, served: 0 };
  private readonly waiting = new Set<Reader>();
  private readonly spools = new Set<Spool>();
  private readers = 0;
  private reading = false;

  constructor(private readonly options: SnapshotsOptions) {}

  /** The caller must abort the signal when it has finished, which is what frees the file. */
  open(signal: AbortSignal): Promise<AsyncIterable<Uint8Array>> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      if (this.readers >= MAX_READERS) {
        const message = `${MAX_READERS} snapshots are being sent already; try again shortly`;
        throw new ControlfeedError('TOO_MANY_REQUESTS', message);
      }
      const reader = { signal, resolve, reject };
      this.readers += 1;
      this.waiting.add(reader);
      signal.addEventListener('abort', () => {
        this.readers -= 1;
        this.waiting.delete(reader);
        reject(new ControlfeedError('STOPPING', 'the reader of the snapshot has gone'));
      });
      if (!this.reading) void this.serve();
    });
  }

  private async serve(): Promise<void> {
    this.reading = true;
    while (this.waiting.size > 0) {
      const readers = [...this.waiting];
      this.waiting.clear();
      await this.read(readers).catch((error: unknown) => {
        for (const reader of readers) reader.reject(asError(error));
      });
    }
    this.reading = false;
  }

  private async read(readers: readonly Reader[]): Promise<void> {
    const { database, tables, format, catchUp } = this.options;
    await catchUp();
    const spool = await this.spoolFor(readers);
    try {
      await database.transaction('snapshot', async (session) => {
        const { head, firstStartFinished } = await readStatus(session, tables);
        if (!firstStartFinished) throw firstStartUnfinished();
        this.counts.reads += 1;
        this.counts.served += readers.length;
        for (const reader of readers) reader.resolve(spool.read());
        const pages: LatestPages = (where) => readLatest(session, tables, where);
        for await (const bytes of format(head, pages)) await spool.append(bytes);
      });
      spool.complete();
    } catch (error) {
      this.discard(spool, asError(error));
      throw error;
    }
  }

  private async spoolFor(readers: readonly Reader[]): Promise<Spool> {
    const [oldest] = this.spools;
    if (oldest !== undefined && this.spools.size >= MAX_SPOOLS) {
      this.discard(oldest, new ControlfeedError('TIMEOUT', 'the snapshot was read too slowly'));
    }
    const spool = await Spool.create();
    this.spools.add(spool);
    const discardIfUnread = (): void => {
      if (!readers.every(({ signal }) => signal.aborted)) return;
      this.discard(spool, new ControlfeedError('STOPPING', 'no one is reading the snapshot'));
    };
    for (const { signal } of readers) signal.addEventListener('abort', discardIfUnread);
    discardIfUnread();
    return spool;
  }

  private discard(spool: Spool, reason: Error): void {
    this.spools.delete(spool);
    // A file with no name and no readers has nothing left to lose if closing it fails.
    spool.close(reason).catch(() => undefined);
  }
}
