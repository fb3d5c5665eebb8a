import { fields } from '../../../shared/sources/index.js';
import { UNDECODABLE } from './encoding.js';
import type { Role } from './headers.js';
import { MAX_NORMALISED_LENGTH, MAX_ROW_BYTES } from './limits.js';
import { quoted, quotedAgainst, refusal } from './messages.js';
import { OPTION } from './options.js';
import { doubt } from './remarks.js';
import type { Row } from './rows.js';
import { misalignment, type Table } from './table.js';

const SPREADSHEET_ERROR = /^#(N\/A|NAME\?|(REF|VALUE|NULL|NUM|DIV\/0|SPILL)!)/;

/** What `Airbnb, Inc.` leaves in the name column when its ticker is lost. */
const BARE_LEGAL_FORM = /^(Inc|Incorporated|Ltd)(\.| -|$)/;

export interface ListedStock {
  line: number;
  ticker: string;
  companyName: string;
}

/** The stock on a row, or the reason why it cannot be loaded. */
export function readStock(row: Row, table: Table): ListedStock | string {
  const damage = damageOf(row, table);
  if (damage !== undefined) return `${quoted(row.text)} ${damage}`;

  const ticker = valueAt(row, table.ticker, 'ticker');
  const companyName = valueAt(row, table.name, 'name');
  if (ticker === '') return `${quoted(row.text)} has no ticker`;
  const problem = tickerProblem(ticker) ?? nameProblem(ticker, companyName) ?? doubt(row, table);
  if (problem !== undefined) return problem;

  refuseIfRivalDiffers(row, table, 'ticker', ticker);
  refuseIfRivalDiffers(row, table, 'name', companyName);
  return { line: row.line, ticker, companyName };
}

function damageOf(row: Row, table: Table): string | undefined {
  const headerLine = table.header?.line ?? 0;
  if (row.flaw === 'too long') return `is longer than ${MAX_ROW_BYTES} bytes`;
  if (row.line < headerLine) return `is above the header: move line ${headerLine} to the top`;
  if (row.flaw === undefined) return misalignment(row, table);
  return 'has a stray or unclosed quote: put quotes around the cell, and double those inside it';
}

/** Text that looks the same must compare the same, or each import would rename the stock. */
function valueAt(row: Row, column: number, role: Role): string {
  const written = row.cells[column] ?? '';
  const cell = written.length > MAX_NORMALISED_LENGTH ? written : written.normalize('NFC');
  return role === 'ticker' ? fields.normaliseTicker(cell) : cell.replaceAll('\u00a0', ' ');
}

function tickerProblem(ticker: string): string | undefined {
  const issue = fields.ticker.safeParse(ticker).error?.issues[0];
  return issue && `the ticker ${quoted(ticker)} ${issue.message}`;
}

function nameProblem(ticker: string, name: string): string | undefined {
  if (name === '') return `the ticker ${quoted(ticker)} has no name`;
  const problem = (what: string): string => `the name of ${ticker}, ${quoted(name)}, ${what}`;
  if (SPREADSHEET_ERROR.test(name)) return problem('is a spreadsheet error');
  if (BARE_LEGAL_FORM.test(name)) return problem('is only the end of a name');
  if (name.includes(UNDECODABLE)) {
    return problem(`has a character that cannot be decoded: retype it, or set ${OPTION.encoding}`);
  }
  const issue = fields.name.safeParse(name).error?.issues[0];
  return issue && problem(issue.message);
}

function refuseIfRivalDiffers(row: Row, table: Table, role: Role, value: string): void {
  const rival = table.rivals[role].find((column) => valueAt(row, column, role) !== value);
  if (rival === undefined) return;
  const other = valueAt(row, rival, role);
  const describe = (column: number): string =>
    `${column + 1} (${quoted(table.header?.cells[column] ?? '')})`;
  throw refusal(
    `columns ${describe(table[role])} and ${describe(rival)} could both hold the ${role}, and on ` +
      `line ${row.line} they differ, ${quotedAgainst(value, other)} against ` +
      `${quotedAgainst(other, value)}: choose one with ${OPTION[`${role}Column`]}`,
  );
}
