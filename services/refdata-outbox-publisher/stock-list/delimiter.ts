import { quoted, refusal } from './messages.js';
import { OPTION } from './options.js';

const USUAL_DELIMITERS = new Map([
  ['comma', ','],
  ['semicolon', ';'],
  ['pipe', '|'],
  ['tab', '\t'],
]);

const SEP_LINE = /^"?sep=([^\p{L}\p{N}\n" ])"?[,;|\t ]*(\n|$)/iu;
const SEP_LINE_BYTES = 256;

/** Excel's `sep=;`, which it honours on the first line of a file. */
export function isSepLine(line: string): boolean {
  return SEP_LINE.test(line);
}

/** The delimiters that the file may be using. */
export function possibleDelimiters(text: Buffer, named: string | undefined): string[] {
  if (named !== undefined) return [parseDelimiter(named)];
  const declared = SEP_LINE.exec(text.toString('utf8', 0, SEP_LINE_BYTES))?.[1];
  return declared === undefined ? [...USUAL_DELIMITERS.values()] : [declared];
}

function parseDelimiter(named: string): string {
  const delimiter = named === '\\t' ? '\t' : (USUAL_DELIMITERS.get(named.toLowerCase()) ?? named);
  if (delimiter !== '"' && /^[\t\p{P}\p{S}]$/u.test(delimiter)) return delimiter;
  throw refusal(
    `${quoted(named)} cannot be a delimiter: give ${OPTION.delimiter} one punctuation mark, or ` +
      'comma, semicolon, tab or pipe',
  );
}
