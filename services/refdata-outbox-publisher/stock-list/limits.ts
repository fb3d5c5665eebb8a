export const MAX_STOCK_LIST_BYTES = 64 * 1024 * 1024;

/** Rows of every kind, so that a million stocks leave room for titles and empty rows. */
export const MAX_STOCK_LIST_ROWS = 1_100_000;

/** Past this the file or the options are wrong, and nobody would read the reasons. */
export const MAX_REJECTED_ROWS = 100_000;

/** As UTF-8. It also bounds how far a quote that is never closed is followed. */
export const MAX_ROW_BYTES = 64 * 1024;

/** Normalising a run of combining marks takes quadratic time, and no usable cell is this long. */
export const MAX_NORMALISED_LENGTH = 2048;

export const MAX_LINES_PER_ROW = 200;

export const HEADER_SEARCH_ROWS = 200;

/** How many rows are read to learn what this file's rows usually look like. */
export const SAMPLE_ROWS = 1000;
