import { isSepLine } from './delimiter.js';
import { headerKey, isUsualHeader } from './headers.js';
import { MAX_LINES_PER_ROW } from './limits.js';
import { quoted, refusal } from './messages.js';
import { remarkKind, type Previous } from './remarks.js';
import { splitRoughly, type Row } from './rows.js';
import { readStock } from './stock.js';
import { isWrittenAsTicker, type Table } from './table.js';
import type { Tally } from './tally.js';

const TICKER_WORD = /symbol|ticker/i;

/** Decides what each row is, in the order of the file, and enters it in the tally. */
export class Triage {
  readonly #table: Table;
  readonly #tally: Tally;
  readonly #headerKeys: string[];
  #previous: Previous = 'gap';

  constructor(table: Table, tally: Tally) {
    this.#table = table;
    this.#tally = tally;
    this.#headerKeys = table.header?.cells.map(headerKey) ?? [];
  }

  take(row: Row): void {
    const headerLine = this.#table.header?.line ?? 0;
    if (swallowsStocks(row, this.#table)) this.#rejectEachLine(row);
    else if (row.line === headerLine) this.#previous = 'header';
    else if (row.flaw === 'too long') this.#load(row);
    else if (row.cells.every((cell) => cell === '')) this.#ignore(row, 'an empty row');
    else if (row.line === 1 && isSepLine(row.text)) this.#ignore(row, 'the delimiter, for Excel');
    else if (row.line < headerLine) this.#takeAboveHeader(row, headerLine);
    else if (this.#repeatsHeader(row)) this.#ignore(row, 'a repeat of the header');
    else this.#takeBelowHeader(row);
  }

  /** Sorting a file moves stocks above its header, and those must not pass for titles. */
  #takeAboveHeader(row: Row, headerLine: number): void {
    const filled = row.cells.filter((cell) => cell !== '').length;
    const { namedWidth } = this.#table;
    const fillsTable = row.cells.length >= namedWidth && 2 * filled > namedWidth;
    if (fillsTable && hasTickerAndName(row.cells, this.#table)) {
      const reason = `${quoted(row.text)} is above the header: move line ${headerLine} to the top`;
      this.#tally.reject(row.line, reason);
    } else {
      this.#ignore(row, `a title above the header: ${quoted(row.text)}`);
    }
  }

  #takeBelowHeader(row: Row): void {
    if (isHeader(row)) {
      throw refusal(
        `line ${row.line}, ${quoted(row.text)}, starts a second table with other columns: ` +
          'put each table in a file of its own',
      );
    }
    const kind = remarkKind(row, this.#table, this.#previous);
    if (kind === undefined) this.#load(row);
    else this.#ignore(row, `${kind}: ${quoted(row.text)}`);
  }

  #repeatsHeader({ cells }: Row): boolean {
    const matches = (column: number): boolean =>
      headerKey(cells[column] ?? '') === (this.#headerKeys[column] ?? '');
    const { header, ticker, namedWidth } = this.#table;
    if (header === undefined || cells.length < namedWidth) return false;
    return matches(ticker) && cells.every((_, column) => matches(column));
  }

  #load(row: Row): void {
    const stock = readStock(row, this.#table);
    if (typeof stock === 'string') this.#tally.reject(row.line, stock);
    else this.#tally.add(stock);
    this.#previous = 'stock';
  }

  #ignore(row: Row, reason: string): void {
    this.#tally.ignore(row.line, reason);
    this.#previous = 'gap';
  }

  #rejectEachLine({ line, text }: Row): void {
    const count = text.split('\n').length;
    const reason =
      `quotes join lines ${line} to ${line + count - 1} into one row, but they look like ` +
      'separate rows: close or remove the quotes';
    for (let offset = 0; offset < count; offset++) this.#tally.reject(line + offset, reason);
    this.#previous = 'stock';
  }
}

function isHeader({ text, cells }: Row): boolean {
  return (
    TICKER_WORD.test(text) &&
    cells.some((cell) => TICKER_WORD.test(cell) && isUsualHeader(cell, 'ticker')) &&
    cells.some((cell) => isUsualHeader(cell, 'name'))
  );
}

function hasTickerAndName(cells: readonly string[], table: Table): boolean {
  const [ticker = '', name = ''] = [cells[table.ticker], cells[table.name]];
  return /\p{L}/u.test(name) && isWrittenAsTicker(ticker, table);
}

/** Two stray quotes on different lines are valid CSV: one cell, with the stocks between inside. */
function swallowsStocks(row: Row, table: Table): boolean {
  if (!row.text.includes('\n')) return false;
  const lines = row.text.split('\n');
  if (lines.length > MAX_LINES_PER_ROW) return true;
  const stockLines = lines.filter((line, index) => {
    const cells = splitRoughly(line, table.delimiter);
    const isWideEnough =
      index === 0 || cells.length >= Math.min(table.namedWidth, table.usualWidth);
    return isWideEnough && hasTickerAndName(cells, table);
  });
  return stockLines.length > (hasTickerAndName(row.cells, table) ? 1 : 0);
}
