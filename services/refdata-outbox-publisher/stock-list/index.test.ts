import { gzipSync } from 'node:zlib';
import iconv from 'iconv-lite';
import { describe, expect, it } from 'vitest';
import { readStockList, type StockListOptions } from './index.js';

const BOTH = { IBM: 'IBM Corp', F: 'Ford' };

const read = (file: string | Uint8Array, options?: StockListOptions) =>
  readStockList(typeof file === 'string' ? Buffer.from(file) : file, options);

/** The stocks by ticker, from a file in which nothing may be rejected. */
async function stocksOf(file: string | Uint8Array, options?: StockListOptions) {
  const { stocks, rejected } = await read(file, options);
  expect(rejected).toEqual([]);
  return Object.fromEntries(stocks.map(({ ticker, companyName }) => [ticker, companyName]));
}

const refused = (message: RegExp) => ({
  code: 'STOCK_LIST_REFUSED',
  message: expect.stringMatching(message),
});

describe('columns', () => {
  it.each([
    'Symbol,Security\nIBM,IBM Corp\nF,Ford',
    'company_name,TICKER SYMBOL\nIBM Corp,IBM\nFord,F\n',
    'ticker,companyName\n ibm , "IBM Corp" \nf,Ford\n',
    '<TICKER>,<NAME>\nIBM,IBM Corp\nF,Ford\n',
    ',Code,Description,Name\n0,IBM,Computers,IBM Corp\n1,F,Cars,Ford\n',
    'Symbol,Ticker,Name\nIBM,ibm,IBM Corp\nF,F,Ford\n',
    '"Ticker\nSymbol",Name\nIBM,IBM Corp\nF,Ford\n',
    'Mnemonic,Issuer Name\nIBM,IBM Corp\nF,Ford\n',
    'Instrument;ISIN;Mnemonic\nIBM Corp;US1;IBM\nFord;US2;F\n',
    'RIC,Bloomberg Ticker,Name of Issuer\nIBM.N,IBM,IBM Corp\nF.N,F,Ford\n',
    'Mnemonic,Code,Instrument,Short Name\nX,IBM,Share,IBM Corp\nY,F,Share,Ford\n',
    'Fund Ticker,Fund Name\nExchange Symbol,Legal Name\nIBM,IBM Corp\nF,Ford\n',
  ])('are found in %j', async (file) => {
    expect(await stocksOf(file)).toEqual(BOTH);
  });

  it.each<[string, StockListOptions]>([
    ['Kürzel;Firma\nIBM;IBM Corp\nF;Ford', { tickerColumn: 'kürzel', nameColumn: 'FIRMA' }],
    ['Symbol,Name,Legal\nIBM,x,IBM Corp\nF,y,Ford', { nameColumn: '3' }],
    ['Security,Name\nIBM,IBM Corp\nF,Ford', { tickerColumn: 'Security' }],
    ['IBM Corp|IBM\nFord|F', { tickerColumn: '2', nameColumn: '1' }],
    ['Symbol,Name\nIBM,IBM Corp\nF,Ford', { tickerColumn: '1', nameColumn: '2' }],
    ['Symbol~Name\nIBM~IBM Corp\nF~Ford', { delimiter: '~' }],
    ['Symbol\tName\nIBM\tIBM Corp\nF\tFord', { delimiter: 'tab' }],
  ])('are named in %j by %j', async (file, options) => {
    expect(await stocksOf(file, options)).toEqual(BOTH);
  });

  it('given by number do not make a stock of an unknown header', async () => {
    const list = await read('Kürzel,Firma\nF,Ford\n', { tickerColumn: '1', nameColumn: '2' });
    expect(list.stocks).toEqual([{ line: 2, ticker: 'F', companyName: 'Ford' }]);
    expect(list.rejected).toEqual([{ line: 1, reason: expect.stringMatching(/may be a header/) }]);
  });

  it.each(['CODE', 'RIC'])('given by number do not make a header of %s', async (ticker) => {
    const options = { tickerColumn: '1', nameColumn: '2' };
    expect(await stocksOf(`${ticker},Some plc\n`, options)).toEqual({ [ticker]: 'Some plc' });
  });

  it('hold text, never numbers or keywords', async () => {
    const tickers = ['NA', 'TRUE', 'NULL', 'NAME', '7203', '0005', 'TOTAL', 'SUM', 'NOTE', 'M&M'];
    const file = `Symbol,Name\n${tickers.map((ticker) => `${ticker},Some plc\n`).join('')}`;
    expect((await read(file)).stocks.map(({ ticker }) => ticker)).toEqual(tickers);
  });
});

describe('dialects', () => {
  it.each([
    'sep=;\r\nSymbol;Name\r\nIBM;IBM Corp\r\nF;Ford\r\n',
    'Symbol\t,\tName\nIBM\t,\tIBM Corp\rF\t,\tFord\r\n\x1a',
    'Symbol,Name\nIBM,IBM Corp,\nF,Ford,,,\n',
    'Symbol,Name,\nIBM,IBM Corp\nF,Ford\n',
    'Symbol,Name,Sector\nIBM,IBM Corp,Tech,\nF,Ford,Cars,\n',
    'Symbol,Name,\nIBM,IBM Corp,\nF,Ford,check this\n',
    'Symbol,Name,Notes\nIBM,IBM Corp\nF,Ford\n',
    '| Symbol | Name |\n|---|:--|\n| IBM | IBM Corp |\n| F | Ford |\n',
    'Symbol,Name,Weight\n,,%\nIBM,IBM Corp,1\nSymbol,Name,Weight\nF,Ford,2\n',
  ])('include %j', async (file) => {
    expect(await stocksOf(file)).toEqual(BOTH);
  });

  it("include Nasdaq's, which has three symbols and never quotes", async () => {
    const file = [
      'ACT Symbol|Security Name|Exchange|CQS Symbol|NASDAQ Symbol',
      'XYZ$D|Xyz, Inc. 6% "Series D" Preferred|N|XYZpD|XYZ-D',
      'File Creation Time: 0102202521:31||||',
    ].join('\r\n');
    expect(await stocksOf(file)).toEqual({ XYZ$D: 'Xyz, Inc. 6% "Series D" Preferred' });
  });

  it("include a fund's holdings, between a preamble and a disclaimer", async () => {
    const file = [
      'Example Core Equity ETF',
      'Fund Holdings as of,"Jan 02, 2025"',
      'Ticker Symbol:,EXC',
      '\u00a0',
      'Ticker,Name,Sector,Weight (%)',
      '"IBM","IBM Corp","Technology","1,000.5"',
      '"F","Ford","Consumer","2.5"',
      '\u00a0',
      '"The content is owned or licensed by Example, Inc.',
      'However, it may change, at any time, without notice."',
      'Holdings are subject to change, and are not advice.',
    ].join('\n');
    expect(await stocksOf(file)).toEqual(BOTH);
    expect((await read(file)).ignored.map(({ line }) => line)).toEqual([1, 2, 3, 4, 8, 9, 11]);
  });

  it("include Excel's guard for leading zeros", async () => {
    expect(await stocksOf('Code,Name\n="0005","HSBC, plc"\n')).toEqual({ '0005': 'HSBC, plc' });
  });
});

describe('encodings', () => {
  const file = 'Symbol,Name\nOR,L’Oréal €\n';

  it.each([
    ['utf-8', true],
    ['utf-16le', true],
    ['utf-16le', false],
    ['utf-16be', true],
    ['utf-16be', false],
    ['utf-32le', true],
    ['windows-1252', false],
  ])('include %s, with a mark: %s', async (encoding, addBOM) => {
    expect(await stocksOf(iconv.encode(file, encoding, { addBOM }))).toEqual({ OR: 'L’Oréal €' });
  });

  it.each([
    ['windows-1251', 'Газпром'],
    ['shift_jis', 'トヨタ自動車'],
  ])('such as %s have to be named', async (encoding, name) => {
    const bytes = iconv.encode(`Symbol,Name\nX,${name}\n`, encoding);
    await expect(read(bytes)).rejects.toMatchObject(refused(/line 2 .*--encoding/));
    expect(await stocksOf(bytes, { encoding })).toEqual({ X: name });
  });

  it.each([
    Buffer.concat([Buffer.from(file), Buffer.from('NESN,Nestlé SA\n', 'latin1')]),
    Buffer.from(`${file}NESN,Nestlé`, 'utf16le').subarray(0, -1),
  ])('lose only the row that has bad bytes (%#)', async (bytes) => {
    expect(await read(bytes)).toMatchObject({
      stocks: [{ companyName: 'L’Oréal €' }],
      rejected: [{ line: 3, reason: expect.stringMatching(/cannot be decoded/) }],
    });
  });

  it('give one spelling of accents and of no-break spaces', async () => {
    expect(await stocksOf('Symbol,Name\nN,Nestle\u0301\u00a0SA')).toEqual({ N: 'Nestl\u00e9 SA' });
  });
});

describe('refusals', () => {
  it.each<[string | Buffer, RegExp]>([
    ['', /is empty/],
    ['\n \n', /no text/],
    ['Symbol,Name\n\n', /no stocks below its header on line 1/],
    ['IBM,IBM Corp\n', /is a header .* line 1 is "IBM,IBM Corp".*--ticker-column/],
    ['Title\nSymbol,Price\nF,1\n', /line 2.*lacks a name column.*--name-column/],
    ['Symbol,Ticker,Name\nF,F,Ford\nBRK.B,BRK/B,Berkshire', /line 3 they differ.*--ticker-column/],
    ['Symbol,Company,Security Name\nF,Ford,Ford Common', /line 2 they differ.*--name-column/],
    [`Symbol,Name,Company\nF,${'x'.repeat(70)}A,${'x'.repeat(70)}B`, /xA" against "…x+B"/],
    ['Symbol,Name\nF,Ford\nNAME,TICKER\nAPPLE,AAPL', /line 3.*second table/],
    ['Symbol,Name\nF,Ford\nMnemonic,Issuer\nT,AT&T', /line 3.*second table/],
    ['Underlying Symbol,Name\nF,Ford Call', /lacks a ticker column/],
    ['Symbol,Name,;Ticker;Company\n', /line 1 can be split at "," or at ";".*--delimiter/],
    ['PK\x03\x04\x14\0[Content_Types].xml', /Excel workbook \(xlsx\)/],
    ['PK\x03\x04\x14\0list.csv', /zip archive/],
    [Buffer.from('d0cf11e0a1b11ae1', 'hex'), /Excel workbook \(xls\)/],
    [gzipSync('Symbol,Name\nF,Ford\n'), /gzip/],
    ['%PDF-1.7\n', /PDF/],
    ['\n<!DOCTYPE html>\nSymbol,Name\nF,Ford', /HTML/],
    ['\ufeff[["Symbol","Name"],\n["F","Ford"]]', /JSON/],
  ])('name the cause (%#)', async (file, message) => {
    await expect(read(file)).rejects.toMatchObject(refused(message));
  });

  it.each<[StockListOptions, RegExp]>([
    [{ encoding: 'klingon' }, /"klingon" is unknown/],
    [{ encoding: 'constructor' }, /"constructor" is unknown/],
    [{ delimiter: '"' }, /cannot be a delimiter/],
    [{ tickerColumn: '0' }, /counted from 1/],
    [{ tickerColumn: '1', nameColumn: '1' }, /different columns/],
    [{ tickerColumn: '1', nameColumn: '9' }, /in the columns given/],
    [{ nameColumn: 'Firma' }, /lacks a column "Firma"/],
  ])('name the fault in %j', async (options, message) => {
    await expect(read('Symbol,Name\nF,Ford', options)).rejects.toMatchObject(refused(message));
  });
});
