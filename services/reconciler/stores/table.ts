import { ControlfeedError, hasCode, type JsonObject } from '../../../shared/base/index.js';
import type { Position, SourceDefinition } from '../../../shared/feed/index.js';
import { readStatus } from '../../../shared/journal/index.js';
import { readPending } from '../../../shared/outbox/index.js';
import { tablesOf, type Tables } from '../../../shared/schema/index.js';
import type { Database } from '../../../shared/sql/index.js';
import {
  BusinessTable,
  differenceIn,
  readStored,
  Standing,
  type TableRow,
} from '../../../shared/table/index.js';
import type { Difference, StoredRow } from '../compare.js';
import type { Contents, Listing, Reading, Store } from '../store.js';

/** The business table. Its position is the head in the same database snapshot. */
export class TableStore implements Store, Contents {
  readonly name = 'table';
  readonly ownsData = true;
  private readonly tables: Tables;
  private bound: Promise<{ table: BusinessTable; standing: Standing }> | undefined;
  private lastCursor: string | undefined;

  constructor(
    private readonly database: Database,
    private readonly definition: SourceDefinition,
  ) {
    this.tables = tablesOf(definition);
  }

  get contents(): Contents {
    return this;
  }

  async frontier(): Promise<Position> {
    const { head, firstStartFinished } = await readStatus(this.database, this.tables);
    if (firstStartFinished) return head;
    throw new ControlfeedError(
      'SOURCE_NOT_READY',
      'the first start has not journalled the table yet',
    );
  }

  async read(keys: readonly string[]): Promise<Reading> {
    const { database, tables } = this;
    const { table, standing } = await this.bind();
    const storedAs = (row: TableRow): StoredRow => ({
      state: 'present',
      differences: (record: JsonObject) =>
        table.mapping
          .differing(row, record, standing.fieldsKnownTo(record))
          .map((field) => differenceIn(row, record, field)),
    });
    return database.transaction('snapshot', async (session) => {
      const { head } = await readStatus(session, tables);
      const found = await table.find(session, keys);
      const pending = await readPending(session, tables, table, keys, { repairs: true });
      const rows = new Map<string, StoredRow[]>();
      for (const [key, twins] of found) rows.set(key, twins.map(storedAs));
      return { position: head, rows, pending: new Set(pending.keys()) };
    });
  }

  async keysAfter(after: string | undefined, limit: number): Promise<Listing> {
    const { table } = await this.bind();
    const page = await table.pageOfKeys(this.database, after, limit).catch((error: unknown) => {
      // An earlier run may have left a cursor of another key.
      if (!hasCode(error, 'VALUE_REFUSED') || after === this.lastCursor) throw error;
      return table.pageOfKeys(this.database, undefined, limit);
    });
    this.lastCursor = page.next;
    return page;
  }

  async keyless(): Promise<Difference[]> {
    const count = await (await this.bind()).table.countKeyless(this.database);
    return count === 0
      ? []
      : [{ class: 'orphan', detail: `${count} rows have a NULL or empty key` }];
  }

  /** Once for a run. A field that is backfilled meanwhile is passed over, and compared by the next. */
  private bind(): Promise<{ table: BusinessTable; standing: Standing }> {
    const { database, definition, tables } = this;
    return (this.bound ??= BusinessTable.bind(database, definition).then(async (table) => ({
      table,
      standing: new Standing((await readStored(database, tables.firstStart)).state, table),
    })));
  }
}
