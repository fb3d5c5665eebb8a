import { MAX_NORMALISED_LENGTH } from './limits.js';

export type Role = 'ticker' | 'name';

/** The usual headers as `headerKey` writes them, best first. One pattern's are equally good. */
const USUAL_HEADERS: Record<Role, readonly RegExp[]> = {
  ticker: [
    /^(symbols?|tickers?|(ticker|act|stock|trading|security)symbol|(stock|holding)ticker)$/,
    /^((nasdaq|cqs)symbol|issuerticker|tickercode)$/,
    /^((stock|security|local|asx)?code|tidm|epic)$/,
    // Qualifiers are listed, because an Underlying Symbol or a Fund Ticker is some other security's.
    /^(exchange|local|instrument|security|stock|trading|company|bloomberg|bbg)?(mnemonic|symbol|ticker)(code)?$/,
    /^(ric(code)?|(trading|instrument|bloomberg|bbg|reuters)code)$/,
  ],
  name: [
    /^(name|(security|company)(name)?|nameofcompany)$/,
    /^((stock|issuer?|instrument|holding|long)name|issuer|holdings?|nameofsecurities)$/,
    /^((security)?description|shortname)$/,
    /^(instrument|(full|legal|entity|constituent)name|nameof(issuer|security|instrument))$/,
  ],
};

/** Makes `Company Name`, `companyName` and `COMPANY_NAME` one header. */
export function headerKey(cell: string): string {
  if (cell === '' || cell.length > MAX_NORMALISED_LENGTH) return cell;
  return (
    cell
      .normalize('NFKC')
      .toLowerCase()
      .replace(/[ \n_.:*#'()<>[\]\p{Cf}-]/gu, '') || cell
  );
}

/** The columns with the best of the usual headers for a role. Several are equally good. */
export function usualColumns(cells: readonly string[], role: Role): number[] {
  const keys = cells.map(headerKey);
  const best = USUAL_HEADERS[role].find((pattern) => keys.some((key) => pattern.test(key)));
  return best ? keys.flatMap((key, column) => (best.test(key) ? [column] : [])) : [];
}

export function isUsualHeader(cell: string, role: Role): boolean {
  return usualColumns([cell], role).length > 0;
}
