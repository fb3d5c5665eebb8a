import { hasCode, quote } from '../../base/index.js';
import type { Database } from '../database.js';
import { integer, optionalText, text } from '../row.js';
import type { IdWatch, OldestSnapshot, ServerIdentity } from '../server.js';
import type { Session } from '../session.js';
import { sql, verbatim, type Statement } from '../statement.js';
import { PROCESS_LIST, threadOf, type ListedThread } from './process-list.js';

/** Far longer than it takes a statement to insert a row whose id it has drawn. */
const DRAWN_ID_MS = 10_000;
const LOCKING_VERB = /^ *(ALTER|CREATE|DROP|FLUSH|LOCK|OPTIMIZE|RENAME|TRUNCATE) /i;

async function readVariables(session: Session): Promise<Map<unknown, string>> {
  const rows = await session.query(sql`
    SHOW GLOBAL VARIABLES WHERE Variable_name IN ('server_id', 'server_uuid', 'hostname', 'port',
      'wsrep_on', 'wsrep_cluster_name', 'group_replication_group_name',
      'group_replication_single_primary_mode')`);
  return new Map(rows.map((row) => [row.Variable_name, optionalText(row, 'Value') ?? '']));
}

export async function hasManyWriters(session: Session): Promise<boolean> {
  const said = await readVariables(session);
  return (
    said.get('wsrep_on') === 'ON' || said.get('group_replication_single_primary_mode') === 'OFF'
  );
}

export async function identify(session: Session): Promise<ServerIdentity> {
  const said = await readVariables(session);
  // The members of a cluster are one database, and each may take writes.
  const cluster =
    said.get(
      said.get('wsrep_on') === 'ON' ? 'wsrep_cluster_name' : 'group_replication_group_name',
    ) ?? '';
  if (cluster !== '') return { lineage: cluster, instance: cluster };
  const lineage = said.get('server_uuid') ?? said.get('server_id') ?? '';
  return { lineage, instance: [lineage, said.get('hostname'), said.get('port')].join(' ') };
}

/** No ordinary login can list locks, so it asks for one that reads no row. */
export async function findTableLock(
  database: Database,
  tables: readonly Statement[],
): Promise<string | undefined> {
  for (const table of tables) {
    try {
      await database.transaction('write-no-wait', (session) =>
        session.query(sql`SELECT 1 FROM ${table} WHERE FALSE FOR UPDATE NOWAIT`),
      );
    } catch (error) {
      // The login may only read this one.
      if (hasCode(error, 'DATABASE_ERROR')) continue;
      if (!hasCode(error, 'DATABASE_BUSY')) throw error;
      const name = table.render(database.dialect).text;
      return `${await findLocker(database)} holds or waits for a lock on all of ${name}`;
    }
  }
  return undefined;
}

async function listThreads(database: Database): Promise<ListedThread[]> {
  return (await database.query(verbatim(PROCESS_LIST))).map(threadOf);
}

async function findLocker(database: Database): Promise<string> {
  const [own = {}] = await database.query(sql`SELECT DATABASE() AS name`);
  const here = (await listThreads(database)).filter((one) => one.database === text(own, 'name'));
  for (const { id, user, statement } of here.sort((a, b) => b.secondsInState - a.secondsInState)) {
    const verb = LOCKING_VERB.exec(statement)?.[1]?.toUpperCase();
    if (verb !== undefined) return `the ${verb} of thread ${id} (${quote(user)})`;
  }
  return 'a dump without --single-transaction, a LOCK TABLES or an ALTER';
}

export async function isWaitingForStandby(database: Database): Promise<boolean> {
  return (await listThreads(database)).some(
    ({ state, secondsInState }) => state.includes('semi-sync ACK') && secondsInState >= 2,
  );
}

export async function findOldestSnapshot(
  database: Database,
): Promise<OldestSnapshot | 'hidden' | undefined> {
  try {
    const [row] = await database.query(sql`
      SELECT trx_mysql_thread_id AS id, CAST(trx_started AS CHAR) AS since FROM information_schema.innodb_trx
      WHERE trx_isolation_level <> 'READ COMMITTED' AND trx_mysql_thread_id > 0 ORDER BY trx_started, id LIMIT 1`);
    const thread = row && (await listThreads(database)).find(({ id }) => id === integer(row, 'id'));
    if (row === undefined || thread === undefined) return undefined;
    const holder = `thread ${thread.id} (${quote(`${thread.user}@${thread.host}`)})`;
    return { id: `${holder} ${text(row, 'since')}`, holder };
  } catch (error) {
    // It takes the PROCESS privilege, and MySQL fails it while a transaction's statement has a character of four bytes.
    if (hasCode(error, 'DATABASE_ERROR', 'VALUE_REFUSED')) return 'hidden';
    throw error;
  }
}

/** A statement that draws ids ahead has inserted a row with a lower one, and a dirty read sees that. */
export function watchIds(database: Database, table: Statement): Promise<IdWatch> {
  return Promise.resolve(async (floor, elapsedMs) => {
    if (elapsedMs < DRAWN_ID_MS) return undefined;
    const [row] = await database.hold(async (session) => {
      await session.execute(sql`SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED`);
      return session.transaction('read', () =>
        session.query(sql`SELECT id, op FROM ${table} WHERE id > ${floor} ORDER BY id LIMIT 1`),
      );
    });
    return row === undefined ? Infinity : integer(row, 'id');
  });
}
