export interface StockListOptions {
  /** A header, or a column number counted from 1. */
  tickerColumn?: string | undefined;
  /** The same. When both columns are numbers, the file needs no header. */
  nameColumn?: string | undefined;
  /** One character, or `comma`, `semicolon`, `tab` or `pipe`. */
  delimiter?: string | undefined;
  /** Any name that iconv-lite knows. A byte order mark overrides it. */
  encoding?: string | undefined;
}

/** Each option as a message names it. The same message reaches the command line and HTTP. */
export const OPTION: Record<keyof StockListOptions, string> = {
  tickerColumn: '--ticker-column (tickerColumn over HTTP)',
  nameColumn: '--name-column (nameColumn over HTTP)',
  delimiter: '--delimiter (delimiter over HTTP)',
  encoding: '--encoding (encoding over HTTP)',
};
