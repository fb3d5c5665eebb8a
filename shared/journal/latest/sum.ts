import { sha256, type SnapshotRow } from '../../feed/index.js';

export const SUM_MODULUS = 2 ** 48;

/**
 * A sum over the keys that are present or withheld, which is the same in any order. The head row keeps it
 * up to date, and `Dialect.shortHash` works out the same terms inside the database.
 */
export function sumOf(rows: readonly SnapshotRow<string>[], before = 0): number {
  let sum = before;
  for (const { key, version, record = '' } of rows) {
    sum = addUp(sum, parseInt(sha256(`${key}\n${version}\n${record}`).slice(0, 12), 16));
  }
  return sum;
}

/** Either may be negative. */
export function addUp(a: number, b: number): number {
  return (((a + b) % SUM_MODULUS) + SUM_MODULUS) % SUM_MODULUS;
}
