import { refusal } from './messages.js';

const SIGNATURE_BYTES = 1024;
const SAVE_AS_CSV = 'save the list as CSV';
const UNPACK = 'unpack it and load the CSV file inside';

type Format = readonly [signature: RegExp, name: string, fix: string];

/* eslint-disable no-control-regex -- binary signatures are made of control characters */
const FORMATS: readonly Format[] = [
  [
    /^PK\x03\x04.*(\[Content_Types\]|xl\/|_rels\/|docProps\/)/s,
    'an Excel workbook (xlsx)',
    SAVE_AS_CSV,
  ],
  [/^PK\x03\x04.*opendocument/s, 'an OpenDocument spreadsheet (ods)', SAVE_AS_CSV],
  [/^PK(\x03\x04|\x05\x06)/, 'a zip archive or an xlsx workbook', `${UNPACK}, or ${SAVE_AS_CSV}`],
  [/^\xd0\xcf\x11\xe0/, 'an Excel workbook (xls)', SAVE_AS_CSV],
  [/^\x1f\x8b/, 'a gzip archive', UNPACK],
  [/^PAR1\x15/, 'a Parquet file', SAVE_AS_CSV],
  [/^%PDF-/, 'a PDF document', SAVE_AS_CSV],
  [/^\{\\rtf/, 'an RTF document', 'save the list as plain text'],
  [
    /^\s*<(!doctype html|!--|(html|head|meta|body|div|table)[\s>])/i,
    'an HTML page',
    'download the CSV file itself, not the page that shows it',
  ],
  [/^\s*<\?xml/i, 'an XML document', SAVE_AS_CSV],
  [/^\s*(\{\s*["}]|\[\s*["[\]{])/, 'JSON', SAVE_AS_CSV],
];
/* eslint-enable no-control-regex */

/** Refuses, by name, the formats that people mistake for a delimited text file. */
export function refuseOtherFormats(bytes: Buffer): void {
  const start = bytes.toString('latin1', 0, SIGNATURE_BYTES);
  for (const [signature, name, fix] of FORMATS) {
    if (signature.test(start)) throw refusal(`the file is ${name}, not delimited text: ${fix}`);
  }
}
