import type { DialectName, ErrorCode } from '../feed/index.js';
import type { Row, Texts } from './row.js';
import type { Parameter, SqlValue, Statement, Syntax } from './statement.js';

export const POOL_SIZE = 12;
/** A driver keeps a waiter that has given up, so its queue would grow all through an outage. */
export const MAX_WAITING_CALLS = 5000;
export const CONNECT_TIMEOUT_MS = 2500;
export const LOCK_TIMEOUT_SECONDS = 3;
/** The server ends a transaction whose client has been silent this long, and so frees its locks. */
export const SILENT_CLIENT_TIMEOUT_SECONDS = 4;

export type TransactionMode =
  /** READ COMMITTED, waiting a bounded time for each lock. */
  | 'write'
  /** The same, but it gives way at once, so that it is never the reason for another's deadlock. */
  | 'write-no-wait'
  /** Read-only, and every statement sees the same moment. */
  | 'snapshot';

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
  release(): void;
  destroy(): void;
}

export interface Pool {
  acquire(): Promise<Connection>;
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
  readonly databaseName: Statement;
  readonly schemaName: Statement;
  /** Text that compares byte for byte, trailing spaces included. */
  readonly exact: (text: Statement) => Statement;
  /** As `IN`, at less cost for a long list. The list must not be empty. */
  isOneOf(expression: Statement, values: readonly (string | number)[]): Statement;
  /** As `VALUES` in an INSERT, and in the same order, at less cost for many rows. */
  rows(types: readonly ColumnType[], rows: readonly (readonly SqlValue[])[]): Statement;
  /** Ends an INSERT so that a row with the same key is overwritten. */
  orUpdate(keyColumn: string, columns: readonly string[]): Statement;
  /** Deletes by primary key, and touches no other row, not even to look at it. */
  deleteByIds(table: Statement, ids: readonly number[]): Statement;
  classify(error: unknown): ErrorCode;
  connect(url: URL): Pool;
}
