import { compressors } from 'hyparquet-compressors';
import type { ParquetWriter } from 'hyparquet-writer';

/** The writer's own idea of it, since that package pins an older reader than the one used here. */
export type SchemaElement = ParquetWriter['schema'][number];

/** What the Parquet reader needs for a file that is in memory, in whatever codec another writer chose. */
export function inMemory(bytes: Uint8Array): {
  file: ArrayBuffer;
  compressors: typeof compressors;
} {
  return { file: new Uint8Array(bytes).buffer, compressors };
}
