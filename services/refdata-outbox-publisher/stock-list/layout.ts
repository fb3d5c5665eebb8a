import { possibleDelimiters } from './delimiter.js';
import { headerKey, isUsualHeader, usualColumns, type Role } from './headers.js';
import { HEADER_SEARCH_ROWS } from './limits.js';
import { quoted, refusal } from './messages.js';
import { OPTION, type StockListOptions } from './options.js';
import type { Pacer } from './pacer.js';
import { readRows, type Row } from './rows.js';
import { isTicker } from './ticker.js';

/** Where in a file the tickers and names are. Columns are counted from 0. */
export interface Layout {
  delimiter: string;
  header: Row | undefined;
  ticker: number;
  name: number;
  /** Columns as good as the chosen ones. The file is ambiguous unless their values agree. */
  rivals: Record<Role, number[]>;
}

/** A column's index, its header, or nothing for the usual headers. */
type Wanted = Record<Role, number | string | undefined>;

/** What one delimiter makes of the top of the file. The highest score wins. */
interface Reading extends Layout {
  score: number;
}

export async function findLayout(
  text: Buffer,
  options: StockListOptions,
  pacer: Pacer,
): Promise<Layout> {
  const wanted: Wanted = {
    ticker: parseColumn(options.tickerColumn, OPTION.tickerColumn),
    name: parseColumn(options.nameColumn, OPTION.nameColumn),
  };
  if (wanted.ticker !== undefined && wanted.ticker === wanted.name) {
    throw refusal(`${OPTION.tickerColumn} and ${OPTION.nameColumn} must be different columns`);
  }
  const byNumbers = typeof wanted.ticker === 'number' && typeof wanted.name === 'number';
  const readings: Reading[] = [];
  let firstText: Row | undefined;
  let halfHeader: string | undefined;
  for (const delimiter of possibleDelimiters(text, options.delimiter)) {
    let reading: Reading | undefined;
    let count = 0;
    for (const row of readRows(text, delimiter)) {
      if (pacer.due) await pacer.rest();
      if (++count > HEADER_SEARCH_ROWS) break;
      if (row.text.trim() !== '') firstText ??= row;
      const found = columnsIn(row, wanted);
      const [[ticker, ...tickerRivals], [name, ...nameRivals]] = [found.ticker, found.name];
      if (ticker === undefined || name === undefined || ticker === name) {
        halfHeader ??= explainHalfHeader(row, found, wanted);
        continue;
      }
      const columns = {
        delimiter,
        ticker,
        name,
        rivals: { ticker: tickerRivals, name: nameRivals },
      };
      // The earliest header wins or, where none is needed, the delimiter that finds most stocks.
      if (!byNumbers) {
        reading = { ...columns, header: row, score: -row.line };
        break;
      }
      reading = countRow(row, reading ?? { ...columns, header: undefined, score: 0 });
    }
    if (reading && (reading.header || reading.score > 0)) readings.push(reading);
  }

  const [best, next] = readings.sort((a, b) => b.score - a.score);
  if (best === undefined)
    throw refusal(halfHeader ?? explainNoLayout(firstText, wanted, byNumbers));
  // A tab that does no better than another delimiter is padding around it.
  if (next?.score === best.score && next.delimiter !== '\t') {
    throw refusal(
      `line ${best.header?.line ?? 1} can be split at ${quoted(best.delimiter)} or ` +
        `at ${quoted(next.delimiter)}: choose one with ${OPTION.delimiter}`,
    );
  }
  return best;
}

function parseColumn(given: string | undefined, option: string): Wanted[Role] {
  if (given === undefined) return undefined;
  const column = given.trim();
  if (/^0*$/.test(column)) throw refusal(`${option} must be a header, or a number counted from 1`);
  return /^\d+$/.test(column) ? Number(column) - 1 : column;
}

function columnsIn({ cells }: Row, wanted: Wanted): Record<Role, number[]> {
  const chosen = (column: Wanted[Role]): number[] => {
    if (column === undefined) return [];
    if (typeof column === 'number') return column < cells.length ? [column] : [];
    const key = headerKey(column);
    return cells.flatMap((cell, index) => (cell !== '' && headerKey(cell) === key ? [index] : []));
  };
  const [ticker, name] = [chosen(wanted.ticker), chosen(wanted.name)];
  const taken = new Set([...ticker, ...name]);
  const free = cells.map((cell, index) => (taken.has(index) ? '' : cell));
  return {
    ticker: wanted.ticker === undefined ? usualColumns(free, 'ticker') : ticker,
    name: wanted.name === undefined ? usualColumns(free, 'name') : name,
  };
}

/** With both columns given by number, a row is a stock, or a header if no stock came before. */
function countRow(row: Row, reading: Reading): Reading {
  const [ticker = '', name = ''] = [row.cells[reading.ticker], row.cells[reading.name]];
  if (name === '') return reading;
  // CODE, EPIC and RIC are tickers as well as headers, so in upper case they prove nothing.
  const isHeader =
    isUsualHeader(name, 'name') ||
    (isUsualHeader(ticker, 'ticker') && !/^[A-Z]{3,4}$/.test(ticker));
  if (isHeader && reading.score === 0 && !reading.header) return { ...reading, header: row };
  return isTicker(ticker) ? { ...reading, score: reading.score + 1 } : reading;
}

function explainHalfHeader(
  row: Row,
  found: Record<Role, number[]>,
  wanted: Wanted,
): string | undefined {
  const isFound = (role: Role): boolean =>
    typeof wanted[role] !== 'number' && found[role].length > 0;
  if (row.cells.length < 2 || !(isFound('ticker') || isFound('name'))) return undefined;
  const role = isFound('ticker') ? 'name' : 'ticker';
  return (
    `the header on line ${row.line}, ${quoted(row.text)}, lacks ${describe(role, wanted)}: ` +
    `give the ${role} column's header or number with ${OPTION[`${role}Column`]}`
  );
}

function explainNoLayout(first: Row | undefined, wanted: Wanted, byNumbers: boolean): string {
  if (first === undefined) return `the file has no text in its first ${HEADER_SEARCH_ROWS} rows`;
  const lack = byNumbers
    ? 'has a ticker and a name in the columns given'
    : `is a header with ${describe('ticker', wanted)} and ${describe('name', wanted)}`;
  return (
    `none of the first ${HEADER_SEARCH_ROWS} rows ${lack}; line ${first.line} is ` +
    `${quoted(first.text)}: set ${OPTION.tickerColumn} and ${OPTION.nameColumn}, to numbers if ` +
    `there is no header, or set ${OPTION.delimiter}`
  );
}

function describe(role: Role, wanted: Wanted): string {
  const column = wanted[role];
  if (typeof column === 'number') return `a column ${column + 1}`;
  if (column !== undefined) return `a column ${quoted(column)}`;
  return `a ${role} column such as ${role === 'ticker' ? 'Symbol or Ticker' : 'Name or Security'}`;
}
