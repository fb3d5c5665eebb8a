import { connect, type Socket } from 'node:net';
import mysql from 'mysql2/promise';
import { ControlfeedError, invariant, quote } from '../../base/index.js';
import { isLoopback } from '../../runtime/loopback.js';
import {
  CONNECT_TIMEOUT_MS,
  LOCK_TIMEOUT_SECONDS,
  MAX_WAITING_CALLS,
  READ_LOCK_TIMEOUT_SECONDS,
  SILENT_CLIENT_TIMEOUT_SECONDS,
  SURPLUS_IDLE_MS,
  type Connection,
  type Interruption,
  type Pool,
  type PoolOptions,
  type TransactionMode,
} from '../dialect.js';
import { TLS_PARAMETERS, type Tls } from '../tls.js';
import { ONE_WRITER, TARGET_PARAMETER } from '../url.js';
import { identifyThread, interrupt, type Thread } from './interrupt.js';

const KEY_RETRIEVAL = 'allowPublicKeyRetrieval';
const PARAMETERS = [...TLS_PARAMETERS, KEY_RETRIEVAL, TARGET_PARAMETER, ONE_WRITER];

/** What has been set on one connection. These servers have no settings that end with a transaction. */
interface SessionState {
  readonly isMariaDb: boolean;
  readonly thread: Thread;
  lockWaitSeconds: number;
}

const LOCK_WAIT_SECONDS: Readonly<Record<TransactionMode, number>> = {
  write: LOCK_TIMEOUT_SECONDS,
  'write-no-wait': 0,
  'write-snapshot': LOCK_TIMEOUT_SECONDS,
  read: READ_LOCK_TIMEOUT_SECONDS,
  snapshot: LOCK_TIMEOUT_SECONDS,
};

const sessions = new WeakMap<object, SessionState>();

/** The driver closes no idle connection, so every pool without `keeps` is as good as reserved. */
export function createPool(url: URL, { size, keeps }: PoolOptions, tls: Tls | undefined): Pool {
  const unknown = [...url.searchParams.keys()].find((name) => !PARAMETERS.includes(name));
  if (unknown !== undefined) {
    const message = `the parameter ${quote(unknown)} is not one of ${PARAMETERS.join(', ')}`;
    throw new ControlfeedError('INVALID_SETTING', message);
  }
  const database = decodeURIComponent(url.pathname.slice(1));
  if (database === '') throw new ControlfeedError('INVALID_SETTING', 'the URL names no database');

  const address = { host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port || 3306) };
  const sockets = new Set<Socket>();
  const options: mysql.ConnectionOptions = {
    ...address,
    stream: (): Socket => {
      const socket = connect({ ...address, noDelay: true, keepAlive: true });
      // The driver gives TLS no name for an IP address. Node then checks the certificate against
      // this field, which it sets itself only for a host name, and failing that against `localhost`.
      Object.assign(socket, { _host: address.host });
      sockets.add(socket);
      // The driver only half-closes, and would then wait for ever on a peer that has gone silent.
      socket.once('finish', () => socket.destroy());
      return socket.once('close', () => sockets.delete(socket));
    },
    user: decodeURIComponent(url.username),
    password: decodeURIComponent(url.password),
    database,
    connectTimeout: CONNECT_TIMEOUT_MS,
    charset: 'utf8mb4_general_ci',
    timezone: 'Z',
    supportBigNumbers: true,
    jsonStrings: true,
    trace: false,
    flags: ['-LOCAL_FILES'],
    // Without TLS, MySQL has the password encrypted with a key that anyone on the way could replace.
    allowPublicKeyRetrieval:
      isLoopback(address.host) || url.searchParams.get(KEY_RETRIEVAL) === 'true',
    ssl: tls && {
      ...tls.files,
      rejectUnauthorized: tls.verifyAuthority,
      verifyIdentity: tls.verifyName,
    },
  };
  const pool = mysql.createPool({
    ...options,
    connectionLimit: size,
    queueLimit: MAX_WAITING_CALLS,
    gracefulEnd: true,
  });
  const surplus = keeps === undefined ? undefined : closeSurplus(pool, keeps);

  return {
    async acquire() {
      const connection = await pool.getConnection();
      return wrap(
        connection,
        (thread, what) => interrupt(url, options, thread, what),
        () => surplus?.forget(connection.connection),
      );
    },
    async close() {
      await pool.end();
      for (const socket of sockets) socket.destroy();
    },
  };
}

/** The driver's own `maxIdle` closes connections that were in use a moment ago, and with no goodbye. */
function closeSurplus({ pool }: mysql.Pool, keeps: number): { forget(connection: object): void } {
  const open = new Map<object, NodeJS.Timeout | undefined>();
  const forget = (connection: object): void => {
    clearTimeout(open.get(connection));
    open.delete(connection);
  };
  pool.on('connection', (connection) => {
    open.set(connection, undefined);
    for (const event of ['end', 'error']) connection.on(event, () => forget(connection));
  });
  pool.on('acquire', (connection) => clearTimeout(open.get(connection)));
  pool.on('release', (connection) => {
    const close = (): void => {
      if (open.size <= keeps) return;
      forget(connection);
      connection.end(() => undefined);
    };
    if (open.size > keeps) open.set(connection, setTimeout(close, SURPLUS_IDLE_MS).unref());
  });
  return { forget };
}

async function prepareSession(connection: mysql.PoolConnection): Promise<SessionState> {
  const [[server]] = await connection.query<mysql.RowDataPacket[]>(
    'SELECT VERSION() AS version, CONNECTION_ID() AS id',
  );
  const isMariaDb = String(server?.version).includes('MariaDB');
  // The mode is replaced whole: the driver's escaping is unsafe under NO_BACKSLASH_ESCAPES, and
  // without a strict mode the server would cut a long value short in silence. The other modes let an
  // id of 0 be stored, and a row be found by an impossible date that it already has. A sort must
  // see the whole of a key, as `>` does, or paging would pass over rows.
  await connection.query(
    `SET NAMES utf8mb4,
       sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES',
       time_zone = '+00:00', autocommit = 1, completion_type = 'NO_CHAIN',
       sql_select_limit = 18446744073709551615, sql_big_selects = 1,
       sql_safe_updates = 0, sql_auto_is_null = 0, max_sort_length = 2048,
       innodb_lock_wait_timeout = ${LOCK_TIMEOUT_SECONDS},
       lock_wait_timeout = ${LOCK_TIMEOUT_SECONDS},
       net_read_timeout = ${SILENT_CLIENT_TIMEOUT_SECONDS},
       net_write_timeout = ${SILENT_CLIENT_TIMEOUT_SECONDS}
       ${isMariaDb ? `, idle_transaction_timeout = ${SILENT_CLIENT_TIMEOUT_SECONDS}` : ''}`,
  );
  await connection.query('SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED');
  // A Galera node answers reads before it has applied what the others committed, which would confirm a stale replica.
  const [[galera]] = await connection.query<mysql.RowDataPacket[]>(
    "SHOW GLOBAL VARIABLES LIKE 'wsrep_on'",
  );
  if (galera?.Value === 'ON') await connection.query('SET wsrep_sync_wait = 7');
  const state = {
    isMariaDb,
    thread: await identifyThread(connection, Number(server?.id)),
    lockWaitSeconds: LOCK_TIMEOUT_SECONDS,
  };
  sessions.set(connection.connection, state);
  return state;
}

function textOf(value: unknown): string | null {
  if (value === null || typeof value === 'string') return value;
  invariant(Buffer.isBuffer(value), 'a column is selected as text or as bytes');
  return `\\x${value.toString('hex')}`;
}

function wrap(
  connection: mysql.PoolConnection,
  interruptThread: (thread: Thread, what: Interruption) => Promise<boolean>,
  onDestroyed: () => void,
): Connection {
  const identity = connection.connection;
  const session = async (): Promise<SessionState> =>
    sessions.get(identity) ?? prepareSession(connection);
  let inTransaction = false;

  const waitForLocks = async (state: SessionState, seconds: number): Promise<void> => {
    if (state.lockWaitSeconds === seconds) return;
    // MySQL raises 0 to its least wait, which is a second.
    const least = state.isMariaDb ? 0 : 1;
    // A dump or an ALTER may lock a whole table for just a moment, which is worth a second's wait.
    await connection.query(
      `SET innodb_lock_wait_timeout = ${Math.max(least, seconds)}, lock_wait_timeout = ${Math.max(1, seconds)}`,
    );
    state.lockWaitSeconds = seconds;
  };

  return {
    identity,
    async run(text, values) {
      const state = await session();
      // A write on its own must not inherit the impatience of the connection's last transaction.
      if (!inTransaction && !/^\s*SELECT/.test(text))
        await waitForLocks(state, LOCK_TIMEOUT_SECONDS);
      const [result] = await connection.query<mysql.RowDataPacket[] | mysql.ResultSetHeader>(
        text,
        values,
      );
      return Array.isArray(result)
        ? { rows: result, affected: 0 }
        : { rows: [], affected: result.affectedRows };
    },

    async texts(text, values) {
      await session();
      const [rows] = await connection.query<mysql.RowDataPacket[][]>(
        { sql: text, rowsAsArray: true },
        values,
      );
      return rows.map((row) => row.map(textOf));
    },

    async begin(mode) {
      const state = await session();
      await waitForLocks(state, LOCK_WAIT_SECONDS[mode]);
      inTransaction = true;
      // MySQL has no limit for idle transactions alone, so its general one is lowered meanwhile.
      if (!state.isMariaDb) {
        await connection.query(`SET wait_timeout = ${SILENT_CLIENT_TIMEOUT_SECONDS}`);
      }
      if (mode === 'snapshot' || mode === 'write-snapshot')
        await connection.query('SET TRANSACTION ISOLATION LEVEL REPEATABLE READ');
      // Left to itself, the server takes the snapshot at the first read that locks nothing.
      const how = mode === 'snapshot' ? ' WITH CONSISTENT SNAPSHOT, READ ONLY' : '';
      await connection.query(`START TRANSACTION${how}`);
    },

    async end(how) {
      inTransaction = false;
      await connection.query(how);
      if (!(await session()).isMariaDb) await connection.query('SET wait_timeout = DEFAULT');
    },
    async interrupt(what) {
      const state = sessions.get(identity);
      return state !== undefined && interruptThread(state.thread, what);
    },
    release: () => connection.release(),
    destroy() {
      connection.destroy();
      onDestroyed();
    },
  };
}
