import pLimit from 'p-limit';
import { hasCode } from '../base/index.js';
import type { Database, Session } from '../sql/index.js';

const MAX_READERS = 4;

/**
 * Reads of a business table, which anyone can lock. Once a read has found it locked, one at a time goes to
 * see whether it still is, and the others share the news. So they cost one connection, and each fails soon.
 */
export class TableGate {
  private isBlocked = false;
  private scout: Promise<void> | undefined;
  private readonly readers = pLimit(MAX_READERS);

  constructor(private readonly database: Database) {}

  async read<T>(work: (session: Session) => Promise<T>): Promise<T> {
    for (;;) {
      await this.scout;
      const turn = await this.readers(async () =>
        this.scout === undefined ? { result: await this.attempt(work) } : undefined,
      );
      if (turn !== undefined) return turn.result;
    }
  }

  private attempt<T>(work: (session: Session) => Promise<T>): Promise<T> {
    const reading = this.database.transaction('read', work);
    const news = reading.then(
      () => void (this.isBlocked = false),
      (error: unknown) => {
        this.isBlocked = hasCode(error, 'DATABASE_BUSY', 'DATABASE_UNAVAILABLE');
        if (this.isBlocked) throw error;
      },
    );
    const seen = this.isBlocked
      ? (this.scout = news.finally(() => (this.scout = undefined)))
      : news;
    seen.catch(() => undefined);
    return reading;
  }
}
