import { describe, expect, it } from 'vitest';
import { readStockList } from './index.js';

const read = (...lines: string[]) => readStockList(Buffer.from(lines.join('\n')));
const linesOf = (rows: { line: number }[]) => rows.map(({ line }) => line);

describe('a trailer', () => {
  it.each([
    ',',
    '-----,-----',
    'File Creation Time: 0102202521:31,',
    'Total,505',
    'TOTAL,"1,234.50"',
    'Grand Total',
    'Total: 505 stocks',
    '(505 rows affected)',
    'Generated,2025-01-02T10:00:00Z',
    'Source: Example, Inc.',
    '# exported by hand, twice',
    '© 2025 Example, Inc.',
    'Data as of 2 January 2025',
    'Report run 2025-01-02',
    '*** END ***',
    'Past performance, as ever, is no guarantee.',
    'Prices are "indicative',
    'CAREFULLY CONSIDER THE RISKS OF THE FUND BEFORE YOU INVEST ANY MONEY IN IT',
    '\nInternal Use',
  ])('such as %j is ignored', async (trailer) => {
    const list = await read('Symbol,Name', 'F,Ford', trailer);
    expect(list.rejected).toEqual([]);
    expect(linesOf(list.stocks)).toEqual([2]);
    expect(list.ignored[0]?.line).toBe(3);
  });
});

it('ignores a column that was filled down past the last stock', async () => {
  const list = await read('Symbol,Name,Desk', 'F,Ford,London', ',,London');
  expect([linesOf(list.ignored), list.rejected]).toEqual([[3], []]);
});

describe('a ticker with a space', () => {
  const tickers = [
    'ABCD UQ',
    'BRK B',
    'VOD LN Equity',
    'BAC PR L',
    'VOLV B SS',
    '700 HK',
    'BP/ LN',
  ];
  const rows = tickers.map((ticker) => `${ticker},Example Ltd`);

  it.each([
    [['Ticker,Company'], {}],
    [[], { tickerColumn: '1', nameColumn: '2' }],
  ])('loads in every row under %j', async (header, options) => {
    const list = await readStockList(Buffer.from([...header, ...rows].join('\n')), options);
    expect(list.stocks.map(({ ticker }) => ticker)).toEqual(tickers.map((t) => t.toUpperCase()));
    expect([list.rejected, list.ignored]).toEqual([[], []]);
  });

  it('is one ticker however it is spaced', async () => {
    const list = await read('Symbol,Name', 'BRK  B,Berkshire', 'BRK\u00a0B,Berkshire');
    expect(list.stocks).toEqual([{ line: 2, ticker: 'BRK B', companyName: 'Berkshire' }]);
    expect(linesOf(list.ignored)).toEqual([3]);
  });

  it('is not taken for a title or a heading', async () => {
    const list = await read('BRK B,Berkshire', 'Symbol,Name', 'F,Ford', '', 'VOD LN Equity');
    expect(linesOf(list.rejected)).toEqual([1, 5]);
  });

  it.each([
    'Net Assets,1234',
    'NAV USD,12.5',
    'CURRENCY: USD,Unaudited',
    'Fund Manager,Jo Smith',
    'FUND NAME,Example Fund',
    'NOT FDIC INSURED,MAY LOSE VALUE',
    'Apple Inc,AAPL',
    'AS OF,2 January',
    'END OF DAY,Prices',
    'GRAND TOTAL,505',
    'S&P 500,Constituents',
  ])('is not seen in %j', async (remark) => {
    const list = await read('Symbol,Name', 'VOD LN,Vodafone', remark);
    expect(linesOf(list.stocks)).toEqual([2]);
  });
});

describe('a damaged stock', () => {
  it.each<[string, RegExp]>([
    ['BRK?B,Berkshire,Finance', /"BRK\?B" must be letters and digits/],
    ['#N/A,Apple,Tech', /"#N\/A" must be/],
    ['???,???,???', /"\?\?\?" must be/],
    [`${'A'.repeat(33)},Apple,Tech`, /at most 32/],
    [',Apple,Tech', /has no ticker/],
    [',,AAPL', /has no ticker/],
    ['Airbnb, Inc.,Travel', /only the end of a name/],
    ['Alvotech - Warrant 2/27/28', /1 cell where 3/],
    ['AAPL,,Tech', /"AAPL" has no name/],
    ['SUM,,12', /"SUM" has no name/],
    ['AAPL,#REF!,Tech', /spreadsheet error/],
    ['AAPL,Apple\0,Tech', /"Apple\\u\{0\}", must not contain NUL/],
    [`AAPL,${'a'.repeat(513)},Tech`, /"a{60}…", must have at most 512/],
    ['TSLA,Tesla, Motors,Cars', /4 cells where 3 are expected: put quotes/],
    ['TSLA,Tesla, Motors,', /4 cells where 3/],
    ['TSLA,Tesla, Inc.', /go on into "Inc."/],
    ['AAPL,Tech', /2 cells where 3/],
    ['AAPL Apple Computer', /1 cell where 3/],
    ['Example Ultra Biotechnology', /1 cell where 3/],
    ['Apple Inc.', /1 cell where 3/],
    ['AAPL;Apple is listed;Tech', /1 cell where 3/],
    ['"AAPL,Apple,Tech"', /1 cell where 3/],
    ['AAPL,"Apple,Tech', /unclosed quote/],
    ['AAPL,Apple",Tech', /stray/],
    ['AAPL,"The "Apple" Co",Tech', /stray/],
    ['\0\0\0\0', /1 cell where 3/],
    ['Source,Example,', /may be a note/],
  ])('is rejected, and costs no other row (%#)', async (row, reason) => {
    const list = await read(
      'Symbol,Name,Sector',
      'F,Ford,Cars',
      '',
      row,
      'GM,GM,Cars',
      'T,"AT&T",Tel',
    );
    expect(list.rejected).toEqual([{ line: 4, reason: expect.stringMatching(reason) }]);
    expect(linesOf(list.stocks)).toEqual([2, 5, 6]);
  });

  it.each([
    ['Symbol,Name,Sector', 'F,Ford,Cars', 'ZTS,"Zoetis, Inc.",'],
    ['Name,Symbol,Sector', 'Ford,F,Cars', 'Source Capital,SOR,'],
    ['Rank,Sector,Symbol,Name,Price', '1,Cars,F,Ford,9', '25,Health Care,ZTS,Zoetis,'],
    ['Symbol,Name,', 'F,Ford,', 'ZTS,Zoetis,'],
  ])('is rejected wherever a file under %j is cut', async (header, first, last) => {
    for (let length = 1; length < last.length; length++) {
      const list = await read(header, first, last.slice(0, length));
      expect(linesOf(list.rejected), last.slice(0, length)).toEqual([3]);
    }
  });

  it.each([
    ['A,"Agilent', 'B,Barnes', 'C,Citigroup"'],
    ['"These are delayed', 'B,Barnes', 'by a day"'],
  ])('is not swallowed by quotes that open at %j', async (...rows) => {
    const list = await read('Symbol,Name', ...rows, 'F,Ford');
    expect(linesOf(list.rejected)).toEqual([2, 3, 4]);
    expect(list.rejected[1]?.reason).toMatch(/quotes join lines 2 to 4/);
    expect(linesOf(list.stocks)).toEqual([5]);
  });

  it('is not taken for a title when sorting has moved it above the header', async () => {
    const list = await read('My list,', 'F,Ford', 'Symbol,Name', 'T,AT&T');
    expect(list.rejected).toEqual([{ line: 2, reason: expect.stringMatching(/move line 3/) }]);
    expect(linesOf(list.ignored)).toEqual([1]);
  });
});

describe('a ticker that comes again', () => {
  it('is ignored if the name is the same', async () => {
    expect(await read('Symbol,Name', 'F,Ford', 'f, Ford')).toEqual({
      stocks: [{ line: 2, ticker: 'F', companyName: 'Ford' }],
      rejected: [],
      ignored: [{ line: 3, reason: 'a repeat of F on line 2' }],
    });
  });

  it('is rejected with both names if they differ', async () => {
    const list = await read('Symbol,Name', 'F,Ford', 'X,', 'T,AT&T', 'F,Fiat', 'F,Ford');
    expect(linesOf(list.stocks)).toEqual([4]);
    expect(linesOf(list.rejected)).toEqual([2, 3, 5, 6]);
    expect(list.rejected[0]?.reason).toMatch(/F is "Ford" here and "Fiat" on line 5/);
  });

  const long = 'Example Global Infrastructure and Renewable Energy Income Fund';

  it.each([
    [`${long} Class A`, `${long} Class B`, /"….*Fund Class A" here and "….*Fund Class B" on/],
    [`${long} I ${long}`, `${long} II ${long}`, /Fund I Example.*…" here and .*Fund II Example/],
    [long, `${long} II`, /Fund" here and .*Fund II" on/],
    [`${long} plc`, `${long} PLC`, /plc" here and .*PLC" on/],
    [`${long} A`, `${long}\u200b A`, /Fund\\u\{200b\} A" \(character 63 is U\+200B\) on/],
    ['Ford Co', 'Ford\u2009Co', /"Ford Co" here and .* \(character 5 is U\+2009\) on/],
    ['Apple', '\u0410pple', /"Apple" here and .* \(character 1 is U\+0410\) on/],
    [`${'𠮷'.repeat(70)}A`, `${'𠮷'.repeat(70)}B`, /"…𠮷{20}A" here and "…𠮷{20}B"/u],
  ])('is rejected with the place where its names differ (%#)', async (first, second, reason) => {
    const list = await read('Symbol,Name', `X,${first}`, `X,${second}`);
    expect(linesOf(list.rejected)).toEqual([2, 3]);
    expect(list.rejected[0]?.reason).toMatch(reason);
  });
});

it('counts physical lines through cells of several lines', async () => {
  const list = await read('Symbol,Name\r', 'A,"Agilent\r\nTech, Inc.\rUS"\r', 'B,', 'F,Ford');
  expect(list.stocks).toEqual([
    { line: 2, ticker: 'A', companyName: 'Agilent\nTech, Inc.\nUS' },
    { line: 6, ticker: 'F', companyName: 'Ford' },
  ]);
  expect(linesOf(list.rejected)).toEqual([5]);
});
