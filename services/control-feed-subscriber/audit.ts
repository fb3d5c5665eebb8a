import { setImmediate as nextTurn } from 'node:timers/promises';
import { canonicalJson } from '../../shared/base/index.js';
import {
  compareKeys,
  digestOf,
  type AuditAnswer,
  type AuditQuestion,
} from '../../shared/feed/index.js';
import type { Replica } from './replica/replica.js';
import type { ReadonlyTable } from './replica/table.js';
import type { View } from './replica/view.js';

const MAX_LISTED_KEYS = 20_000;
const MAX_LISTED_BYTES = 768 * 1024;
const KEYS_PER_TURN = 20_000;

/** Says what a replica really holds. Digests are worked out from its records each time, never kept. */
export async function answerAudit(
  replica: Pick<Replica, 'unchecked'>,
  question: AuditQuestion,
  view?: View<never>,
): Promise<AuditAnswer> {
  const { table, position } = replica.unchecked;
  if (position === undefined) return { error: 'it has not bootstrapped' };
  if (question.ask === 'keys') {
    return {
      keys: await keysAfter(table, question.after, Math.min(question.limit, MAX_LISTED_KEYS)),
    };
  }

  // With no await from here on, the rows are those at the position.
  const rows = question.keys.flatMap((key) => {
    const held = table.get(key);
    if (held === undefined) return [];
    const { version, record, refused } = held;
    const json = record && canonicalJson(record);
    const absent = refused === undefined ? 'withheld' : 'refused';
    const digest = digestOf(json?.ok ? json.value : undefined);
    return [{ key, version, digest, state: record === undefined ? absent : 'present' } as const];
  });
  return { position, rows, partial: view && view.where !== undefined };
}

/** The table has no order, so this is a scan that keeps the smallest keys, and lets reads in between. */
async function keysAfter(
  table: ReadonlyTable<unknown>,
  after: string,
  limit: number,
): Promise<string[]> {
  let smallest: string[] = [];
  let ceiling: string | undefined;
  let scanned = 0;
  for (const key of table.keys()) {
    if (compareKeys(key, after) > 0 && (ceiling === undefined || compareKeys(key, ceiling) < 0)) {
      smallest.push(key);
    }
    if (++scanned % KEYS_PER_TURN !== 0) continue;
    smallest = smallest.sort(compareKeys).slice(0, limit);
    ceiling = smallest[limit - 1];
    await nextTurn();
  }

  let bytes = 0;
  return [...new Set(smallest)]
    .sort(compareKeys)
    .slice(0, limit)
    .filter((key) => (bytes += Buffer.byteLength(JSON.stringify(key)) + 1) <= MAX_LISTED_BYTES);
}
