import { headerKey } from './headers.js';
import type { Layout } from './layout.js';
import { SAMPLE_ROWS } from './limits.js';
import { quoted } from './messages.js';
import type { Pacer } from './pacer.js';
import { readRows, type Row } from './rows.js';
import { isLowerCase, isTicker } from './ticker.js';

/** Rows that leave off their last cells are a habit, not damage, when this many of them do. */
const MIN_HABIT_ROWS = 2;
const MIN_HABIT_SHARE = 0.2;

const LEGAL_FORM = /^(inc|incorporated|ltd|limited|llc|l\.?p|plc)\b/i;

/** A layout, and what the first rows show about how this file writes a stock. */
export interface Table extends Layout {
  headerKeys: readonly string[];
  /** The cells in the header or, if there is none, in most rows. */
  width: number;
  /** The same, less any empty cells at the end of the header. */
  namedWidth: number;
  /** The cells in most rows. */
  usualWidth: number;
  habitualWidths: ReadonlySet<number>;
  hasLowerCaseTickers: boolean;
  /** The first line that has a valid ticker and a name. */
  firstStockLine: number | undefined;
}

export async function surveyTable(text: Buffer, layout: Layout, pacer: Pacer): Promise<Table> {
  const { header } = layout;
  const rowsByWidth = new Map<number, number>();
  let seen = 0;
  let stocks = 0;
  let hasLowerCaseTickers = false;
  let firstStockLine: number | undefined;
  for (const { line, cells, flaw } of readRows(text, layout.delimiter)) {
    if (pacer.due) await pacer.rest();
    if (line <= (header?.line ?? 0)) continue;
    if (++seen > SAMPLE_ROWS) break;
    const [ticker = '', name = ''] = [cells[layout.ticker], cells[layout.name]];
    if (flaw !== undefined || name === '' || !isTicker(ticker)) continue;
    stocks++;
    rowsByWidth.set(cells.length, (rowsByWidth.get(cells.length) ?? 0) + 1);
    // With no header, a first row in lower case may be one.
    hasLowerCaseTickers ||= (header !== undefined || stocks > 1) && isLowerCase(ticker);
    firstStockLine ??= line;
  }

  const oddness = (width: number): number => Math.abs(width - (header?.cells.length ?? 0));
  const widths = [...rowsByWidth].sort(
    ([a, ofA], [b, ofB]) => ofB - ofA || oddness(a) - oddness(b),
  );
  const usualWidth = widths[0]?.[0] ?? header?.cells.length ?? neededWidth(layout);
  const habit = Math.max(MIN_HABIT_ROWS, MIN_HABIT_SHARE * stocks);
  return {
    ...layout,
    headerKeys: header?.cells.map(headerKey) ?? [],
    width: header?.cells.length ?? usualWidth,
    namedWidth: header ? Math.max(filledWidth(header.cells), neededWidth(layout)) : usualWidth,
    usualWidth,
    habitualWidths: new Set(widths.filter(([, rows]) => rows >= habit).map(([width]) => width)),
    hasLowerCaseTickers,
    firstStockLine,
  };
}

/** Why the row's cells cannot be trusted to lie under their headers, if they cannot. */
export function misalignment(row: Row, table: Table): string | undefined {
  const count = row.cells.length;
  if (!hasAcceptableWidth(row, table)) {
    const expected = count === table.width ? table.usualWidth : table.width;
    const has = `has ${count} ${count === 1 ? 'cell' : 'cells'} where ${expected} are expected`;
    return count > expected
      ? `${has}: put quotes around any cell that holds ${quoted(table.delimiter)}`
      : `${has}: it is cut short, or lacks a ${quoted(table.delimiter)}`;
  }
  // The count is right when an unquoted comma makes up for a cell that was left off.
  const next = table.name + 1 === table.ticker ? '' : (row.cells[table.name + 1] ?? '');
  if (LEGAL_FORM.test(next) && row.text.includes(`${row.cells[table.name] ?? ''}, ${next}`)) {
    return `has a name that seems to go on into ${quoted(next)}: put quotes around the name`;
  }
  return undefined;
}

function hasAcceptableWidth({ cells, terminated }: Row, table: Table): boolean {
  const count = cells.length;
  const filled = filledWidth(cells);
  const needed = neededWidth(table);
  // A shift can push an empty cell off the end, so spare empty cells are not always harmless.
  if (count > table.width) {
    return filled <= needed || (count === table.usualWidth && filled <= table.width);
  }
  if (filled > table.namedWidth) return count === table.usualWidth;
  if (count === table.width) return true;
  if (!terminated && count <= needed && count < table.usualWidth) return false;
  return count >= table.namedWidth || table.habitualWidths.has(count);
}

function neededWidth(layout: Layout): number {
  return Math.max(layout.ticker, layout.name) + 1;
}

function filledWidth(cells: readonly string[]): number {
  return cells.findLastIndex((cell) => cell !== '') + 1;
}
