import { isDeepStrictEqual } from 'node:util';
import { fold, hashOf } from '../../support/oracle.js';
import type { Source, Stored } from '../history.js';
import type { Violation } from './violation.js';

/** The journal is dense and its hashes link, and the business table is its fold. */
export function* checkStored(source: Source, { journal, table }: Stored): Generator<Violation> {
  let previous = { version: 0, hash: '0'.repeat(64) };
  for (const entry of journal) {
    if (entry.version !== previous.version + 1 || entry.hash !== hashOf(previous.hash, entry)) {
      yield { rule: 'broken-journal', evidence: { source, entry } };
    }
    previous = entry;
  }

  const folded = fold(journal);
  for (const key of new Set([...folded.keys(), ...Object.keys(table)])) {
    const [row, record] = [table[key], folded.get(key)?.record];
    if (!isDeepStrictEqual(row, record)) {
      yield { rule: 'table-differs', evidence: { source, key, row, record } };
    }
  }
}
