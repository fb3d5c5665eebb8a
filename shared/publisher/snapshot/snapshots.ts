import pLimit from 'p-limit';
import { asError, ControlfeedError } from '../../base/index.js';
import { samePosition, type Position } from '../../feed/index.js';
import {
  SumMismatch,
  type LatestGuard,
  type LatestStore,
  type LatestView,
  type SnapshotFormat,
} from '../../journal/index.js';
import { firstStartUnfinished } from '../probe.js';
import type { Spool, SpoolFolder } from './spool.js';

const MAX_READERS = 500;
/** Bounds the disk that slow readers can hold. Past it, the readers of the oldest are cut off. */
const MAX_SPOOLS = 8;
/** A snapshot is a function of its position, so it is served again while the head stays. A small one is not worth it. */
const MIN_KEPT_BYTES = 4 * 1024 * 1024;
const KEPT_MS = 60_000;

interface Reader {
  readonly signal: AbortSignal;
  resolve(chunks: AsyncIterable<Uint8Array>): void;
  reject(error: Error): void;
}

/** Readers who have the same thing to wait for before a read. */
interface Queue {
  readonly sync: boolean;
  readonly waiting: Set<Reader>;
  isServed: boolean;
}

export interface SnapshotsOptions {
  readonly store: LatestStore;
  readonly guard: LatestGuard;
  readonly folder: SpoolFolder;
  readonly format: SnapshotFormat;
  /** Throws if the source may not serve one. With `sync`, all that has committed is first journalled. */
  readonly prepare: (sync: boolean) => Promise<unknown>;
}

/**
 * Serves snapshots from `latest`. One read runs at a time, for all who arrived before it began. It goes
 * to a temporary file at the database's pace, so a slow reader holds neither a transaction nor memory.
 */
export class Snapshots {
  readonly counts = { reads: 0, served: 0 };
  /** Rises while a read goes on, whether or not it has anything to send. */
  progress = 0;
  /** Apart, so that an outbox that cannot be drained holds up only those who asked for that. */
  private readonly synced: Queue = { sync: true, waiting: new Set(), isServed: false };
  private readonly prompt: Queue = { sync: false, waiting: new Set(), isServed: false };
  private readonly inTurn = pLimit(1);
  /** Oldest first, each with those who are reading it. */
  private readonly spools = new Map<Spool, Set<Reader>>();
  private kept:
    { readonly spool: Spool; readonly head: Position; readonly timer: NodeJS.Timeout } | undefined;
  private readers = 0;

  constructor(private readonly options: SnapshotsOptions) {}

  /** The caller must abort the signal when it has finished, which is what frees the file. */
  open(signal: AbortSignal, { sync = true } = {}): Promise<AsyncIterable<Uint8Array>> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      if (this.readers >= MAX_READERS) {
        const message = `${MAX_READERS} snapshots are being sent already; try again shortly`;
        throw new ControlfeedError('TOO_MANY_REQUESTS', message);
      }
      const reader = { signal, resolve, reject };
      const queue = sync ? this.synced : this.prompt;
      this.readers += 1;
      queue.waiting.add(reader);
      signal.addEventListener('abort', () => {
        this.readers -= 1;
        queue.waiting.delete(reader);
        reject(new ControlfeedError('STOPPING', 'the reader of the snapshot has gone'));
      });
      if (!queue.isServed) void this.serve(queue);
    });
  }

  dropKept(): void {
    const { kept } = this;
    this.kept = undefined;
    clearTimeout(kept?.timer);
    if (kept !== undefined) this.discardIfUnwanted(kept.spool);
  }

  private async serve(queue: Queue): Promise<void> {
    queue.isServed = true;
    while (queue.waiting.size > 0) {
      const readers = [...queue.waiting];
      queue.waiting.clear();
      try {
        await this.options.prepare(queue.sync);
        await this.inTurn(() => this.read(readers));
      } catch (error) {
        for (const reader of readers) reader.reject(asError(error));
      }
    }
    queue.isServed = false;
  }

  private async read(readers: readonly Reader[]): Promise<void> {
    const { store, guard, format } = this.options;
    const serve = async (view: LatestView): Promise<void> => {
      if (!view.firstStartFinished) throw firstStartUnfinished();
      this.counts.served += readers.length;
      const { kept } = this;
      if (kept !== undefined && samePosition(kept.head, view.head)) {
        this.keep(kept.spool, kept.head);
        this.share(kept.spool, readers);
        return;
      }
      this.dropKept();
      this.counts.reads += 1;
      const build = (spool: Spool): Promise<void> => spool.fill(guard.build(view, format));
      const spool = await this.newSpool();
      this.share(spool, readers);
      try {
        await build(spool).catch(async (error: unknown) => {
          if (!(error instanceof SumMismatch) || !(await spool.rewind())) throw error;
          await build(spool);
        });
      } catch (error) {
        this.discard(spool, asError(error));
        throw error;
      }
      if (!spool.isClosed && spool.bytes >= MIN_KEPT_BYTES) this.keep(spool, view.head);
    };
    await store.read(serve, () => (this.progress += 1));
  }

  private async newSpool(): Promise<Spool> {
    const [oldest] = this.spools.keys();
    if (oldest !== undefined && this.spools.size >= MAX_SPOOLS) {
      this.discard(oldest, new ControlfeedError('TIMEOUT', 'the snapshot was read too slowly'));
    }
    const spool = await this.options.folder.create();
    this.spools.set(spool, new Set());
    return spool;
  }

  private share(spool: Spool, readers: readonly Reader[]): void {
    const reading = this.spools.get(spool);
    for (const reader of readers.filter(({ signal }) => !signal.aborted)) {
      reading?.add(reader);
      reader.signal.addEventListener('abort', () => {
        reading?.delete(reader);
        this.discardIfUnwanted(spool);
      });
      reader.resolve(spool.read());
    }
    this.discardIfUnwanted(spool);
  }

  private keep(spool: Spool, head: Position): void {
    clearTimeout(this.kept?.timer);
    this.kept = { spool, head, timer: setTimeout(() => this.dropKept(), KEPT_MS).unref() };
  }

  private discardIfUnwanted(spool: Spool): void {
    if (spool === this.kept?.spool || this.spools.get(spool)?.size !== 0) return;
    this.discard(spool, new ControlfeedError('STOPPING', 'no one is reading the snapshot'));
  }

  private discard(spool: Spool, reason: Error): void {
    this.spools.delete(spool);
    // A file with no name and no readers has nothing left to lose if closing it fails.
    spool.close(reason).catch(() => undefined);
  }
}
