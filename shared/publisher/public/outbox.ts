/** `controlfeed/outbox`: an outbox row, in a transaction of the caller's own. It loads no driver. */
import { batchesOf, ControlfeedError, errorOf } from '../../base/index.js';
import { checkRecord, keyFault, keyText } from '../../feed/index.js';
import type { JsonObject, Key, SourceDefinition } from '../../feed/public.js';
import { tableNamesOf } from '../../schema/names.js';

/** With the largest records, in hex, still under MariaDB's packet limit. */
const MYSQL_BATCH_ROWS = 25;
const MYSQL_IN_TRANSACTION = 1;

/** A `pg` client, whether from a pool or not. */
export interface PgClient {
  query(text: string, values: unknown[]): Promise<{ rowCount: number | null }>;
  escapeIdentifier(name: string): string;
}

/** A connection of `mysql2/promise`. For one with callbacks, pass `connection.promise()`. */
export interface MysqlConnection {
  query(text: string): Promise<[unknown, unknown]>;
  beginTransaction(): Promise<void>;
  /** mysql2 declares that a pool is a connection. */
  readonly getConnection?: never;
}

export type Change<R, K extends string> =
  { readonly op: 'put'; readonly record: R } | { readonly op: 'delete'; readonly key: Key<R, K> };

export interface AppendOptions {
  /** Who to record in the journal. Defaults to the database user. */
  readonly actor?: string;
}

type OutboxRow = [op: string, key: string, record: string | null];

/**
 * Call it after the statements that wrote or deleted the business rows, and only for rows that they
 * matched: it is a row's lock that puts its changes in commit order. It throws `INVALID_INPUT` for a
 * record that the schema refuses, and `NOT_IN_TRANSACTION` if it would commit by itself.
 */
export async function append<R extends JsonObject, K extends string>(
  connection: PgClient | MysqlConnection,
  definition: SourceDefinition<R, K>,
  changes: NoInfer<Change<R, K> | readonly Change<R, K>[]>,
  { actor }: AppendOptions = {},
): Promise<void> {
  const rows = [changes].flat<(typeof changes)[]>().map((change) => rowOf(definition, change));
  if (actor !== undefined && (/\p{Cc}/u.test(actor) || !actor.isWellFormed())) {
    throw new ControlfeedError('INVALID_INPUT', 'actor: must be text with no control characters');
  }
  if (rows.length === 0) return;

  const table = tableNamesOf(definition).outbox;
  const insert = `INSERT INTO ${table} (op, record_key, record${actor === undefined ? '' : ', actor'})`;
  const actors = actor === undefined ? [] : [actor];
  if ('escapeIdentifier' in connection) await appendToPostgres(connection, insert, rows, actors);
  else if ('beginTransaction' in connection && !('promise' in connection)) {
    await appendToMysql(connection, insert, rows, actors);
  } else {
    throw notInTransaction('it needs a pg client or a mysql2/promise connection, and not a pool');
  }
}

function rowOf<R extends JsonObject, K extends string>(
  definition: SourceDefinition<R, K>,
  change: Change<R, K>,
): OutboxRow {
  if (change.op === 'put') {
    const checked = checkRecord(definition, change.record);
    if (!checked.ok) throw errorOf(checked, 'record');
    return ['put', checked.value.key, checked.value.canonical];
  }
  const op: unknown = change.op;
  if (op !== 'delete') throw new ControlfeedError('INVALID_INPUT', 'op: must be put or delete');
  const key = keyText(definition, change.key);
  const fault = keyFault(key);
  if (fault !== undefined) throw new ControlfeedError('INVALID_INPUT', fault);
  return ['delete', key, null];
}

/** A transaction has an id only once it has written or locked a row, which is just what must come first. */
async function appendToPostgres(
  client: PgClient,
  insert: string,
  rows: readonly OutboxRow[],
  actors: readonly string[],
): Promise<void> {
  const { rowCount } = await client.query(
    `${insert} SELECT op, key, record${actors.length === 0 ? '' : ', $4::text'}
     FROM unnest($1::text[], $2::text[], $3::text[]) WITH ORDINALITY AS change (op, key, record, place)
     WHERE (SELECT pg_current_xact_id_if_assigned() IS NOT NULL) ORDER BY place`,
    [...[0, 1, 2].map((column) => rows.map((row) => row[column])), ...actors],
  );
  if (rowCount === 0) throw notInTransaction('this connection has written no row since a BEGIN');
}

/** Hex needs no escaping, so neither the connection's SQL mode nor its character set can change the text. */
async function appendToMysql(
  connection: MysqlConnection,
  insert: string,
  rows: readonly OutboxRow[],
  actors: readonly string[],
): Promise<void> {
  const [result] = await connection.query('DO 0');
  const status =
    typeof result === 'object' && result !== null && 'serverStatus' in result
      ? result.serverStatus
      : 0;
  if ((Number(status) & MYSQL_IN_TRANSACTION) === 0) {
    throw notInTransaction('this connection has no open transaction');
  }
  const literal = (text: string | null): string =>
    text === null ? 'NULL' : `_utf8mb4 X'${Buffer.from(text).toString('hex')}'`;
  for (const batch of batchesOf(rows, MYSQL_BATCH_ROWS)) {
    const tuples = batch.map((row) => `(${[...row, ...actors].map(literal).join(', ')})`);
    await connection.query(`${insert} VALUES ${tuples.join(', ')}`);
  }
}

function notInTransaction(fault: string): ControlfeedError {
  const message = `append goes after the business row, in its transaction: ${fault}`;
  return new ControlfeedError('NOT_IN_TRANSACTION', message);
}
