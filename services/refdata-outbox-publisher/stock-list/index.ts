import { parse } from 'csv-parse/sync';
import { ControlfeedError } from '../../../shared/feed/index.js';
import { fields } from '../../../shared/sources/index.js';

export const MAX_STOCK_LIST_BYTES = 64 * 1024 * 1024;
export const MAX_STOCK_LIST_ROWS = 1_100_000;

export interface RowNote {
  line: number;
  reason: string;
}

export interface ListedStock {
  line: number;
  ticker: string;
  companyName: string;
}

export interface StockList {
  stocks: ListedStock[];
  rejected: RowNote[];
  ignored: RowNote[];
}

export interface StockListOptions {
  tickerColumn?: string | undefined;
  nameColumn?: string | undefined;
  delimiter?: string | undefined;
  encoding?: string | undefined;
}

export function readStockList(
  bytes: Uint8Array,
  options: StockListOptions = {},
): Promise<StockList> {
  const [header = [], ...rows] = parse(Buffer.from(bytes), { delimiter: options.delimiter ?? ',' });
  const tickerAt = header.findIndex((cell) => /^(symbol|ticker)$/i.test(cell));
  const nameAt = header.findIndex((cell) => /^security$|name$/i.test(cell));
  if (tickerAt < 0 || nameAt < 0) {
    return Promise.reject(new ControlfeedError('STOCK_LIST_REFUSED', 'line 1 is not a header'));
  }
  const list: StockList = { stocks: [], rejected: [], ignored: [] };
  for (const [index, row] of rows.entries()) {
    const line = index + 2;
    const ticker = fields.tickerInput.safeParse(row[tickerAt]);
    const companyName = row[nameAt] ?? '';
    if (companyName === '') list.ignored.push({ line, reason: 'not a stock' });
    else if (ticker.success) list.stocks.push({ line, ticker: ticker.data, companyName });
    else list.rejected.push({ line, reason: 'bad ticker' });
  }
  return Promise.resolve(list);
}
