/** A second, naive reading of the contract. It shares no code with the product. */
import { createHash } from 'node:crypto';
import { strictEqual } from 'node:assert';
import type { Client } from './databases.js';

export const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');

export interface JournalRow {
  epoch: number;
  version: number;
  op: string;
  key: string;
  hash: string;
  record: any;
  actor: string;
}

export function hashOf(previous: string, entry: Omit<JournalRow, 'hash' | 'actor'>) {
  const { epoch, version, op, key, record } = entry;
  const digest = record === undefined ? '' : sha256(canonical(record));
  return sha256([previous, epoch, version, op, key, digest].join('\n'));
}

function canonical(value: any): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  if (value === null || typeof value !== 'object') return JSON.stringify(value);
  const names = Object.keys(value).sort();
  return `{${names.map((name) => `${JSON.stringify(name)}:${canonical(value[name])}`).join()}}`;
}

/** Reads a whole journal, and fails unless its versions are dense and every hash links. */
export async function readJournal(database: Pick<Client, 'query'>, prefix = 'stocks') {
  const rows = await database.query(`SELECT * FROM ${prefix}_control_journal ORDER BY version`);
  let previous = '0'.repeat(64);
  return rows.map((row, index): JournalRow => {
    const entry = {
      epoch: Number(row.epoch),
      version: Number(row.version),
      op: row.op,
      key: String(row.record_key),
      record: row.record === null ? undefined : JSON.parse(row.record),
    };
    strictEqual(entry.version, index + 1);
    strictEqual(row.hash, hashOf(previous, entry));
    previous = row.hash;
    return { ...entry, hash: row.hash, actor: row.actor };
  });
}

/** The newest entry of each key that is present or withheld at a version. */
export function fold(journal: JournalRow[], version = Infinity) {
  const state = new Map<string, JournalRow>();
  for (const entry of journal) {
    if (entry.version > version) break;
    if (entry.op === 'delete') state.delete(entry.key);
    else if (entry.key !== '') state.set(entry.key, entry);
  }
  return state;
}

export function stocksIn(journal: JournalRow[], version = Infinity) {
  const present = [...fold(journal, version).values()].filter(({ op }) => op === 'put');
  return new Map<string, string>(present.map(({ key, record }) => [key, record.companyName]));
}
