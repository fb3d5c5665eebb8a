import { ControlfeedError, hasCode, messageOf } from '../feed/index.js';
import { withDeadline } from '../runtime/clock.js';
import { invalidSetting, urlOf, type Settings } from '../runtime/settings.js';
import {
  CONNECT_TIMEOUT_MS,
  type Connection,
  type Dialect,
  type Pool,
  type TransactionMode,
} from './dialect.js';
import { mysql } from './mysql/dialect.js';
import { postgres } from './postgres/dialect.js';
import { schemaIn } from './postgres/pool.js';
import type { Row, Texts } from './row.js';
import { HeldSession, type Session } from './session.js';
import type { Statement } from './statement.js';

export const STATEMENT_TIMEOUT_MS = 4500;
const CLOSE_TIMEOUT_MS = 1000;

const DIALECTS: Readonly<Record<string, Dialect>> = {
  postgres,
  postgresql: postgres,
  mysql,
  mariadb: mysql,
};

export function openDatabase(settings: Settings, name: string): Database {
  const url = settings.secret(name, urlOf(...Object.keys(DIALECTS)));
  try {
    return new Database(url);
  } catch (error) {
    throw invalidSetting(name, messageOf(error));
  }
}

/** A pool on which every call has a deadline. It connects when it is first used. */
export class Database implements Session {
  readonly dialect: Dialect;
  /** The schema that the URL puts first on PostgreSQL's search path. */
  readonly schema: string | undefined;
  private readonly pool: Pool;
  private readonly address: string;
  /** Rises with each lost connection. Those opened before are probably as dead, and slow to say so. */
  private generation = 0;
  private readonly generations = new WeakMap<object, number>();

  constructor(url: URL) {
    const dialect = DIALECTS[url.protocol.slice(0, -1)];
    if (dialect === undefined) {
      throw new ControlfeedError('INVALID_SETTING', `${url.protocol} is not a known database`);
    }
    this.dialect = dialect;
    this.schema = schemaIn(url);
    this.pool = dialect.connect(url);
    this.address = url.host + url.pathname;
  }

  query(statement: Statement): Promise<Row[]> {
    return this.hold((session) => session.query(statement));
  }

  texts(statement: Statement): Promise<Texts[]> {
    return this.hold((session) => session.texts(statement));
  }

  execute(statement: Statement): Promise<number> {
    return this.hold((session) => session.execute(statement));
  }

  /** Commits if the work resolves. After `DATABASE_UNAVAILABLE` it may or may not have committed. */
  transaction<T>(mode: TransactionMode, work: (session: Session) => Promise<T>): Promise<T> {
    return this.hold((session) => session.transaction(mode, async () => work(session)));
  }

  async hold<T>(
    work: (session: HeldSession) => Promise<T>,
    statementTimeoutMs: number = STATEMENT_TIMEOUT_MS,
  ): Promise<T> {
    const connection = await this.acquire();
    const session = new HeldSession(this.dialect, connection, statementTimeoutMs, {
      explain: (error) => this.explain(error),
      unavailable: (cause) => this.unavailable(cause),
    });
    try {
      return await work(session);
    } finally {
      if (session.isLost) {
        this.generation += 1;
        connection.destroy();
      } else {
        connection.release();
      }
    }
  }

  async close(): Promise<void> {
    // Nothing more can be done for a connection that does not answer its goodbye.
    await withDeadline(this.pool.close(), CLOSE_TIMEOUT_MS, Error).catch(() => undefined);
  }

  private async acquire(): Promise<Connection> {
    for (;;) {
      const arriving = this.pool.acquire();
      const connection = await withDeadline(arriving, CONNECT_TIMEOUT_MS, () =>
        this.unavailable(`no connection in ${CONNECT_TIMEOUT_MS} ms`),
      ).catch((error: unknown) => {
        arriving.then(
          (late) => late.release(),
          () => undefined,
        );
        throw hasCode(error, 'DATABASE_UNAVAILABLE') ? error : this.unavailable(error);
      });
      const generation = this.generations.get(connection.identity) ?? this.generation;
      this.generations.set(connection.identity, generation);
      if (generation === this.generation) return connection;
      connection.destroy();
    }
  }

  private explain(error: unknown): ControlfeedError {
    if (error instanceof ControlfeedError) return error;
    const code = this.dialect.classify(error);
    if (code === 'DATABASE_UNAVAILABLE') return this.unavailable(error);
    const advice = code === 'DATABASE_NOT_MIGRATED' ? '; run `controlfeed migrate`' : '';
    const message = `the database answered: ${messageOf(error)}${advice}`;
    return new ControlfeedError(code, message, { cause: error });
  }

  private unavailable(cause: unknown): ControlfeedError {
    const message = `the database at ${this.address} is unavailable: ${messageOf(cause)}`;
    return new ControlfeedError('DATABASE_UNAVAILABLE', message, { cause });
  }
}
