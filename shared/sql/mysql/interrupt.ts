import mysql from 'mysql2/promise';
import { withDeadline } from '../../base/index.js';
import { INTERRUPT_TIMEOUT_MS, type Interruption } from '../dialect.js';
import { onSpareConnection } from '../spare-connection.js';
import { PROCESS_LIST, threadOf, type ListedThread } from './process-list.js';

/** An id alone could be a stranger's, once the server has restarted or the URL leads to another. */
export type Thread = Pick<ListedThread, 'id' | 'host'>;

/** A part of the state of a thread that is to be interrupted. */
const STATES: Readonly<Record<Interruption, string>> = {
  statement: '',
  'wait-for-standby': 'semi-sync',
};

/** The server has no connection left: for anyone, or for this login. */
const FULL = [1040, 1203, 1226];

async function listThreads(connection: mysql.Connection): Promise<ListedThread[]> {
  const [rows] = await connection.query<mysql.RowDataPacket[]>(PROCESS_LIST);
  return rows.map(threadOf);
}

export async function identifyThread(connection: mysql.Connection, ownId: number): Promise<Thread> {
  const thread = (await listThreads(connection)).find(({ id }) => id === ownId);
  return { id: thread?.id ?? 0, host: thread?.host ?? '' };
}

/** Any user may see and end the statements of its own threads. Says whether there may be one. */
export function interrupt(
  url: URL,
  options: mysql.ConnectionOptions,
  { id, host }: Thread,
  what: Interruption,
): Promise<boolean> {
  const kill = async (connection: mysql.Connection): Promise<boolean> => {
    const isRunning = (await listThreads(connection)).some(
      (one) =>
        one.id === id && one.host === host && !one.isIdle && one.state.includes(STATES[what]),
    );
    if (isRunning) await connection.query('KILL QUERY ?', [id]);
    return isRunning;
  };
  return onSpareConnection(url, async () => {
    const connection = await mysql.createConnection({
      ...options,
      connectTimeout: INTERRUPT_TIMEOUT_MS,
    });
    connection.on('error', () => undefined);
    try {
      return await withDeadline(kill(connection), INTERRUPT_TIMEOUT_MS, Error);
    } finally {
      connection.destroy();
    }
  }).catch((error: unknown) => {
    // It is alive. To take it for gone would give up every open connection, with none to be had in its place.
    if (error instanceof Error && 'errno' in error && FULL.includes(Number(error.errno)))
      return true;
    throw error;
  });
}
