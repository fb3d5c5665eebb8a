export { Database, openDatabase, type DatabaseOptions } from './database.js';
export type { Session } from './session.js';
export type { Dialect, TransactionMode } from './dialect.js';
export {
  assertFitStorage,
  isSourceMigrated,
  migrateSource,
  migrateTables,
} from './migrate-source.js';
export { withMigrationLock } from './migrate.js';
export {
  contestedTables,
  hasTable,
  ownerOf,
  takeoverProgress,
  type ContestedTable,
} from './traderx-tables.js';
export { serverOf, type IdWatch } from './server.js';
export * as read from './row.js';
export type { Row, Texts } from './row.js';
export {
  identifier,
  list,
  many,
  numeral,
  sql,
  Statement,
  tableName,
  tuples,
  verbatim,
  type Hole,
  type SqlValue,
} from './statement.js';
export { findVeiledTable, grantReader } from './reader-role.js';
