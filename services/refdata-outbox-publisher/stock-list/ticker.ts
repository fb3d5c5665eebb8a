import { fields } from '../../../shared/sources/index.js';

/** Bloomberg ends a ticker with its market sector, in title case: `VOD LN Equity`. */
const SECTOR = /\s(equity|index|comdty|curncy|corp|govt|pfd)$/i;

/** Codes for a class or a market may follow a space. A colon, OF or a long word makes a phrase. */
const SYMBOL_AND_CODES = /^\S+((?<!:) (?!OF\b)([A-Z][A-Z\d/.]{0,2}|PREF))*$/;

export function isTicker(cell: string): boolean {
  const ticker = fields.tickerInput.safeParse(cell).data;
  return ticker !== undefined && SYMBOL_AND_CODES.test(ticker.replace(SECTOR, ''));
}

/** Most words are valid tickers once upper-cased. This asks for one in the file's own case. */
export function isWrittenAsTicker(cell: string, file: { hasLowerCaseTickers: boolean }): boolean {
  const symbol = cell.replace(SECTOR, '');
  const inCase = symbol === symbol.toUpperCase() || (file.hasLowerCaseTickers && isLowerCase(cell));
  return inCase && isTicker(cell);
}

export function isLowerCase(text: string): boolean {
  return text === text.toLowerCase() && text !== text.toUpperCase();
}
