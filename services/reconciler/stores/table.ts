import {
  ControlfeedError,
  hasCode,
  type JsonObject,
  type SourceDefinition,
} from '../../../shared/feed/index.js';
import { BusinessTable, columnValue, readStatus, tablesOf } from '../../../shared/outbox/index.js';
import { together } from '../../../shared/runtime/together.js';
import { read, sql, type Database } from '../../../shared/sql/index.js';
import { fieldsOf, type StoredRow } from '../compare.js';
import type { Reading, Store } from '../store.js';

/** The business table. Its position is the head in the same database snapshot. */
export function tableStore(database: Database, definition: SourceDefinition): Store {
  const table = new BusinessTable(definition.table);
  const tables = tablesOf(definition);
  const digestOfColumns = (record: JsonObject): string =>
    JSON.stringify(definition.table.columns.map((column) => columnValue(column, record)));

  const readAt = (keys: readonly string[], inTable: readonly string[]): Promise<Reading> =>
    database.transaction('snapshot', async (session) => {
      const exactKey = session.dialect.exact(sql`record_key`);
      const [{ head }, found, pending] = await together([
        readStatus(session, tables),
        table.rowsOf(session, inTable),
        session.query(sql`
          SELECT DISTINCT ${exactKey} AS record_key FROM ${tables.outbox}
          WHERE ${session.dialect.isOneOf(exactKey, keys)}`),
      ]);
      const rows = new Map<string, StoredRow[]>();
      for (const { key, record } of found) {
        const row = { state: 'present', digest: digestOfColumns(record) } as const;
        rows.set(key, rows.get(key)?.concat(row) ?? [row]);
      }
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
      digestFor: (expected) => digestOfColumns(fieldsOf(expected)),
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
