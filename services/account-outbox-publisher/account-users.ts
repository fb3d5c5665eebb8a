import { hasCode } from '../../shared/base/index.js';
import type { Source } from '../../shared/publisher/index.js';
import { read, sql, type Session, type Statement } from '../../shared/sql/index.js';

const PAGE_ROWS = 1000;

export interface AccountUser {
  readonly accountId: number;
  readonly username: string;
}

/** Who may use each account. These rows are in no feed, so they are written with no outbox row. */
export class AccountUsers {
  constructor(
    private readonly database: Session,
    private readonly gate: Pick<Source['gate'], 'read'> = { read: (work) => work(database) },
  ) {}

  /** Each page is a read of its own, so a slow client holds no connection. */
  async *pages(): AsyncGenerator<AccountUser[]> {
    let after = sql`TRUE`;
    for (;;) {
      const users = await this.select(after, PAGE_ROWS);
      yield users;
      const last = users[PAGE_ROWS - 1];
      if (last === undefined) return;
      after = sql`accountid >= ${last.accountId}
        AND (accountid > ${last.accountId} OR username > ${last.username})`;
    }
  }

  async firstOf(accountId: string): Promise<AccountUser | undefined> {
    return (await this.select(sql`accountid = ${accountId}`, 1).catch(noneIfOutOfRange))[0];
  }

  /** Says whether there is such an account. A user that it has already is no failure. */
  async add({ accountId, username }: AccountUser): Promise<boolean> {
    try {
      const added = await this.database.execute(sql`
        INSERT INTO accountusers (accountid, username)
        SELECT id, ${username} FROM accounts WHERE id = ${accountId}`);
      return added > 0;
    } catch (error) {
      if (hasCode(error, 'DUPLICATE_ROW')) return true;
      if (hasCode(error, 'ROW_REFERENCED')) return false;
      throw error;
    }
  }

  /** For an account that has been deleted, so that a new one with its id inherits no user. */
  async forget(accountId: string): Promise<void> {
    const deletion = sql`
      DELETE FROM accountusers
      WHERE accountid = ${accountId} AND NOT EXISTS (SELECT 1 FROM accounts WHERE id = ${accountId})`;
    await this.database.execute(deletion).catch(noneIfOutOfRange);
  }

  /** Our own table has no foreign key, so it can hold users of an account that has gone. */
  private async select(condition: Statement, limit: number): Promise<AccountUser[]> {
    const statement = sql`
      SELECT accountid, username FROM accountusers
      WHERE ${condition} AND accountid IN (SELECT id FROM accounts)
      ORDER BY accountid, username LIMIT ${limit}`;
    const rows = await this.gate.read((session) => session.query(statement));
    return rows.map((row) => ({
      accountId: read.integer(row, 'accountid'),
      username: read.text(row, 'username'),
    }));
  }
}

/** An id that its column could not hold is not in the table. */
function noneIfOutOfRange(error: unknown): never[] {
  if (hasCode(error, 'VALUE_REFUSED')) return [];
  throw error;
}
