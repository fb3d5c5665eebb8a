import { openClient, type Client } from '../../support/databases.js';
import { now, type Write } from '../history.js';
import type { Change, Feed } from './changes.js';

/** A row lock that is never released must not keep the run from ending. */
const LOCK_WAIT_SECONDS = 30;

const STATEMENTS = {
  account: {
    limitWaits: `SET lock_timeout = '${LOCK_WAIT_SECONDS}s'`,
    put: `INSERT INTO accounts (id, displayname) VALUES (?, ?)
          ON CONFLICT (id) DO UPDATE SET displayname = EXCLUDED.displayname`,
    delete: 'DELETE FROM accounts WHERE id = ?',
    announce: `INSERT INTO account_control_outbox (op, record_key, record, actor)
               VALUES (?, ?, ?, ?)`,
  },
  security: {
    limitWaits: `SET innodb_lock_wait_timeout = ${LOCK_WAIT_SECONDS}`,
    put: `INSERT INTO stocks (ticker, company_name) VALUES (?, ?)
          ON DUPLICATE KEY UPDATE company_name = VALUES(company_name)`,
    delete: 'DELETE FROM stocks WHERE ticker = ?',
    announce: `INSERT INTO stocks_control_outbox (op, record_key, record, actor)
               VALUES (?, ?, ?, ?)`,
  },
};

interface Transaction {
  changes: Change[];
  via: Write['via'];
  /** Runs while the rows are written and not yet committed. */
  hold: () => Promise<void>;
  ending: 'COMMIT' | 'ROLLBACK';
}

/** Another program, which writes by the contract alone over a connection of its own. */
export class SqlWriter {
  private client: Client | undefined;

  constructor(
    private readonly source: Feed,
    private readonly url: string,
  ) {}

  /** Gives a write for each change that reached the outbox. */
  async transact({ changes, via, hold, ending }: Transaction): Promise<Write[]> {
    const announced: Change[] = [];
    let outcome: Write['outcome'] = 'rolled-back';
    let startMs = now();
    try {
      const client = this.client ?? (await this.connect());
      await client.query('BEGIN');
      for (const change of changes) {
        if (await this.apply(client, change)) announced.push(change);
      }
      await hold();
      startMs = now();
      if (ending === 'COMMIT') outcome = 'unknown';
      await client.query(ending);
      if (ending === 'COMMIT') outcome = 'acknowledged';
    } catch {
      // The server died or chose this transaction as a deadlock's victim. Closing rolls it back.
      await this.close();
    }
    const endMs = now();
    return announced.map((change) => ({ ...change, via, outcome, startMs, endMs }));
  }

  async close() {
    await this.client?.end();
    this.client = undefined;
  }

  private async connect() {
    this.client = await openClient(this.url);
    await this.client.query(STATEMENTS[this.source].limitWaits);
    return this.client;
  }

  private async apply(client: Client, { id, key, record }: Change) {
    const statements = STATEMENTS[this.source];
    if (record === undefined) {
      const [{ affected }] = await client.query(statements.delete, [key]);
      if (affected === 0) return false;
      await client.query(statements.announce, ['delete', key, null, id]);
    } else {
      await client.query(statements.put, [key, id]);
      await client.query(statements.announce, ['put', key, JSON.stringify(record), id]);
    }
    return true;
  }
}
