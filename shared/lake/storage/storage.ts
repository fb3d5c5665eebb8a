import { ControlfeedError, messageOf } from '../../base/index.js';

export interface StoredObject {
  readonly path: string;
  readonly modifiedMs: number;
}

/** The files of one table, by relative paths with `/`. A failure is `LAKE_UNAVAILABLE`. */
export interface Storage {
  /** Holds no secret. */
  readonly location: string;
  /** `undefined` only if the storage says that there is no such file. */
  get(path: string): Promise<Uint8Array | undefined>;
  /** The file appears whole and durable, or not at all. Gives false if it was there already. */
  create(path: string, bytes: Uint8Array): Promise<boolean>;
  /** The same, over whatever is there. */
  replace(path: string, bytes: Uint8Array): Promise<void>;
  /** Every file under a folder, in path order, fetched a page at a time. `folder` is empty, or ends with `/`. */
  list(folder: string, startAfter?: string): AsyncIterable<StoredObject>;
  delete(path: string): Promise<void>;
  close(): void;
}

export function unavailable(location: string, cause: unknown): ControlfeedError {
  const message = `the lake at ${location} is unavailable: ${messageOf(cause)}`;
  return new ControlfeedError('LAKE_UNAVAILABLE', message, { cause });
}
