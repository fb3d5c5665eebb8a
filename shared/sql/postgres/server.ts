import { hasCode, quote } from '../../base/index.js';
import type { Database } from '../database.js';
import { optionalInteger, optionalText, text, type Row } from '../row.js';
import type { IdWatch, OldestSnapshot, ServerIdentity } from '../server.js';
import type { Session } from '../session.js';
import { list, sql, type Statement } from '../statement.js';

const HERE = sql`(SELECT oid FROM pg_database WHERE datname = current_database())`;

export async function identify(session: Session): Promise<ServerIdentity> {
  const ask = async (expression: Statement): Promise<string> =>
    text((await session.query(sql`SELECT ${expression} AS said`))[0] ?? {}, 'said');
  const instance = await ask(sql`EXTRACT(epoch FROM pg_postmaster_start_time())::text`);
  // The timeline, from a file's name: the control file has the new one only after a checkpoint.
  const lineage = await ask(
    sql`CONCAT((pg_control_system()).system_identifier, ' ', LEFT(pg_walfile_name(pg_current_wal_lsn()), 8))`,
  ).catch((error: unknown) => {
    // A hosted service may have taken those functions away.
    if (hasCode(error, 'DATABASE_ERROR')) return 'unknown';
    throw error;
  });
  return { lineage, instance };
}

export function hasManyWriters(): Promise<boolean> {
  return Promise.resolve(false);
}

export async function findTableLock(
  database: Database,
  tables: readonly Statement[],
): Promise<string | undefined> {
  const [lock] = await database.query(sql`
    SELECT relation::regclass::text AS name, mode, granted, pid, usename, application_name,
      (pg_blocking_pids(pid))[1] AS blocker
    FROM pg_locks LEFT JOIN pg_stat_activity USING (pid)
    WHERE database = ${HERE} AND relation IN (${list(tables.map((table) => oidOf(database, table)))})
      AND mode IN ('ShareLock', 'ShareRowExclusiveLock', 'ExclusiveLock', 'AccessExclusiveLock')
    ORDER BY granted DESC, pid LIMIT 1`);
  if (lock === undefined) return undefined;
  const what = `${text(lock, 'mode')} on ${text(lock, 'name')}`;
  if (lock.granted === true) return `${sessionIn(lock)} holds ${what}`;
  const [blocker] = await database.query(sql`
    SELECT pid, usename, application_name FROM pg_stat_activity
    WHERE pid = ${optionalInteger(lock, 'blocker') ?? 0}`);
  const behind = blocker === undefined ? '' : `, behind ${sessionIn(blocker)}`;
  return `${sessionIn(lock)} waits for ${what}${behind}`;
}

export async function isWaitingForStandby(database: Database): Promise<boolean> {
  const waiting = await database.query(sql`
    SELECT 1 FROM pg_stat_activity
    WHERE wait_event = 'SyncRep' AND query_start < clock_timestamp() - interval '1 second' LIMIT 1`);
  return waiting.length > 0;
}

/** A transaction that has written counts in any database, since every snapshot is as old as it. */
export async function findOldestSnapshot(database: Database): Promise<OldestSnapshot | undefined> {
  const [row] = await database.query(sql`
    SELECT pid, usename, application_name, name, held::text,
      EXTRACT(epoch FROM clock_timestamp() - since)::bigint AS seconds
    FROM (
      SELECT pid, usename, application_name, NULL AS name, backend_xmin AS held, xact_start AS since
      FROM pg_stat_activity WHERE usename IS NOT NULL AND COALESCE(datid, ${HERE}) = ${HERE}
      UNION ALL SELECT pid, usename, application_name, NULL, backend_xid, xact_start
      FROM pg_stat_activity WHERE usename IS NOT NULL
      UNION ALL SELECT NULL, NULL, NULL, 'the replication slot ' || slot_name, xmin, NULL
      FROM pg_replication_slots
      UNION ALL SELECT NULL, NULL, NULL, 'a prepared transaction', transaction, prepared
      FROM pg_prepared_xacts) AS holders
    WHERE held IS NOT NULL AND pid IS DISTINCT FROM pg_backend_pid()
    ORDER BY age(held) DESC, since NULLS FIRST, pid LIMIT 1`);
  if (row === undefined) return undefined;
  const holder = optionalText(row, 'name') ?? sessionIn(row);
  return { id: `${holder} ${text(row, 'held')}`, holder, seconds: optionalInteger(row, 'seconds') };
}

/** A writer has its lock on the table before it draws an id, and keeps it until its rows can be seen. */
export async function watchIds(database: Database, table: Statement): Promise<IdWatch> {
  const writers = async (): Promise<(string | undefined)[]> => {
    const locks = await database.query(sql`
      SELECT CASE WHEN pid IS NOT NULL THEN virtualtransaction END AS writer FROM pg_locks
      WHERE database = ${HERE} AND relation = ${oidOf(database, table)}
        AND mode NOT IN ('AccessShareLock', 'ShareUpdateExclusiveLock')`);
    return locks.map((lock) => optionalText(lock, 'writer'));
  };
  const before = await writers();
  return async (floor) => {
    // One that has no process has been prepared, and may have been any of them.
    if ((await writers()).some((one) => one === undefined || before.includes(one)))
      return undefined;
    const [row] = await database.query(
      sql`SELECT id FROM ${table} WHERE id > ${floor} ORDER BY id LIMIT 1`,
    );
    return (row && optionalInteger(row, 'id')) ?? Infinity;
  };
}

function oidOf({ dialect }: Database, table: Statement): Statement {
  return sql`to_regclass(${table.render(dialect).text})`;
}

function sessionIn(row: Row): string {
  const pid = optionalInteger(row, 'pid');
  if (pid === undefined) return 'a prepared transaction';
  const names = [optionalText(row, 'usename'), optionalText(row, 'application_name')];
  return `backend ${pid} (${names.flatMap((name) => (name ? [quote(name)] : [])).join(', ')})`;
}
