import { MAX_NORMALISED_LENGTH } from './limits.js';

export type Role = 'ticker' | 'name';

/** The usual headers, best first. Those in one group are equally good. */
const USUAL_HEADERS: Record<Role, readonly (readonly string[])[]> = {
  ticker: [
    [
      'Symbol',
      'Symbols',
      'Ticker',
      'Tickers',
      'Ticker Symbol',
      'ACT Symbol',
      'Stock Symbol',
      'Stock Ticker',
      'Trading Symbol',
      'Security Symbol',
      'Holding Ticker',
    ],
    ['NASDAQ Symbol', 'CQS Symbol', 'Issuer Ticker', 'Ticker Code'],
    ['Code', 'Stock Code', 'Security Code', 'Local Code', 'ASX Code', 'TIDM', 'EPIC'],
  ],
  name: [
    ['Name', 'Security', 'Security Name', 'Company', 'Company Name', 'Name of Company'],
    [
      'Stock Name',
      'Issuer',
      'Issuer Name',
      'Issue Name',
      'Instrument Name',
      'Holding',
      'Holdings',
      'Holding Name',
      'Long Name',
      'Name of Securities',
    ],
    ['Description', 'Security Description', 'Short Name'],
  ],
};

const RANKS: Record<Role, ReadonlyMap<string, number>> = {
  ticker: ranksOf(USUAL_HEADERS.ticker),
  name: ranksOf(USUAL_HEADERS.name),
};

function ranksOf(groups: readonly (readonly string[])[]): Map<string, number> {
  return new Map(groups.flatMap((group, rank) => group.map((header) => [headerKey(header), rank])));
}

/** Makes `Company Name`, `companyName` and `COMPANY_NAME` one header. */
export function headerKey(cell: string): string {
  if (cell.length > MAX_NORMALISED_LENGTH) return cell;
  return (
    cell
      .normalize('NFKC')
      .toLowerCase()
      .replace(/[ \n_.:*#'()<>[\]\p{Cf}-]/gu, '') || cell
  );
}

export function isUsualHeader(cell: string, role: Role): boolean {
  return RANKS[role].has(headerKey(cell));
}

/** The columns with the best of the usual headers for a role. Several are equally good. */
export function usualColumns(cells: readonly string[], role: Role): number[] {
  let best = Infinity;
  let columns: number[] = [];
  for (const [column, cell] of cells.entries()) {
    const rank = cell === '' ? undefined : RANKS[role].get(headerKey(cell));
    if (rank === undefined || rank > best) continue;
    if (rank < best) columns = [];
    best = rank;
    columns.push(column);
  }
  return columns;
}
