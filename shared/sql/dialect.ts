import type { ErrorCode } from '../base/index.js';
import type { DialectName } from '../feed/index.js';
import type { Row, Texts } from './row.js';
import type { Parameter, SqlValue, Statement, Syntax } from './statement.js';
import type { Tls } from './tls.js';

export const POOL_SIZE = 12;
/** A driver keeps a waiter that has given up, so its queue would grow all through an outage. */
export const MAX_WAITING_CALLS = 5000;
export const CONNECT_TIMEOUT_MS = 2500;
export const SURPLUS_IDLE_MS = 1000;
export const LOCK_TIMEOUT_SECONDS = 3;
export const READ_LOCK_TIMEOUT_SECONDS = 1;
export const INTERRUPT_TIMEOUT_MS = 1000;
/** The server ends a transaction whose client has been silent this long, and so frees its locks. */
export const SILENT_CLIENT_TIMEOUT_SECONDS = 4;

export type TransactionMode =
  /** READ COMMITTED, waiting a bounded time for each lock. */
  | 'write'
  /** The same, but it gives way at once, so that it is never the reason for another's deadlock. */
  | 'write-no-wait'
  /** As `write`, but every read sees one moment, which is no earlier than the first statement. */
  | 'write-snapshot'
  /** Read-only, for a caller who would rather hear soon that a table is locked. */
  | 'read'
  /** Read-only, and every statement sees the same moment. */
  | 'snapshot';

/** What to interrupt: whatever is running, or only a commit's wait for a synchronous standby. */
export type Interruption = 'statement' | 'wait-for-standby';

export interface Result {
  readonly rows: Row[];
  readonly affected: number;
}

export interface Connection {
  /** The same object for as long as the underlying connection lives. */
  readonly identity: object;
  run(text: string, values?: Parameter[]): Promise<Result>;
  /** On MySQL, each column must be selected as text or as bytes. */
  texts(text: string, values: Parameter[]): Promise<Texts[]>;
  begin(mode: TransactionMode): Promise<void>;
  end(how: 'COMMIT' | 'ROLLBACK'): Promise<void>;
  /**
   * Asks the server, over another connection, to end what this one is running. It may land late, so this
   * one must never be used again. Resolves to true if the server was at work on it, or is too full to say.
   */
  interrupt(what: Interruption): Promise<boolean>;
  release(): void;
  destroy(): void;
}

export interface PoolOptions {
  readonly size: number;
  /** Its connections stay open while idle, so that it still has them when the server is full. */
  readonly isReserved?: boolean;
  /** It keeps this many open, and closes any other that has been idle for `SURPLUS_IDLE_MS`. */
  readonly keeps?: number;
}

export interface Pool {
  /** On PostgreSQL, the schemas go first on the connection's search path. */
  acquire(schemas: readonly string[]): Promise<Connection>;
  close(): Promise<void>;
}

export type ColumnType = 'bigint' | 'text' | 'timestamptz';

/** Everything that differs between databases, apart from their table definitions. */
export interface Dialect extends Syntax {
  readonly name: DialectName;
  /**
   * Whether a statement may be sent before the one ahead of it is answered. That needs a server that
   * refuses the rest of a transaction after a failure. MySQL would run it, and after a deadlock commit it.
   */
  readonly pipelines: boolean;
  /** An expression for the server's time, and one that is true on a server that takes no writes. */
  readonly now: Statement;
  readonly isReadOnly: Statement;
  /** True there too, and wherever this login's transactions are read-only. */
  readonly isSessionReadOnly: Statement;
  readonly databaseName: Statement;
  readonly schemaName: Statement;
  /** Text that compares byte for byte, trailing spaces included. */
  readonly exact: (text: Statement) => Statement;
  /** Whether a text has another in it, whatever their case. */
  contains(text: Statement, part: string): Statement;
  /** As `IN`, at less cost for a long list. The list must not be empty. */
  isOneOf(expression: Statement, values: readonly (string | number)[]): Statement;
  /** As `VALUES` in an INSERT, and in the same order, at less cost for many rows. */
  rows(types: readonly ColumnType[], rows: readonly (readonly SqlValue[])[]): Statement;
  /** Rows called `given`, each joined by its first column to the row of a table that has that primary key. */
  joinByKey(
    table: Statement,
    columns: Readonly<Record<string, 'bigint' | 'text'>>,
    rows: readonly (readonly (string | number)[])[],
  ): Statement;
  /** The SHA-256, in hex, of some texts with a line break between them. */
  hash(texts: readonly Statement[]): Statement;
  /** The first 48 bits of that, as a number. */
  shortHash(texts: readonly Statement[]): Statement;
  /** Ends an INSERT so that a row with the same key is overwritten. */
  orUpdate(keyColumn: string, columns: readonly string[]): Statement;
  /** Deletes by primary key, and touches no other row, not even to look at it. */
  deleteByIds(table: Statement, ids: readonly number[], column?: string): Statement;
  /** Whether the server itself gave this error, over a connection that it keeps open. */
  isAnswer(error: unknown): boolean;
  classify(error: unknown): ErrorCode;
  /** Whether a failure to connect means that the server wants TLS where there was none, or the reverse. */
  declines(error: unknown, usedTls: boolean): boolean;
  connect(url: URL, options: PoolOptions, tls: Tls | undefined): Pool;
}
