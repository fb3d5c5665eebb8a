import { isSepLine } from './delimiter.js';
import { headerKey, isUsualHeader } from './headers.js';
import { MAX_LINES_PER_ROW } from './limits.js';
import { quoted, refusal } from './messages.js';
import { remarkKind, type Previous } from './remarks.js';
import { splitRoughly, type Row } from './rows.js';
import { readStock } from './stock.js';
import type { Table } from './table.js';
import type { Tally } from './tally.js';
import { isWrittenAsTicker } from './ticker.js';

const TICKER_WORD = /symbol|ticker|mnemonic/i;

/** Decides what a row is, enters it in the tally, and returns what the next row comes after. */
export function triage(row: Row, table: Table, previous: Previous, tally: Tally): Previous {
  if (swallowsStocks(row, table)) {
    const last = row.line + row.text.split('\n').length - 1;
    const reason =
      `quotes join lines ${row.line} to ${last} into one row, but they look like ` +
      'separate rows: close or remove the quotes';
    for (let line = row.line; line <= last; line++) tally.reject(line, reason);
    return 'stock';
  }
  if (row.line === table.header?.line) return 'header';
  const reason = reasonToIgnore(row, table, previous);
  if (reason !== undefined) {
    tally.ignore(row.line, reason);
    return 'gap';
  }
  const stock = readStock(row, table);
  if (typeof stock === 'string') tally.reject(row.line, stock);
  else tally.add(stock);
  return 'stock';
}

function reasonToIgnore(row: Row, table: Table, previous: Previous): string | undefined {
  if (row.flaw === 'too long') return undefined;
  const filled = row.cells.filter((cell) => cell !== '').length;
  if (filled === 0) return 'an empty row';
  if (row.line === 1 && isSepLine(row.text)) return 'the delimiter, for Excel';
  if (row.line < (table.header?.line ?? 0)) {
    // Sorting a file moves stocks above its header, and those must not pass for titles.
    const fillsTable = row.cells.length >= table.namedWidth && 2 * filled > table.namedWidth;
    if (fillsTable && hasTickerAndName(row.cells, table)) return undefined;
    return `a title above the header: ${quoted(row.text)}`;
  }
  if (repeatsHeader(row, table)) return 'a repeat of the header';
  if (isHeader(row)) {
    throw refusal(
      `line ${row.line}, ${quoted(row.text)}, starts a second table with other columns: ` +
        'put each table in a file of its own',
    );
  }
  const kind = remarkKind(row, table, previous);
  return kind && `${kind}: ${quoted(row.text)}`;
}

function repeatsHeader({ cells }: Row, { header, headerKeys, namedWidth }: Table): boolean {
  if (header === undefined || cells.length < namedWidth) return false;
  return cells.every((cell, column) => headerKey(cell) === (headerKeys[column] ?? ''));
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
