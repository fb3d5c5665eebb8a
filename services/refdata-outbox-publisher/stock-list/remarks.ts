/**
 * Recognises rows that are plainly not stocks. An import that replaces the list deletes a stock
 * whose row was ignored, so every rule here asks for evidence, and a row in doubt is no remark.
 */
import { quoted } from './messages.js';
import type { Row } from './rows.js';
import type { Table } from './table.js';
import { isWrittenAsTicker } from './ticker.js';

const anyOf = (...patterns: RegExp[]): RegExp =>
  new RegExp(patterns.map(({ source }) => source).join('|'), 'iu');

const RULED_LINE = /^([-=_*~+:.]+|```\w*)$/;

const TOTAL = /^(grand |sub[- ]?)?totals?( (rows|records|count|stocks|holdings|securities))?:?$/i;

/** Labels that are also valid tickers, as SUM and NOTE are. */
const LABEL = anyOf(
  /^(sum|average|mean|count|rows|records|end|date|generated|exported|created|updated)$/,
  /^(source|notes?|disclaimer|totals?|subtotal)$/,
);

/** The words that may stand beside the digits of a count, an amount or a time. */
const FIGURE_WORDS = anyOf(
  /\b(rows?|records?|stocks|symbols|companies|holdings|securities|items|usd|eur|gbp)\b/,
  /\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|am|pm|utc|gmt)\b|(?<=\d)[tz]/,
);
const EVERY_FIGURE_WORD = new RegExp(FIGURE_WORDS, 'giu');

const REMARK_OPENING = anyOf(
  /^(#+|\/\/|--)( |$)/,
  /^(©|\(c\) |copyright (©|\(c\)|\d))/,
  /^(file creation time|end of (file|report|list|data)|eof$|page \d|\W+ ?end\W+$)/,
  /^((data|holdings|prices) )?as (of|at)\b/,
  /^(report )?(generated|exported|created|downloaded|printed|retrieved)(:| (on|at|by|from)\b| \d)/,
  /^(last )?updated(:| on\b| \d)|^(last updated|disclaimer)$/,
  /^((data )?sources?|notes?|disclaimer|date|count|rows|records|total( [a-z]+){0,3}):( |$)/,
  /^(number|no\.) of [a-z]+(:|$)|^total \(?\d[\d,. ]*[a-z]*\)?$/,
  /^\(?\d[\d,.]* (rows?|records?|results|stocks|symbols|companies)( [a-z]+)?[.)]?$/,
);

/** Words that sentences have and the names of securities do not. */
const SENTENCE_WORD =
  / (is|are|be|been|was|were|does|not|please|should|reserved|provided|delayed|only|you|your|subject to)\b/;
const MIN_SHOUTED_SENTENCE_WORDS = 12;

const SIGN_OF_A_NAME = anyOf(
  /\b(inc|corp|corporation|co|company|ltd|limited|plc|llc|group|holdings|trust|fund|etf)\b/,
  /\b(stock|shares?|warrants?|rights|units?)\b| - /,
);
const LABELLED_OR_DATED = /^[\p{L} ]+: .*[\p{Ll}\d]|\d[-/.]\d\d?[-/.]\d/u;

/** A ticker with a slip in it, such as `Brk b`, has no more words than this. */
const MAX_TICKER_WORDS = 2;
const MIN_HEADING_CHARACTERS = 7;

/** Longer text in title case is more often a fund than a heading. */
const MAX_TITLE_CASE_WORDS = 2;

/** What came before a row. A gap is any ignored row, such as an empty one or a disclaimer. */
export type Previous = 'header' | 'gap' | 'stock';

/** What kind of remark a row that is not empty is, if it is one. */
export function remarkKind(row: Row, table: Table, previous: Previous): string | undefined {
  const filled = row.cells.filter((cell) => cell !== '');
  const [lead = '', ...rest] = filled;
  const [ticker = '', name = ''] = [row.cells[table.ticker], row.cells[table.name]];
  const unnamed = ticker === '' && name === '';

  if (filled.every((cell) => RULED_LINE.test(cell))) return 'a ruled line';
  if (unnamed && isLeftover(row, filled, table)) return 'a row with no ticker and no name';
  if (unnamed && previous === 'header' && isUnitsRow(row, table)) return 'a row of units';
  if (isSummary(lead, rest, row, table)) return 'a total or a summary';
  if ((unnamed || lead === ticker || lead === name) && REMARK_OPENING.test(lead)) return 'a note';

  if (isWrittenAsTicker(ticker, table)) return undefined;
  if (isProse(row, filled, table)) return 'a note';
  if (rest.length === 0 && lead === ticker && isHeading(lead, table, previous)) return 'a heading';
  return undefined;
}

/** Why a row that would load, such as `Source,Nasdaq`, may not be a stock. */
export function doubt(row: Row, table: Table): string | undefined {
  const [ticker = '', name = ''] = [row.cells[table.ticker], row.cells[table.name]];
  const mayBe = (what: string, fix: string): string =>
    `${quoted(row.text)} may be ${what} and not a stock: ${fix}`;
  const isPlain = isWrittenAsTicker(ticker, table);
  if (/\s/.test(ticker) && (!isPlain || isFigure(name))) {
    return mayBe('a note', 'give a name, and a ticker such as BRK B or VOD LN Equity');
  }
  if (isPlain) return undefined;
  const fix = 'write its ticker in upper case if it is one';
  if (LABEL.test(ticker) || isSentence(name)) return mayBe('a note', `${fix}, or remove the row`);
  const isFirstRow = table.header === undefined && row.line === table.firstStockLine;
  return isFirstRow ? mayBe('a header', `${fix}, or name the columns by header`) : undefined;
}

function isFigure(cell: string): boolean {
  return !/[\p{L}\p{Cc}?\ufffd]/u.test(cell.replace(EVERY_FIGURE_WORD, ''));
}

/** A subtotal, or one column that was filled down past the last stock. */
function isLeftover({ cells }: Row, filled: string[], table: Table): boolean {
  const words = filled.filter((cell) => !isFigure(cell));
  const mayBeShifted = words.some((cell) => isWrittenAsTicker(cell, table));
  return cells.length >= table.width && words.length <= 1 && !mayBeShifted;
}

function isUnitsRow({ cells }: Row, table: Table): boolean {
  return (
    cells.length === table.width && cells.every((cell) => /^([[(].*[\])]|\S{0,3})$/.test(cell))
  );
}

function isSummary(lead: string, rest: string[], { cells }: Row, table: Table): boolean {
  const isTotal = TOTAL.test(lead);
  if (!isTotal && !LABEL.test(lead)) return false;
  if (isWrittenAsTicker(lead, table)) return isTotal && rest.every(isFigure);
  const [ticker = '', name = ''] = [cells[table.ticker], cells[table.name]];
  // Elsewhere, a label alone may be what is left of Source Capital or TotalEnergies.
  if (lead !== ticker && !rest.some(isAmount)) return false;
  return [ticker, name].every((cell) => cell === lead || cell === '' || isAmount(cell));
}

/** MAR and AM are made of figure words, and are tickers. */
function isAmount(cell: string): boolean {
  return /\d/.test(cell) && isFigure(cell);
}

function isProse({ cells }: Row, filled: string[], table: Table): boolean {
  const [lead = '', ticker = ''] = [cells[0], cells[table.ticker]];
  const fitsTable = filled.length > 1 && cells.length === table.width;
  if (fitsTable && wordCount(ticker) <= MAX_TICKER_WORDS) return false;
  if (startsWithTicker(lead, /[,;|\t]/, table)) return false;
  // The commas of an unquoted sentence split it into cells.
  return isSentence(table.ticker === 0 && /\p{Ll}/u.test(lead) ? filled.join(' ') : lead);
}

function isSentence(text: string): boolean {
  if (SENTENCE_WORD.test(text)) return true;
  return SENTENCE_WORD.test(text.toLowerCase()) && wordCount(text) >= MIN_SHOUTED_SENTENCE_WORDS;
}

/** Text alone in the ticker column, unless it may be a stock that lost a cell or a delimiter. */
function isHeading(text: string, table: Table, previous: Previous): boolean {
  if (startsWithTicker(text, /\s/, table) || /[;|\t]|,\S/.test(text)) return false;
  if (SIGN_OF_A_NAME.test(text)) return false;
  if (LABELLED_OR_DATED.test(text)) return true;
  const isWorded = text.length >= MIN_HEADING_CHARACTERS && /^\P{L}*\p{Lu}\p{Ll}/u.test(text);
  const isLongTitleCase = wordCount(text) > MAX_TITLE_CASE_WORDS && !/ \p{Ll}+\.?$/u.test(text);
  return previous === 'gap' && isWorded && !isLongTitleCase;
}

function startsWithTicker(text: string, separator: RegExp, table: Table): boolean {
  const [start = ''] = text.split(separator, 1);
  return isWrittenAsTicker(start, table);
}

function wordCount(text: string): number {
  return text.split(/\s+/).length;
}
