import {
  ControlfeedError,
  hasCode,
  sha256,
  type JsonObject,
  type SourceDefinition,
} from '../../../shared/feed/index.js';
import { BusinessTable, columnValue, readStatus, tablesOf } from '../../../shared/outbox/index.js';
import { list, read, sql, type Database } from '../../../shared/sql/index.js';
import type { StoredRow } from '../compare.js';
import type { Reading, Store } from '../store.js';

/** The business table. Its position is the head in the same database snapshot. */
export function tableStore(database: Database, definition: SourceDefinition): Store {
  const table = new BusinessTable(definition.table);
  const tables = tablesOf(definition);
  const digestOfColumns = (record: JsonObject = {}): string =>
    sha256(JSON.stringify(definition.table.columns.map((column) => columnValue(column, record))));

  const readAt = (keys: readonly string[], inTable: readonly string[]): Promise<Reading> =>
    database.transaction('snapshot', async (session) => {
      const { head } = await readStatus(session, tables);
      const rows = new Map<string, StoredRow[]>();
      for (const { key, record } of await table.rowsOf(session, inTable)) {
        const row = { state: 'present', digest: digestOfColumns(record) } as const;
        rows.set(key, [...(rows.get(key) ?? []), row]);
      }
      const key = session.dialect.exact(sql`record_key`);
      const pending = await session.query(
        sql`SELECT DISTINCT ${key} AS record_key FROM ${tables.outbox} WHERE ${key} IN (${list(keys)})`,
      );
      return {
        position: head,
        rows,
        pending: new Set(pending.map((row) => read.text(row, 'record_key'))),
      };
    });

  /** The outbox takes any key, and the database refuses even to look for one that its column cannot hold. */
  const holdable = async (keys: readonly string[]): Promise<readonly string[]> => {
    try {
      await table.rowsOf(database, keys);
      return keys;
    } catch (error) {
      if (!hasCode(error, 'VALUE_REFUSED')) throw error;
      if (keys.length === 1) return [];
      const half = keys.length >> 1;
      return [...(await holdable(keys.slice(0, half))), ...(await holdable(keys.slice(half)))];
    }
  };

  return {
    name: 'table',
    async frontier() {
      const { head, firstStartFinished } = await readStatus(database, tables);
      if (firstStartFinished) return head;
      throw new ControlfeedError(
        'SOURCE_NOT_READY',
        'the first start has not journalled the table yet',
      );
    },
    contents: {
      ownsData: true,
      digestFor: ({ record }) => digestOfColumns(record),
      keysAfter: (after, limit) => table.keysAfter(database, after, limit),
      async keyless() {
        const count = await table.countKeyless(database);
        const detail = `${count} rows have a NULL or empty key`;
        return count === 0 ? [] : [{ class: 'orphan', detail }];
      },
      read: (keys) =>
        readAt(keys, keys).catch(async (error: unknown) => {
          if (!hasCode(error, 'VALUE_REFUSED')) throw error;
          return readAt(keys, await holdable(keys));
        }),
    },
  };
}
