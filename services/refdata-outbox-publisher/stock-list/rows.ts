import { CsvError, parse, type Options } from 'csv-parse/sync';
import { MAX_ROW_BYTES } from './limits.js';

const NEWLINE = 0x0a;

/** Few enough that one call to the parser is a short pause, enough to pay for setting it up. */
const ROWS_PER_BATCH = 128;

export interface Row {
  /** The physical line that the row starts on, counted from 1. */
  line: number;
  /** As written, without the last line end. */
  text: string;
  /** Trimmed. Only a rough split if the row has a flaw. */
  cells: string[];
  /** False for a last row with no line end, which may have been cut short. */
  terminated: boolean;
  flaw: 'stray quote' | 'too long' | undefined;
}

/** A row, and the number of bytes it takes. */
interface Parsed extends Pick<Row, 'cells' | 'flaw'> {
  bytes: number;
}

/**
 * Splits decoded text into rows that cover every line once. A quoting error costs only the line
 * that its row starts on, because reading starts afresh on the next.
 */
export function* readRows(text: Buffer, delimiter: string): Generator<Row> {
  let offset = 0;
  let line = 1;
  while (offset < text.length) {
    const rest = text.subarray(offset);
    const batch = parseBatch(wholeLines(rest), delimiter);
    if (batch.length === 0) batch.push(salvageLine(rest, delimiter));
    for (const { cells, flaw, bytes } of batch) {
      const terminated = text[offset + bytes - 1] === NEWLINE;
      const length = Math.min(terminated ? bytes - 1 : bytes, MAX_ROW_BYTES);
      const written = text.toString('utf8', offset, offset + length);
      yield { line, text: written, cells: cells.map(tidy), terminated, flaw };
      offset += bytes;
      line += written.includes('\n') ? written.split('\n').length : 1;
    }
  }
}

/** Splits one line with no regard for quotes. */
export function splitRoughly(line: string, delimiter: string): string[] {
  return line.split(delimiter).map((cell) => cell.trim().replace(/^"(.*?)"?$/, '$1'));
}

function wholeLines(text: Buffer): Buffer {
  if (text.length <= MAX_ROW_BYTES) return text;
  return text.subarray(0, text.lastIndexOf(NEWLINE, MAX_ROW_BYTES) + 1);
}

/** The rows before the first quoting error. */
function parseBatch(text: Buffer, delimiter: string, options?: Options): Parsed[] {
  const batch: Parsed[] = [];
  let consumed = 0;
  try {
    parse(text, {
      ...options,
      delimiter,
      record_delimiter: '\n',
      relax_column_count: true,
      trim: true,
      to: ROWS_PER_BATCH,
      on_record: (cells, { bytes }) => {
        batch.push({ cells, flaw: undefined, bytes: bytes - consumed });
        consumed = bytes;
        return null;
      },
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
  }
  return batch;
}

function salvageLine(text: Buffer, delimiter: string): Parsed {
  const end = text.indexOf(NEWLINE);
  const bytes = end === -1 ? text.length : end + 1;
  if ((end === -1 ? bytes : end) > MAX_ROW_BYTES) return { cells: [], flaw: 'too long', bytes };

  // Nasdaq's files and most tab-separated ones never quote a cell, so `Class "A" Shares` is text.
  const line = text.subarray(0, bytes);
  const [relaxed] = parseBatch(line, delimiter, { relax_quotes: true });
  if (relaxed?.cells.every(hasOnlyInnerPairs)) return relaxed;
  const flaw = line.includes('"') ? 'stray quote' : undefined;
  return { cells: splitRoughly(line.toString(), delimiter), flaw, bytes };
}

function hasOnlyInnerPairs(cell: string): boolean {
  return !cell.startsWith('"') && cell.split('"').length % 2 === 1;
}

/** `="0005"` is how an export stops Excel from dropping the zeros. */
function tidy(cell: string): string {
  return (cell.startsWith('="') && cell.endsWith('"') ? cell.slice(2, -1) : cell).trim();
}
