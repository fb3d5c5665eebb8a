import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { open, statfs, unlink, type FileHandle } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ControlfeedError, messageOf } from '../../base/index.js';

const READ_BYTES = 64 * 1024;
/** Readers get nothing before one of these, so that most failures can be answered with their cause. */
const HELD_BACK_BYTES = 1024 * 1024;
const HELD_BACK_MS = 1000;

/** The temporary folder, and whether it has room. */
export class SpoolFolder {
  private failure: { readonly error: ControlfeedError; readonly bytes: number } | undefined;

  get fault(): ControlfeedError | undefined {
    return this.failure?.error;
  }

  /** Throws `SPOOL_UNAVAILABLE`. After a failure it does so at once, until there is more room than that had. */
  async create(): Promise<Spool> {
    const { failure } = this;
    const fail = (cause: unknown, bytes: number): never => {
      const message = `a snapshot cannot be written to ${tmpdir()} (TMPDIR): ${messageOf(cause)}`;
      const error = new ControlfeedError('SPOOL_UNAVAILABLE', message, { cause });
      this.failure = { error, bytes };
      throw error;
    };
    if (failure !== undefined) {
      const { bavail, bsize } = await statfs(tmpdir()).catch((error: unknown) => fail(error, 0));
      if (bavail * bsize <= failure.bytes) throw failure.error;
    }
    const spool = await Spool.create(fail).catch((error: unknown) => fail(error, 0));
    this.failure = undefined;
    return spool;
  }

  /** So that a fault ends when it is mended, and not only when someone next wants a snapshot. */
  async recheck(): Promise<void> {
    if (this.failure === undefined) return;
    const spool = await this.create().catch(() => undefined);
    await spool?.close(new Error('it was only a trial'));
  }
}

/** Told of a failed write, and of how large the file would have been. It throws. */
type OnFailure = (cause: unknown, bytes: number) => never;

/** A temporary file with one writer, and any number of readers that each follow at their own pace. */
export class Spool {
  private readonly changes = new EventEmitter().setMaxListeners(0);
  private size = 0;
  private isHeldBack = false;
  private state: 'growing' | 'complete' | Error = 'growing';

  private constructor(
    private readonly file: FileHandle,
    private readonly onFailure: OnFailure | undefined,
  ) {}

  static async create(onFailure?: OnFailure): Promise<Spool> {
    const path = join(tmpdir(), `controlfeed-${randomUUID()}`);
    const file = await open(path, 'ax+', 0o600);
    // With no name, the file goes with its handle, however the process ends.
    await unlink(path);
    return new Spool(file, onFailure);
  }

  get bytes(): number {
    return this.size;
  }

  get isClosed(): boolean {
    return this.state instanceof Error;
  }

  async append(bytes: Uint8Array): Promise<void> {
    if (this.state instanceof Error) throw this.state;
    await this.file.appendFile(bytes).catch((error: unknown) => {
      if (!this.isClosed) this.onFailure?.(error, this.size + bytes.length);
      throw error;
    });
    this.size += bytes.length;
    this.changes.emit('change');
  }

  /** Appends them all, and completes it. */
  async fill(chunks: AsyncIterable<Uint8Array>): Promise<void> {
    const untilMs = performance.now() + HELD_BACK_MS;
    this.isHeldBack = true;
    for await (const bytes of chunks) {
      this.isHeldBack &&= this.size < HELD_BACK_BYTES && performance.now() < untilMs;
      await this.append(bytes);
    }
    this.isHeldBack = false;
    this.complete();
  }

  /** Empties it, unless a reader may have had some. Says whether it did. */
  async rewind(): Promise<boolean> {
    if (!this.isHeldBack || this.isClosed) return false;
    await this.file.truncate();
    this.size = 0;
    return true;
  }

  complete(): void {
    if (this.state === 'growing') this.state = 'complete';
    this.changes.emit('change');
  }

  /** Frees the file. The writer, and readers that have not finished, get the error. */
  async close(reason: Error): Promise<void> {
    if (this.isClosed) return;
    this.state = reason;
    this.changes.emit('change');
    await this.file.close();
  }

  async *read(): AsyncGenerator<Uint8Array> {
    for (let offset = 0; ;) {
      if (this.state instanceof Error) throw this.state;
      if (offset < this.size && !this.isHeldBack) {
        const buffer = Buffer.allocUnsafe(Math.min(READ_BYTES, this.size - offset));
        const { bytesRead } = await this.file.read(buffer, 0, buffer.length, offset);
        offset += bytesRead;
        yield buffer.subarray(0, bytesRead);
      } else if (this.state === 'complete') {
        return;
      } else {
        await once(this.changes, 'change');
      }
    }
  }
}
