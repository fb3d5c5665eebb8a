import { compressors } from 'hyparquet-compressors';

/** What the Parquet reader needs for a file that is in memory, in whatever codec another writer chose. */
export function inMemory(bytes: Uint8Array): {
  file: ArrayBuffer;
  compressors: typeof compressors;
} {
  return { file: new Uint8Array(bytes).buffer, compressors };
}
