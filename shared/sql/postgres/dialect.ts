import pg from 'pg';
import { messageOf, type ErrorCode } from '../../base/index.js';
import type { Dialect } from '../dialect.js';
import { identifier, list, many, sql, tuples, verbatim } from '../statement.js';
import { createPool } from './pool.js';

/** By SQLSTATE, or by its class. */
const ERROR_CODES: Readonly<Record<string, ErrorCode>> = {
  '23505': 'DUPLICATE_ROW',
  '23503': 'ROW_REFERENCED',
  '23001': 'ROW_REFERENCED',
  '23': 'VALUE_REFUSED',
  '22': 'VALUE_REFUSED',
  P0001: 'VALUE_REFUSED', // raised by a trigger
  '40': 'DATABASE_BUSY',
  '55P03': 'DATABASE_BUSY',
  '42P01': 'DATABASE_NOT_MIGRATED',
  '08': 'DATABASE_UNAVAILABLE',
  '25P02': 'DATABASE_ERROR', // behind a statement that failed
  '25': 'DATABASE_UNAVAILABLE', // read-only, or idle for too long
  '28': 'DATABASE_UNAVAILABLE',
  '3D': 'DATABASE_UNAVAILABLE',
  '53': 'DATABASE_UNAVAILABLE',
  '57': 'DATABASE_UNAVAILABLE',
  '58': 'DATABASE_UNAVAILABLE',
};

function isAnswer(error: unknown): error is pg.DatabaseError {
  return error instanceof pg.DatabaseError && error.severity !== 'FATAL';
}

export const postgres: Dialect = {
  name: 'postgres',
  identifier: (name) => `"${name.replaceAll('"', '""')}"`,
  placeholder: (position) => `$${position}`,
  pipelines: true,
  now: sql`clock_timestamp()`,
  isReadOnly: sql`pg_is_in_recovery()`,
  isSessionReadOnly: sql`current_setting('transaction_read_only')::boolean`,
  databaseName: sql`current_database()`,
  schemaName: sql`current_schema()`,

  exact: (column) => column,
  contains: (text, part) => sql`strpos(lower(${text}), lower(${part}::text)) > 0`,

  isOneOf: (expression, values) => sql`${expression} = ANY (${many(values)})`,

  rows: (types, rows) =>
    rows.length === 1
      ? sql`VALUES ${tuples(rows)}`
      : sql`SELECT * FROM unnest(${list(
          types.map(
            (type, at) => sql`${many(rows.map((row) => row[at] ?? null))}::${verbatim(type)}[]`,
          ),
        )})`,

  joinByKey(table, columns, rows) {
    const key = identifier(Object.keys(columns)[0] ?? '');
    const arrays = Object.values(columns).map(
      (type, at) => sql`${many(rows.map((row) => row[at] ?? null))}::${verbatim(type)}[]`,
    );
    return sql`unnest(${list(arrays)}) AS given (${list(Object.keys(columns).map(identifier))})
      JOIN LATERAL (SELECT * FROM ${table} WHERE ${key} = given.${key} LIMIT 1) AS found ON TRUE`;
  },

  hash: (texts) =>
    sql`encode(sha256(convert_to(CONCAT_WS(chr(10), ${list(texts)}), 'UTF8')), 'hex')`,
  shortHash: (texts) => sql`('x' || LEFT(${postgres.hash(texts)}, 12))::bit(48)::bigint`,

  orUpdate: (keyColumn, columns) =>
    sql`ON CONFLICT (${identifier(keyColumn)}) DO UPDATE SET ${list(
      columns.map((name) => sql`${identifier(name)} = EXCLUDED.${identifier(name)}`),
    )}`,

  deleteByIds: (table, ids, column = 'id') =>
    sql`DELETE FROM ${table} WHERE ${identifier(column)} = ANY (${many(ids)})`,

  isAnswer,

  classify(error) {
    if (!isAnswer(error)) return 'DATABASE_UNAVAILABLE';
    const state = error.code ?? '';
    return ERROR_CODES[state] ?? ERROR_CODES[state.slice(0, 2)] ?? 'DATABASE_ERROR';
  },

  declines(error, usedTls) {
    // No rule in pg_hba.conf fits, or PgBouncer says "SSL required". A wrong password is neither.
    if (error instanceof pg.DatabaseError)
      return error.code === '28000' || /SSL required/.test(error.message);
    return usedTls && /SSL|TLS|certificate/.test(messageOf(error));
  },

  connect: createPool,
};
