/**
 * iconv-lite decodes, and the encoding is chosen here. WHATWG decoders know neither UTF-32 nor
 * unmarked UTF-16, and detectors answer with wrong text where they should refuse.
 */
import { isUtf8 } from 'node:buffer';
import iconv from 'iconv-lite';
import { quoted, refusal } from './messages.js';
import { OPTION } from './options.js';
import type { Pacer } from './pacer.js';

const CHUNK_BYTES = 32 * 1024;
const UTF16_PROBE_BYTES = 4096;

/** Western words have few accents side by side. Cyrillic or Japanese has nothing else. */
const MAX_ACCENTS_IN_A_ROW = 3;

/** UTF-32LE comes first because its byte order mark starts with that of UTF-16LE. */
const MARKED_ENCODINGS = ['utf-32le', 'utf-32be', 'utf-8', 'utf-16le', 'utf-16be'] as const;

/** What a decoder leaves in place of bytes that mean nothing to it. */
export const UNDECODABLE = '\ufffd';

/** DOS programs end a file with Ctrl-Z. */
const END_OF_FILE_MARK = 0x1a;

/** The file as UTF-8, with no byte order mark and with `\n` for every kind of line end. */
export async function decode(
  bytes: Buffer,
  named: string | undefined,
  pacer: Pacer,
): Promise<Buffer> {
  if (named !== undefined && !iconv.encodingExists(named)) {
    throw refusal(
      `the encoding ${quoted(String(named))} is unknown: give ${OPTION.encoding} a name such as ` +
        'utf-8, utf-16le, windows-1252 or shift_jis',
    );
  }
  const marked = MARKED_ENCODINGS.find(
    (name) => bytes.subarray(0, 4).indexOf(iconv.encode('\ufeff', name)) === 0,
  );
  const encoding = marked ?? named ?? (await unmarkedEncoding(bytes, pacer));
  const parts: Buffer[] = [];
  for await (const chunk of chunksOf(bytes, encoding, pacer)) parts.push(Buffer.from(chunk));
  // The decoder drops half a code unit without a word, which would hide a file cut short.
  if (/^utf-?16/i.test(encoding) && bytes.length % 2 === 1) parts.push(Buffer.from(UNDECODABLE));
  const text = Buffer.concat(parts);
  return text.at(-1) === END_OF_FILE_MARK ? text.subarray(0, -1) : text;
}

/** One call for the whole of a large file would stall the event loop. */
async function* chunksOf(
  bytes: Buffer,
  encoding: iconv.Encoding,
  pacer: Pacer,
): AsyncGenerator<string> {
  const decoder = iconv.getDecoder(encoding);
  let heldReturn = '';
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
    const chunk = heldReturn + decoder.write(bytes.subarray(start, start + CHUNK_BYTES));
    heldReturn = chunk.endsWith('\r') ? '\r' : '';
    yield chunk.slice(0, chunk.length - heldReturn.length).replace(/\r\n?/g, '\n');
    if (pacer.due) await pacer.rest();
  }
  yield (heldReturn + (decoder.end() ?? '')).replace(/\r\n?/g, '\n');
}

/**
 * Any bytes are valid Windows-1252, so it is chosen only when nothing speaks against it. A file
 * that is mostly UTF-8 stays so, and loses only the rows with bad bytes.
 */
async function unmarkedEncoding(bytes: Buffer, pacer: Pacer): Promise<iconv.Encoding> {
  // UTF-16 shows as ASCII with a NUL beside every character, which NUL padding never does.
  const wide = /(?:[\t\n\r -~]\0){3}/.exec(bytes.toString('latin1', 0, UTF16_PROBE_BYTES));
  if (wide !== null) return wide.index % 2 === 0 ? 'utf-16le' : 'utf-16be';
  if (isUtf8(bytes)) return 'utf-8';

  const seen = { good: 0, bad: 0, run: 0, longestRun: 0, cleanLines: 0 };
  for await (const chunk of chunksOf(bytes, 'utf-8', pacer)) {
    for (const character of chunk) {
      seen.run = character === UNDECODABLE ? seen.run + 1 : 0;
      seen.longestRun = Math.max(seen.longestRun, seen.run);
      if (character === UNDECODABLE) seen.bad++;
      else if (character > '\x7f') seen.good++;
      else if (character === '\n' && seen.bad === 0) seen.cleanLines++;
    }
  }
  if (seen.good >= seen.bad) return 'utf-8';
  if (seen.good === 0 && seen.longestRun <= MAX_ACCENTS_IN_A_ROW) return 'windows-1252';
  throw refusal(
    `line ${seen.cleanLines + 1} is not UTF-8, and the file does not read as Windows-1252 either: save ` +
      `it as UTF-8, or name its encoding, such as windows-1251 or shift_jis, with ${OPTION.encoding}`,
  );
}
