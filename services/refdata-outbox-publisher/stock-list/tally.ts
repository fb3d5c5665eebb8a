import { MAX_REJECTED_ROWS } from './limits.js';
import { quotedAgainst, refusal } from './messages.js';
import type { Pacer } from './pacer.js';
import type { ListedStock } from './stock.js';

/** One map of a million tickers would stall the event loop each time it grew. */
const SHARDS = 64;

export interface RowNote {
  line: number;
  reason: string;
}

/** Every row but the header is in exactly one of these, each in the order of the file. */
export interface StockList {
  /** No ticker is here twice. */
  stocks: ListedStock[];
  /** What looks like a stock and cannot be loaded. */
  rejected: RowNote[];
  /** What is plainly not a stock, or repeats one. */
  ignored: RowNote[];
}

/** Collects what became of each row, and settles tickers that come more than once. */
export class Tally {
  readonly #stocks: ListedStock[] = [];
  readonly #rejected: RowNote[] = [];
  readonly #ignored: RowNote[] = [];
  readonly #firstByTicker: Map<string, ListedStock>[] = [];
  readonly #disputed = new Map<ListedStock, ListedStock>();

  add(stock: ListedStock): void {
    const shard = (this.#firstByTicker[shardOf(stock.ticker)] ??= new Map<string, ListedStock>());
    const first = shard.get(stock.ticker);
    if (first === undefined) {
      shard.set(stock.ticker, stock);
      this.#stocks.push(stock);
      return;
    }
    const isRenamed = stock.companyName !== first.companyName;
    if (isRenamed && !this.#disputed.has(first)) {
      this.#disputed.set(first, stock);
      this.#rejectForOtherName(first, stock);
    }
    const other = isRenamed ? first : this.#disputed.get(first);
    if (other !== undefined) this.#rejectForOtherName(stock, other);
    else this.ignore(stock.line, `a repeat of ${stock.ticker} on line ${first.line}`);
  }

  ignore(line: number, reason: string): void {
    this.#ignored.push({ line, reason });
  }

  reject(line: number, reason: string): void {
    if (this.#rejected.push({ line, reason }) <= MAX_REJECTED_ROWS) return;
    const [first = { line, reason }] = this.#rejected;
    throw refusal(
      `more than ${MAX_REJECTED_ROWS} rows cannot be loaded, so check the file and the choice of ` +
        `columns; on line ${first.line}, ${first.reason}`,
    );
  }

  async finish(pacer: Pacer): Promise<StockList> {
    const stocks: ListedStock[] = [];
    for (const stock of this.#stocks) {
      if (!this.#disputed.has(stock)) stocks.push(stock);
      if (pacer.due) await pacer.rest();
    }
    const rejected = this.#rejected.sort((a, b) => a.line - b.line);
    return { stocks, rejected, ignored: this.#ignored };
  }

  #rejectForOtherName(stock: ListedStock, other: ListedStock): void {
    const here = quotedAgainst(stock.companyName, other.companyName);
    const there = `${quotedAgainst(other.companyName, stock.companyName)} on line ${other.line}`;
    this.reject(stock.line, `${stock.ticker} is ${here} here and ${there}: keep one of the rows`);
  }
}

function shardOf(ticker: string): number {
  let hash = 0;
  for (let at = 0; at < ticker.length; at++) hash = (hash * 31 + ticker.charCodeAt(at)) % SHARDS;
  return hash;
}
