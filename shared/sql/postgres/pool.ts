import pg from 'pg';
import {
  CONNECT_TIMEOUT_MS,
  LOCK_TIMEOUT_SECONDS,
  MAX_WAITING_CALLS,
  POOL_SIZE,
  SILENT_CLIENT_TIMEOUT_SECONDS,
  type Connection,
  type Pool,
  type TransactionMode,
} from '../dialect.js';
import type { Row } from '../row.js';
import { TLS_PARAMETERS, tlsOf } from '../tls.js';
import { arrayLiteral, parseTime } from './literals.js';

// SET LOCAL ends with its transaction, so nothing is left on a connection that PgBouncer shares.
// The TCP limit covers a client that stops reading in the middle of a large result.
const SILENCE = `SET LOCAL idle_in_transaction_session_timeout = '${SILENT_CLIENT_TIMEOUT_SECONDS}s';
  SET LOCAL tcp_user_timeout = '${SILENT_CLIENT_TIMEOUT_SECONDS}s'`;

const WRITE = `BEGIN ISOLATION LEVEL READ COMMITTED; ${SILENCE}`;

const BEGIN: Readonly<Record<TransactionMode, string>> = {
  write: `${WRITE}; SET LOCAL lock_timeout = '${LOCK_TIMEOUT_SECONDS}s'`,
  // Far below deadlock_timeout, so this side gives way before the other is chosen as the victim.
  'write-no-wait': `${WRITE}; SET LOCAL lock_timeout = '10ms'`,
  snapshot: `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ${SILENCE}`,
};

function ignore(): void {
  // A broken connection also fails its next statement, which is where the failure is handled.
}

export function createPool(url: URL): Pool {
  const tls = tlsOf(url);
  const withoutTls = new URL(url);
  for (const name of TLS_PARAMETERS) withoutTls.searchParams.delete(name);

  // Left to the driver, JSON numbers would be rounded and dates moved into the local time zone.
  const types = new pg.TypeOverrides();
  const { DATE, JSON, JSONB, TIMESTAMPTZ } = pg.types.builtins;
  for (const type of [DATE, JSON, JSONB]) types.setTypeParser(type, String);
  types.setTypeParser(TIMESTAMPTZ, parseTime);

  const pool = new pg.Pool({
    connectionString: withoutTls.href,
    application_name: 'controlfeed',
    max: POOL_SIZE,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    keepAlive: true,
    pipeline: true,
    types,
    ssl: tls && {
      ...tls.files,
      rejectUnauthorized: tls.verifyAuthority,
      ...(tls.verifyName ? {} : { checkServerIdentity: () => undefined }),
    },
  });
  pool.on('error', ignore);
  pool.on('connect', (client) => client.on('error', ignore));

  return {
    async acquire() {
      if (pool.waitingCount >= MAX_WAITING_CALLS)
        throw new Error('the queue for a connection is full');
      return wrap(await pool.connect());
    },
    close: () => pool.end(),
  };
}

function wrap(client: pg.PoolClient): Connection {
  const socket = client instanceof pg.Client ? client.connection.stream : undefined;
  /** What is given in one go leaves in one packet. */
  const send = (text: string, values?: unknown[]): Promise<pg.QueryResult<Row>> => {
    socket?.cork();
    queueMicrotask(() => socket?.uncork());
    return client.query<Row>(text, values);
  };
  return {
    identity: client,
    async run(text, values) {
      const { rows, rowCount } = await send(
        text,
        values?.map((value) => (Array.isArray(value) ? arrayLiteral(value) : value)),
      );
      return { rows, affected: rowCount ?? 0 };
    },
    async begin(mode) {
      await send(BEGIN[mode]);
    },
    async end(how) {
      await send(how);
    },
    release: () => client.release(),
    destroy() {
      client.release(true);
      // The pool says goodbye and waits for the other side, which may never answer.
      socket?.destroy();
    },
  };
}
