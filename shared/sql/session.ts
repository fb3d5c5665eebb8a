import {
  inOrder,
  mapQueued,
  queued,
  withDeadline,
  type ControlfeedError,
  type Queued,
} from '../base/index.js';
import type { Connection, Dialect, TransactionMode } from './dialect.js';
import type { Row, Texts } from './row.js';
import { sql, type Parameter, type Statement } from './statement.js';

/** Somewhere to run statements: the pool, or one open transaction. Failures are `ControlfeedError`s. */
export interface Session {
  readonly dialect: Dialect;
  /** It must change no row, since it may be sent before its transaction is known to have begun. */
  query(statement: Statement): Promise<Row[]>;
  /** As `query`, with none of the driver's guesses at what a value means. */
  texts(statement: Statement): Promise<Texts[]>;
  /** Returns the number of rows that matched. */
  execute(statement: Statement): Promise<number>;
  /** Does the work in a transaction: this one, or else a new one that sees a single moment. */
  reading<T>(work: (session: Transaction) => Promise<T>): Promise<T>;
}

/**
 * A statement may be given before those ahead of it are answered, which on PostgreSQL saves a round trip.
 * They run in order. If one fails, all behind it fail alike and have no effect, the commit too, until
 * `rollBackTo`. MySQL would go on, and after a deadlock commit each alone.
 */
export interface Transaction extends Session {
  query(statement: Statement): Queued<Row[]>;
  texts(statement: Statement): Queued<Texts[]>;
  execute(statement: Statement): Queued<number>;
  executeAll(statements: readonly Statement[]): Queued<unknown>;
  rollBackTo(savepoint: Statement): Queued<unknown>;
}

export interface Failures {
  explain(error: unknown): ControlfeedError;
  unavailable(cause: string): ControlfeedError;
}

export interface Patience {
  readonly statementMs: number;
  /** How long a commit waits for a synchronous standby, before it is left to stand on the primary alone. */
  readonly standbyMs?: number;
}

/** Why a connection must not be used again. */
export type Loss =
  /** The server refused it or was interrupted, which says nothing of other connections. */
  | { readonly kind: 'spent' }
  /** Its socket failed. */
  | { readonly kind: 'broken' }
  /** A call passed its deadline, and may still be running. */
  | { readonly kind: 'overdue'; readonly answer: Promise<unknown> };

/** One connection, held for several statements, each with a deadline. */
export class HeldSession implements Transaction {
  loss: Loss | undefined;
  private phase: 'outside' | 'beginning' | 'inside' = 'outside';
  /** The last call, while it has no answer or its failure stands. */
  private ahead: Promise<unknown> | undefined;
  /** Calls that have not been sent yet, and that none may overtake. */
  private heldBack = 0;

  constructor(
    readonly dialect: Dialect,
    private readonly connection: Connection,
    private readonly patience: Patience,
    private readonly failures: Failures,
  ) {}

  query(statement: Statement): Queued<Row[]> {
    const result = this.run('read', statement, (text, values) => this.connection.run(text, values));
    return mapQueued(result, ({ rows }) => rows);
  }

  texts(statement: Statement): Queued<Texts[]> {
    return this.run('read', statement, (text, values) => this.connection.texts(text, values));
  }

  execute(statement: Statement): Queued<number> {
    const result = this.run('write', statement, (text, values) =>
      this.connection.run(text, values),
    );
    return mapQueued(result, ({ affected }) => affected);
  }

  executeAll(statements: readonly Statement[]): Queued<unknown> {
    return inOrder(statements.map((statement) => this.execute(statement)));
  }

  rollBackTo(savepoint: Statement): Queued<unknown> {
    this.ahead = Promise.allSettled([this.ahead]);
    return this.execute(sql`ROLLBACK TO SAVEPOINT ${savepoint}`);
  }

  reading<T>(work: (session: Transaction) => Promise<T>): Promise<T> {
    return work(this);
  }

  /** The work may leave its last statements unanswered. The commit then goes behind them, and fails if they do. */
  async transaction<T>(mode: TransactionMode, work: () => Promise<T>): Promise<T> {
    try {
      const [, result] = await Promise.all([this.begin(mode), work()]);
      await this.commit();
      return result;
    } catch (error) {
      await Promise.allSettled([this.ahead]);
      // On MySQL a lock timeout undoes only its statement, so always roll back.
      await this.call(() => this.connection.end('ROLLBACK')).catch(() => this.spend());
      throw error;
    } finally {
      this.phase = 'outside';
      this.ahead = undefined;
    }
  }

  private async commit(): Promise<void> {
    const { standbyMs } = this.patience;
    const { ahead } = this;
    const committed = this.send(() => this.connection.end('COMMIT'), this.dialect.pipelines);
    if (standbyMs === undefined) return committed;
    // An interrupt ends whatever is running, so the time must not count while that is an earlier statement.
    await ahead?.catch(() => undefined);
    const timer = setTimeout(() => {
      this.spend();
      // If this fails, the commit goes on waiting until its deadline.
      this.connection.interrupt('wait-for-standby').catch(() => undefined);
    }, standbyMs);
    return committed.finally(() => clearTimeout(timer));
  }

  private spend(): void {
    this.loss ??= { kind: 'spent' };
  }

  private async begin(mode: TransactionMode): Promise<void> {
    this.phase = 'beginning';
    try {
      await this.send(() => this.connection.begin(mode));
      this.phase = 'inside';
    } catch (error) {
      // The work has begun, and whatever it went on to write would commit on its own.
      this.spend();
      throw error;
    }
  }

  private run<T>(
    kind: 'read' | 'write',
    statement: Statement,
    call: (text: string, values: Parameter[]) => Promise<T>,
  ): Queued<T> {
    const { text, values } = statement.render(this.dialect);
    // Until BEGIN is answered, only a read is harmless should it fail.
    const isSafe = this.phase === 'inside' || (this.phase === 'beginning' && kind === 'read');
    return queued(this.send(() => call(text, values), isSafe && this.dialect.pipelines));
  }

  private send<T>(start: () => Promise<T>, atOnce = false): Promise<T> {
    const { ahead } = this;
    let answer: Promise<T>;
    if (ahead === undefined) answer = this.call(start);
    else if (atOnce && this.heldBack === 0 && this.loss === undefined)
      answer = this.sendBehind(ahead, start);
    else answer = this.holdBack(ahead, start);
    const settled = (): void => {
      if (this.ahead === answer) this.ahead = undefined;
    };
    answer.then(settled, () => {
      if (this.phase === 'outside') settled();
    });
    return (this.ahead = answer);
  }

  private async sendBehind<T>(ahead: Promise<unknown>, start: () => Promise<T>): Promise<T> {
    const sent = start();
    // Behind a failure, its own error says only that the transaction is over.
    sent.catch(() => undefined);
    await ahead;
    // Its time begins with its turn.
    return this.call(() => sent);
  }

  private async holdBack<T>(ahead: Promise<unknown>, start: () => Promise<T>): Promise<T> {
    this.heldBack += 1;
    try {
      await ahead;
    } finally {
      this.heldBack -= 1;
    }
    return this.call(start);
  }

  private async call<T>(start: () => Promise<T>): Promise<T> {
    const { failures, dialect } = this;
    const { statementMs } = this.patience;
    if (this.loss !== undefined) throw failures.unavailable('the connection was lost');
    const answer = start();
    try {
      return await withDeadline(answer, statementMs, () => {
        this.loss = { kind: 'overdue', answer };
        return failures.unavailable(`no answer in ${statementMs} ms`);
      });
    } catch (error) {
      const failure = failures.explain(error);
      if (failure.code === 'DATABASE_UNAVAILABLE')
        this.loss ??= { kind: dialect.isAnswer(error) ? 'spent' : 'broken' };
      throw failure;
    }
  }
}
