import { appendFileSync, renameSync, statSync } from 'node:fs';
import { isSystemError } from './failure.js';

const MAX_LOG_BYTES = 8 * 1024 * 1024;

/** Keeps the newest lines in `path`, and those before them in `path.1`. */
export class LogFile {
  #sizeBytes: number;

  constructor(
    readonly path: string,
    private readonly maxBytes: number = MAX_LOG_BYTES,
  ) {
    this.#sizeBytes = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  }

  write(line: string): void {
    const bytes = Buffer.from(`${line}\n`);
    try {
      if (this.#sizeBytes > 0 && this.#sizeBytes + bytes.length > this.maxBytes) {
        this.#sizeBytes = 0;
        renameSync(this.path, `${this.path}.1`);
      }
      appendFileSync(this.path, bytes, { mode: 0o600 });
      this.#sizeBytes += bytes.length;
    } catch (error) {
      // A full disk or a deleted folder must not end the process that has the others to stop.
      if (!isSystemError(error, 'ENOSPC', 'EDQUOT', 'ENOENT')) throw error;
    }
  }
}
