import { fields } from '../../../shared/sources/index.js';
import { possibleDelimiters } from './delimiter.js';
import { headerKey, isUsualHeader, usualColumns, type Role } from './headers.js';
import { HEADER_SEARCH_ROWS } from './limits.js';
import { quoted, refusal } from './messages.js';
import { OPTION, type StockListOptions } from './options.js';
import type { Pacer } from './pacer.js';
import { readRows, type Row } from './rows.js';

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
interface Reading {
  layout: Layout;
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
  const delimiters = possibleDelimiters(text, options.delimiter);
  const readings: Reading[] = [];
  for (const delimiter of delimiters) {
    const rows = topRows(text, delimiter, pacer);
    const reading =
      typeof wanted.ticker === 'number' && typeof wanted.name === 'number'
        ? await readByNumbers(rows, delimiter, wanted.ticker, wanted.name)
        : await readByHeader(rows, delimiter, wanted);
    if (reading !== undefined) readings.push(reading);
  }

  const [best, next] = readings.sort((a, b) => b.score - a.score);
  if (best === undefined) throw refusal(await explainNoLayout(text, delimiters, wanted, pacer));
  // A tab that does no better than another delimiter is padding around it.
  if (next?.score === best.score && next.layout.delimiter !== '\t') {
    throw refusal(
      `line ${best.layout.header?.line ?? 1} can be split at ${quoted(best.layout.delimiter)} or ` +
        `at ${quoted(next.layout.delimiter)}: choose one with ${OPTION.delimiter}`,
    );
  }
  return best.layout;
}

function parseColumn(given: string | undefined, option: string): Wanted[Role] {
  if (given === undefined) return undefined;
  const column = given.trim();
  if (/^0*$/.test(column)) throw refusal(`${option} must be a header, or a number counted from 1`);
  return /^\d+$/.test(column) ? Number(column) - 1 : column;
}

async function* topRows(text: Buffer, delimiter: string, pacer: Pacer): AsyncGenerator<Row> {
  let count = 0;
  for (const row of readRows(text, delimiter)) {
    yield row;
    if (pacer.due) await pacer.rest();
    if (++count === HEADER_SEARCH_ROWS) return;
  }
}

async function readByHeader(
  rows: AsyncIterable<Row>,
  delimiter: string,
  wanted: Wanted,
): Promise<Reading | undefined> {
  for await (const header of rows) {
    const found = columnsIn(header, wanted);
    const [ticker, ...tickerRivals] = found.ticker;
    const [name, ...nameRivals] = found.name;
    if (ticker === undefined || name === undefined || ticker === name) continue;
    const rivals = { ticker: tickerRivals, name: nameRivals };
    return { layout: { delimiter, header, ticker, name, rivals }, score: -header.line };
  }
  return undefined;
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

async function readByNumbers(
  rows: AsyncIterable<Row>,
  delimiter: string,
  ticker: number,
  name: number,
): Promise<Reading | undefined> {
  let header: Row | undefined;
  let stocks = 0;
  for await (const row of rows) {
    const [tickerCell = '', nameCell = ''] = [row.cells[ticker], row.cells[name]];
    if (nameCell === '') continue;
    if (stocks === 0 && header === undefined && isHeaderPair(tickerCell, nameCell)) header = row;
    else if (fields.tickerInput.safeParse(tickerCell).success) stocks++;
  }
  if (stocks === 0 && header === undefined) return undefined;
  const rivals = { ticker: [], name: [] };
  return { layout: { delimiter, header, ticker, name, rivals }, score: stocks };
}

/** CODE and EPIC are tickers as well as headers, so in upper case they prove nothing. */
function isHeaderPair(tickerCell: string, nameCell: string): boolean {
  if (isUsualHeader(nameCell, 'name')) return true;
  return isUsualHeader(tickerCell, 'ticker') && !/^[A-Z]{4}$/.test(tickerCell);
}

async function explainNoLayout(
  text: Buffer,
  delimiters: string[],
  wanted: Wanted,
  pacer: Pacer,
): Promise<string> {
  const byNumbers = typeof wanted.ticker === 'number' && typeof wanted.name === 'number';
  let first: Row | undefined;
  for (const delimiter of delimiters) {
    for await (const row of topRows(text, delimiter, pacer)) {
      if (row.text.trim() !== '') first ??= row;
      if (byNumbers || row.cells.length < 2) continue;
      const found = columnsIn(row, wanted);
      const isFound = (role: Role): boolean =>
        typeof wanted[role] !== 'number' && found[role].length > 0;
      if (isFound('ticker')) return explainMissingColumn(row, 'name', wanted);
      if (isFound('name')) return explainMissingColumn(row, 'ticker', wanted);
    }
  }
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

function explainMissingColumn(header: Row, role: Role, wanted: Wanted): string {
  return (
    `the header on line ${header.line}, ${quoted(header.text)}, lacks ${describe(role, wanted)}: ` +
    `give the ${role} column's header or number with ${OPTION[`${role}Column`]}`
  );
}

function describe(role: Role, wanted: Wanted): string {
  const column = wanted[role];
  if (typeof column === 'number') return `a column ${column + 1}`;
  if (column !== undefined) return `a column ${quoted(column)}`;
  return `a ${role} column such as ${role === 'ticker' ? 'Symbol or Ticker' : 'Name or Security'}`;
}
