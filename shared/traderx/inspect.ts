import type { SourceDefinition } from '../feed/index.js';
import { hasTable, lookupOf, withMigrationLock } from '../schema/index.js';
import type { Database } from '../sql/index.js';
import { BusinessTable, faultOf, whyUnfit } from '../table/index.js';
import { findOldTables } from './old-tables.js';

const MAX_LISTED_ROWS = 100;

export interface Inspection {
  readonly finished: boolean;
  readonly epoch: number;
  readonly unpublished: number;
  readonly rows: number;
  /** Rows that cannot be records. They stay in the table, and their keys are withheld. */
  readonly unfit: { count: number; first: { key: string; reason: string }[] };
}

/** What a takeover would meet, if TraderX has been here. It changes nothing. */
export async function inspectTakeover(
  database: Database,
  definition: SourceDefinition,
): Promise<Inspection | undefined> {
  const old = await withMigrationLock(database, (session) => findOldTables(session, definition));
  if (old === undefined) return undefined;
  const finished = await lookupOf(database, definition).isFirstStartFinished();

  let rows = 0;
  const unfit: Inspection['unfit'] = { count: 0, first: [] };
  if (await hasTable(database, definition.table.name)) {
    const table = await BusinessTable.bind(database, definition);
    for await (const page of table.pages((work) => work(database))) {
      rows += page.length;
      for (const row of page) {
        const { key, record } = row;
        const reason = faultOf(table, key, { record, reason: whyUnfit(row) });
        if (reason === undefined) continue;
        unfit.count += 1;
        if (unfit.count <= MAX_LISTED_ROWS) unfit.first.push({ key, reason });
      }
    }
  }
  return { finished, epoch: old.epoch, unpublished: old.unpublished, rows, unfit };
}
