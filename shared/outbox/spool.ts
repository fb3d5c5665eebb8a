import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { open, unlink, type FileHandle } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const READ_BYTES = 64 * 1024;

/** A temporary file with one writer, and any number of readers that each follow at their own pace. */
export class Spool {
  private readonly changes = new EventEmitter().setMaxListeners(0);
  private size = 0;
  private state: 'growing' | 'complete' | Error = 'growing';

  private constructor(private readonly file: FileHandle) {}

  static async create(): Promise<Spool> {
    const path = join(tmpdir(), `controlfeed-${randomUUID()}`);
    const file = await open(path, 'wx+', 0o600);
    // With no name, the file goes with its handle, however the process ends.
    await unlink(path);
    return new Spool(file);
  }

  get isClosed(): boolean {
    return this.state instanceof Error;
  }

  async append(bytes: Uint8Array): Promise<void> {
    if (this.state instanceof Error) throw this.state;
    await this.file.appendFile(bytes);
    this.size += bytes.length;
    this.changes.emit('change');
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
      if (offset < this.size) {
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
