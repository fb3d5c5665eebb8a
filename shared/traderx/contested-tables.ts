/** TraderX has an outbox and an epoch table under our names. This tells where they are. */
import type { SourceDefinition, TableLookup } from '../feed/index.js';
import { tableNamesOf } from '../schema/names.js';

export interface ContestedTable {
  readonly name: string;
  /** Where TraderX's table is kept after a takeover. */
  readonly aside: string;
  isTraderx(columns: readonly string[]): boolean;
}

export function contestedTables(
  definition: SourceDefinition,
): Record<'outbox' | 'epoch', ContestedTable> {
  const { outbox, head } = tableNamesOf(definition);
  return {
    outbox: {
      name: outbox,
      aside: `traderx_${outbox}`,
      isTraderx: (columns) =>
        columns.includes('version') &&
        columns.includes('published') &&
        !columns.includes('record_key'),
    },
    epoch: {
      name: head,
      aside: `traderx_${head}`,
      isTraderx: (columns) => columns.join() === 'epoch',
    },
  };
}

/** Those of TraderX's that still have our names, and those that a takeover has put aside. */
export async function locateTables(
  lookup: TableLookup,
  definition: SourceDefinition,
): Promise<Record<'inPlace' | 'aside', ContestedTable[]>> {
  const inPlace: ContestedTable[] = [];
  const aside: ContestedTable[] = [];
  const tables = lookup.dialect === 'mysql' ? Object.values(contestedTables(definition)) : [];
  for (const table of tables) {
    if (table.isTraderx(await lookup.columnsOf(table.name))) inPlace.push(table);
    // Asked second, so that a table which is being renamed is seen under one name or the other.
    if ((await lookup.columnsOf(table.aside)).length > 0) aside.push(table);
  }
  return { inPlace, aside };
}
