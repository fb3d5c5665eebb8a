import { ControlfeedError } from '../../../shared/base/index.js';
import { decode } from './encoding.js';
import { refuseOtherFormats } from './formats.js';
import { findLayout } from './layout.js';
import { MAX_STOCK_LIST_BYTES, MAX_STOCK_LIST_ROWS } from './limits.js';
import { refusal } from './messages.js';
import type { StockListOptions } from './options.js';
import { Pacer } from './pacer.js';
import type { Previous } from './remarks.js';
import { readRows } from './rows.js';
import { surveyTable } from './table.js';
import { Tally, type StockList } from './tally.js';
import { triage } from './triage.js';

export { MAX_STOCK_LIST_BYTES, MAX_STOCK_LIST_ROWS } from './limits.js';
export type { StockListOptions } from './options.js';
export type { ListedStock } from './stock.js';
export type { RowNote, StockList } from './tally.js';

/**
 * Reads a delimited list of stocks, sharing the event loop as it goes. A file that cannot be read
 * without a guess fails with `STOCK_LIST_REFUSED`, and one over a limit with `TOO_LARGE`.
 */
export async function readStockList(
  bytes: Uint8Array,
  options: StockListOptions = {},
): Promise<StockList> {
  if (bytes.length > MAX_STOCK_LIST_BYTES) throw tooLarge(`${MAX_STOCK_LIST_BYTES / 2 ** 20} MiB`);
  const pacer = new Pacer();
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  refuseOtherFormats(file);
  const text = await decode(file, options.encoding, pacer);
  // Again, because HTML or JSON behind a byte order mark shows only once it is decoded.
  refuseOtherFormats(text);
  if (text.length === 0) throw refusal('the file is empty: export or download it again');

  const table = await surveyTable(text, await findLayout(text, options, pacer), pacer);
  const tally = new Tally();
  let previous: Previous = 'gap';
  let count = 0;
  for (const row of readRows(text, table.delimiter)) {
    if (++count > MAX_STOCK_LIST_ROWS)
      throw tooLarge(`${MAX_STOCK_LIST_ROWS} rows, on line ${row.line}`);
    previous = triage(row, table, previous, tally);
    if (pacer.due) await pacer.rest();
  }
  const list = await tally.finish(pacer);
  if (list.stocks.length === 0 && list.rejected.length === 0) {
    const where = table.header ? ` below its header on line ${table.header.line}` : '';
    throw refusal(`the file has no stocks${where}: export or download it again`);
  }
  return list;
}

function tooLarge(limit: string): ControlfeedError {
  return new ControlfeedError(
    'TOO_LARGE',
    `the file passes the limit of ${limit}: load it in parts`,
  );
}
