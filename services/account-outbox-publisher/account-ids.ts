import { invariant } from '../../shared/feed/index.js';
import { Rounds } from '../../shared/runtime/rounds.js';
import { read, sql, type Database, type Session } from '../../shared/sql/index.js';

const MAX_WAITING = 10_000;
const SCAN_IDS = 1000;

/**
 * Hands out ids from a counter, passing over those that are taken. None is handed out twice, so a new
 * account never inherits the controls or the history of a deleted one.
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
  const ids: number[] = [];
  while (ids.length < count) {
    const end = next + SCAN_IDS;
    const rows = await session.query(
      sql`SELECT id FROM accounts WHERE id >= ${next} AND id < ${end}`,
    );
    const taken = new Set(rows.map((row) => read.integer(row, 'id')));
    for (; next < end && ids.length < count; next++) if (!taken.has(next)) ids.push(next);
  }
  await session.execute(sql`UPDATE account_next_id SET next_id = ${next}`);
  return ids;
}
