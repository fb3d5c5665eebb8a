import mysql from 'mysql2/promise';
import { withDeadline } from '../../base/index.js';
import { INTERRUPT_TIMEOUT_MS, type Interruption } from '../dialect.js';
import { onSpareConnection } from '../spare-connection.js';

/** An id alone could be a stranger's, once the server has restarted or the URL leads to another. */
export interface Thread {
  readonly id: number;
  /** The client's address and port, as the server sees them. */
  readonly host: string;
}

const STATES: Readonly<Record<Interruption, string>> = {
  statement: '%',
  'wait-for-standby': '%semi-sync%',
};

/** The server has no connection left: for anyone, or for this login. */
const FULL = [1040, 1203, 1226];

export async function identifyThread(connection: mysql.Connection): Promise<Thread> {
  const [[row]] = await connection.query<mysql.RowDataPacket[]>(
    'SELECT id AS id, host AS host FROM information_schema.processlist WHERE id = CONNECTION_ID()',
  );
  return { id: Number(row?.id ?? 0), host: String(row?.host) };
}

/** Any user may see and end the statements of its own threads. Says whether there may be one. */
export function interrupt(
  url: URL,
  options: mysql.ConnectionOptions,
  { id, host }: Thread,
  what: Interruption,
): Promise<boolean> {
  const kill = async (connection: mysql.Connection): Promise<boolean> => {
    const [running] = await connection.query<mysql.RowDataPacket[]>(
      `SELECT 1 FROM information_schema.processlist
       WHERE id = ? AND host = ? AND command <> 'Sleep' AND COALESCE(state, '') LIKE ?`,
      [id, host, STATES[what]],
    );
    if (running.length > 0) await connection.query('KILL QUERY ?', [id]);
    return running.length > 0;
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
