import { invariant, Rounds } from '../../shared/base/index.js';
import { tablesOf } from '../../shared/schema/index.js';
import { account } from '../../shared/sources/index.js';
import { list, read, sql, type Database, type Session } from '../../shared/sql/index.js';
import { drawFromSequence, hasSequence } from './account-sequence.js';

const MAX_WAITING = 5000;
const SCAN_IDS = 1000;

/**
 * Hands out ids from a counter or from TraderX's sequence, passing over any that is or ever was in
 * use, so that a new account never inherits the controls or the history of a deleted one.
 */
export class AccountIds {
  private readonly rounds: Rounds<void, number>;

  constructor(database: Database) {
    this.rounds = new Rounds('new accounts', MAX_WAITING, async ({ length }) => {
      const ids = await database.transaction('write', (session) => reserve(session, length));
      return () => {
        const id = ids.shift();
        invariant(id !== undefined, 'there is an id for each caller');
        return id;
      };
    });
  }

  /** Someone may still take the id by naming it, so the caller must insert only if it is absent. */
  next(): Promise<number> {
    return this.rounds.ask();
  }
}

async function reserve(session: Session, count: number): Promise<number[]> {
  const [counter = {}] = await session.query(sql`SELECT next_id FROM account_next_id FOR UPDATE`);
  let next = read.integer(counter, 'next_id');
  const fromSequence = await hasSequence(session);
  const ids: number[] = [];
  for (let span = count; ids.length < count; span *= 4) {
    const length = Math.min(SCAN_IDS, span);
    const candidates = fromSequence
      ? await drawFromSequence(session, length)
      : Array.from({ length }, (_, offset) => next + offset);
    const used = await findUsed(session, candidates);
    for (const id of candidates) {
      if (ids.length === count) break;
      if (!used.has(String(id))) ids.push(id);
      next = Math.max(next, id + 1);
    }
  }
  await session.execute(sql`UPDATE account_next_id SET next_id = ${next}`);
  return ids;
}

async function findUsed(session: Session, ids: readonly number[]): Promise<Set<string>> {
  const { outbox, latest } = tablesOf(account);
  const keys = list(ids.map(String));
  const present = await session.query(sql`SELECT id FROM accounts WHERE id IN (${keys})`);
  const journalled = await session.query(sql`
    SELECT record_key FROM ${outbox} WHERE record_key IN (${keys})
    UNION ALL SELECT record_key FROM ${latest} WHERE record_key IN (${keys})`);
  return new Set([
    ...present.map((row) => String(row.id)),
    ...journalled.map((row) => read.text(row, 'record_key')),
  ]);
}
