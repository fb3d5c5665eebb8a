import { isUtf8 } from 'node:buffer';
import iconv from 'iconv-lite';
import { invariant } from '../../../shared/base/index.js';
import { quoted, refusal } from './messages.js';
import { OPTION } from './options.js';
import type { Pacer } from './pacer.js';

const CHUNK_BYTES = 32 * 1024;
const UTF16_PROBE_BYTES = 4096;

/** Western words have few accents side by side. Cyrillic or Japanese has nothing else. */
const MAX_ACCENTS_IN_A_ROW = 3;

/** One byte of Windows-1252, such as the euro sign, can take three in UTF-8. */
const MAX_GROWTH = 3;

// UTF-32LE comes first because its mark starts with that of UTF-16LE.
const BYTE_ORDER_MARKS = [
  ['fffe0000', 'utf-32le'],
  ['0000feff', 'utf-32be'],
  ['efbbbf', 'utf-8'],
  ['fffe', 'utf-16le'],
  ['feff', 'utf-16be'],
] as const;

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
  const encoding =
    markedEncoding(bytes) ?? named ?? utf16Order(bytes) ?? (await utf8OrWindows1252(bytes, pacer));

  // Pages that are never written cost nothing, and joining chunks would be one long pause.
  const text = Buffer.allocUnsafe(MAX_GROWTH * (bytes.length + 1));
  let length = 0;
  for (const chunk of decodedChunks(bytes, encoding)) {
    invariant(length + Buffer.byteLength(chunk) <= text.length, 'decoded text fits its buffer');
    length += text.write(chunk, length);
    if (pacer.due) await pacer.rest();
  }
  // The decoder drops half a code unit without a word, which would hide a file cut short.
  if (/^utf-?16/i.test(encoding) && bytes.length % 2 === 1)
    length += text.write(UNDECODABLE, length);
  return text.subarray(0, text[length - 1] === END_OF_FILE_MARK ? length - 1 : length);
}

function* decodedChunks(bytes: Buffer, encoding: iconv.Encoding): Generator<string> {
  const decoder = iconv.getDecoder(encoding);
  let afterReturn = false;
  const withNewlines = (chunk: string): string => {
    const rest = afterReturn && chunk.startsWith('\n') ? chunk.slice(1) : chunk;
    if (chunk !== '') afterReturn = chunk.endsWith('\r');
    return rest.replace(/\r\n?/g, '\n');
  };
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
    yield withNewlines(decoder.write(bytes.subarray(start, start + CHUNK_BYTES)));
  }
  yield withNewlines(decoder.end() ?? '');
}

function markedEncoding(bytes: Buffer): iconv.Encoding | undefined {
  const start = bytes.toString('hex', 0, 4);
  return BYTE_ORDER_MARKS.find(([mark]) => start.startsWith(mark))?.[1];
}

/** UTF-16 shows as ASCII with a NUL beside every character, which NUL padding never does. */
function utf16Order(bytes: Buffer): iconv.Encoding | undefined {
  const run = /(?:[\t\n\r -~]\0){3}/.exec(bytes.toString('latin1', 0, UTF16_PROBE_BYTES));
  if (run === null) return undefined;
  return run.index % 2 === 0 ? 'utf-16le' : 'utf-16be';
}

/**
 * Any bytes are valid Windows-1252, so it is chosen only when nothing speaks against it. A file
 * that is mostly UTF-8 stays so, and loses only the rows with bad bytes.
 */
async function utf8OrWindows1252(bytes: Buffer, pacer: Pacer): Promise<iconv.Encoding> {
  if (isUtf8(bytes)) return 'utf-8';
  let good = 0;
  let bad = 0;
  let line = 1;
  let firstBadLine = 0;
  let run = 0;
  let otherScript = false;
  for (const chunk of decodedChunks(bytes, 'utf-8')) {
    for (const character of chunk) {
      if (character === UNDECODABLE) {
        if (bad++ === 0) firstBadLine = line;
        otherScript ||= ++run > MAX_ACCENTS_IN_A_ROW;
        continue;
      }
      run = 0;
      if (character === '\n') line++;
      else if (character > '\x7f') good++;
    }
    if (pacer.due) await pacer.rest();
  }
  if (good >= bad) return 'utf-8';
  if (good === 0 && !otherScript) return 'windows-1252';
  throw refusal(
    `line ${firstBadLine} is not UTF-8, and the file does not read as Windows-1252 either: save ` +
      `it as UTF-8, or name its encoding, such as windows-1251 or shift_jis, with ${OPTION.encoding}`,
  );
}
