import type { ErrorCode } from '../../base/index.js';
import type { Dialect } from '../dialect.js';
import { identifier, list, many, sql, verbatim, type Statement } from '../statement.js';
import { createPool } from './pool.js';

const ERROR_NUMBERS: readonly (readonly [ErrorCode, readonly number[]])[] = [
  ['DUPLICATE_ROW', [1062]],
  ['ROW_REFERENCED', [1216, 1217, 1451, 1452]],
  [
    'VALUE_REFUSED',
    [
      1048, 1264, 1265, 1267, 1270, 1271, 1292, 1364, 1366, 1367, 1406, 1411, 1416, 1525, 1644,
      1690, 3037, 3140, 3643, 3819, 3854, 3988, 4025,
    ],
  ],
  // A changed row, a lock timeout, a deadlock, either of those at a table's auto-increment lock, NOWAIT.
  ['DATABASE_BUSY', [1020, 1205, 1213, 1467, 3572]],
  ['DATABASE_NOT_MIGRATED', [1146]],
  // Full, refused, dropped, shutting down or killed.
  ['DATABASE_UNAVAILABLE', [1040, 1044, 1045, 1046, 1049, 1053, 1317, 1927, 4031]],
  // Read-only: a table, as on an Aurora reader; the server; InnoDB. Or a Galera node that is not ready.
  ['DATABASE_UNAVAILABLE', [1036, 1290, 1836, 1874, 1047]],
];

const TLS_DECLINED: readonly unknown[] = ['HANDSHAKE_NO_SSL_SUPPORT', 'HANDSHAKE_SSL_ERROR'];
/** A login with REQUIRE SSL is only told that access is denied. The other is `require_secure_transport`. */
const PLAIN_DECLINED: readonly unknown[] = [1045, 3159];

// The first is a number on most versions, and a word from MariaDB 12. An Aurora reader has only the second.
const isReadOnly = sql`(CONCAT(@@global.read_only) NOT IN ('0', 'OFF') OR @@global.innodb_read_only)`;

function isAnswer(error: unknown): error is Error & { errno: unknown } {
  const fromServer = error instanceof Error && 'sqlState' in error && 'errno' in error;
  return fromServer && !('fatal' in error && error.fatal === true);
}

/** MariaDB and MySQL. */
export const mysql: Dialect = {
  name: 'mysql',
  identifier: (name) => `\`${name.replaceAll('`', '``')}\``,
  placeholder: () => '?',
  pipelines: false,
  now: sql`UTC_TIMESTAMP(6)`,
  isReadOnly,
  isSessionReadOnly: isReadOnly,
  databaseName: sql`DATABASE()`,
  schemaName: sql`DATABASE()`,

  exact: (column) => sql`CAST(${column} AS BINARY)`,
  contains(text, part) {
    const folded = (one: Statement | string): Statement =>
      sql`CAST(LOWER(CONVERT(${one} USING utf8mb4)) AS BINARY)`;
    return sql`LOCATE(${folded(part)}, ${folded(text)}) > 0`;
  },

  // The driver writes an array as a list, and an array of arrays as tuples.
  isOneOf: (expression, values) => sql`${expression} IN (${many(values)})`,
  rows: (_types, rows) => sql`VALUES ${many(rows)}`,

  joinByKey(table, columns, rows) {
    const key = identifier(Object.keys(columns)[0] ?? '');
    const paths = Object.entries(columns).map(([name, type], at) => {
      const declared = type === 'text' ? 'TEXT CHARACTER SET utf8mb4' : 'BIGINT';
      return sql`${identifier(name)} ${verbatim(`${declared} PATH '$[${at}]'`)}`;
    });
    return sql`JSON_TABLE(${JSON.stringify(rows)}, '$[*]' COLUMNS (${list(paths)})) AS given
      STRAIGHT_JOIN ${table} AS found FORCE INDEX (PRIMARY) ON found.${key} = given.${key}`;
  },

  hash: (texts) => sql`SHA2(CONCAT_WS(CHAR(10), ${list(texts)}), 256)`,
  shortHash: (texts) => sql`CAST(CONV(LEFT(${mysql.hash(texts)}, 12), 16, 10) AS SIGNED)`,

  orUpdate: (_keyColumn, columns) =>
    sql`ON DUPLICATE KEY UPDATE ${list(
      columns.map((name) => sql`${identifier(name)} = VALUES(${identifier(name)})`),
    )}`,

  // With `WHERE id IN (…)` the optimiser scans a small table, and waits for every open writer's row.
  deleteByIds: (table, ids, column = 'id') =>
    sql`DELETE doomed
        FROM JSON_TABLE(${JSON.stringify(ids)}, '$[*]' COLUMNS (id BIGINT PATH '$')) AS ids
        STRAIGHT_JOIN ${table} AS doomed FORCE INDEX (PRIMARY) ON doomed.${identifier(column)} = ids.id`,

  isAnswer,

  classify(error) {
    if (!isAnswer(error)) return 'DATABASE_UNAVAILABLE';
    const known = ERROR_NUMBERS.find(([, numbers]) => numbers.includes(Number(error.errno)));
    return known?.[0] ?? 'DATABASE_ERROR';
  },

  declines(error, usedTls) {
    if (!(error instanceof Error)) return false;
    return usedTls
      ? 'code' in error && TLS_DECLINED.includes(error.code)
      : 'errno' in error && PLAIN_DECLINED.includes(error.errno);
  },

  connect: createPool,
};
