import fc from 'fast-check';
import iconv from 'iconv-lite';
import { expect, it } from 'vitest';
import { hasCode } from '../../../shared/base/index.js';
import { fields } from '../../../shared/sources/index.js';
import { readStockList, type StockList } from './index.js';

const RUNS = { seed: 20_250_102, numRuns: 500 };
const TEST = { timeout: 60_000 };

const textOf = (pieces: string[], maxLength: number) =>
  fc.string({ unit: fc.constantFrom(...pieces), maxLength });

const debris = textOf(
  [
    'Symbol',
    'Name',
    'Total',
    'A',
    'b',
    '7',
    'é',
    ' ',
    '"',
    ',',
    ',',
    ';',
    '|',
    '\t',
    '\n',
    '\r',
    '\0',
    '\x1b',
  ],
  60,
);

const stockList = (namePieces: string[]) =>
  fc.uniqueArray(
    fc.record({
      ticker: fc.stringMatching(/^[A-Z0-9]{1,5}([.$/-][A-Z])?$/),
      companyName: textOf(namePieces, 8).map((middle) => `Co${middle}x`),
    }),
    { minLength: 1, maxLength: 12, selector: ({ ticker }) => ticker },
  );

const linesIn = ({ stocks, rejected, ignored }: StockList) =>
  [...stocks, ...rejected, ...ignored].map(({ line }) => line).sort((a, b) => a - b);

it('gives valid stocks and printable reasons, or a named error, for any bytes', TEST, async () => {
  const file = fc.oneof(
    fc.uint8Array({ maxLength: 200 }),
    debris.map((text) => Buffer.from(text)),
    debris.map((text) => Buffer.from(`Symbol,Name\nF,Ford\n${text}`)),
  );
  const column = fc.constantFrom(undefined, undefined, '1', '2', 'A');
  const options = fc.record({ tickerColumn: column, nameColumn: column });
  const seen = { lists: 0, refusals: 0 };
  await fc.assert(
    fc.asyncProperty(file, options, async (bytes, given) => {
      const list = await readStockList(bytes, given).catch((error: unknown) => {
        if (!hasCode(error, 'STOCK_LIST_REFUSED')) throw error;
        expect(error.message).not.toMatch(/\p{Cc}/u);
        seen.refusals++;
      });
      if (list === undefined) return;
      seen.lists++;
      for (const { ticker, companyName } of list.stocks) {
        fields.ticker.parse(ticker);
        fields.name.min(1).parse(companyName);
      }
      for (const { reason } of [...list.rejected, ...list.ignored]) {
        expect(reason).not.toMatch(/\p{Cc}/u);
      }
      expect(new Set(linesIn(list)).size).toBe(linesIn(list).length);
    }),
    RUNS,
  );
  expect(Math.min(seen.lists, seen.refusals)).toBeGreaterThan(20);
});

it('reads a list back from any dialect and encoding', TEST, async () => {
  const dialect = fc.record({
    delimiter: fc.constantFrom(',', ';', '|', '\t'),
    lineEnds: fc.array(fc.constantFrom('\n', '\r\n', '\r'), { minLength: 1, maxLength: 3 }),
    encoding: fc.constantFrom('utf-8', 'utf-16le', 'utf-16be', 'windows-1252'),
    order: fc.shuffledSubarray([0, 1, 2], { minLength: 3 }),
    padding: fc.constantFrom('', ' '),
    addBOM: fc.boolean(),
    quoteAll: fc.boolean(),
    trailingDelimiter: fc.boolean(),
    titled: fc.boolean(),
  });
  const stocks = stockList(['a', 'b', ' ', 'ré', 'l’', '"', ',', ';', '|', '\t', '\nx', '&']);
  await fc.assert(
    fc.asyncProperty(
      stocks,
      dialect,
      async (written, { delimiter, lineEnds, padding, ...style }) => {
        const cell = (text = '') =>
          style.quoteAll || /["\n]/.test(text) || text.includes(delimiter)
            ? `${padding}"${text.replaceAll('"', '""')}"${padding}`
            : padding + text + padding;
        const row = (...cells: string[]) =>
          style.order.map((index) => cell(cells[index])).join(delimiter) +
          (style.trailingDelimiter ? delimiter : '');
        const table = [
          row('Symbol', 'Company Name', 'Sector'),
          ...written.map(({ ticker, companyName }) => row(ticker, companyName, 'Energy')),
        ];
        const lines = style.titled ? ['Our list', ' ', ...table, 'Source: the desk'] : table;
        const text = lines.map((line, index) => line + lineEnds[index % lineEnds.length]!).join('');

        const list = await readStockList(
          iconv.encode(text, style.encoding, { addBOM: style.addBOM }),
        );
        expect(list.rejected).toEqual([]);
        expect(list.stocks).toMatchObject(written);
      },
    ),
    RUNS,
  );
});

it('accounts for every line, and neither ignores nor misreads a damaged stock', TEST, async () => {
  const damages: ((ticker: string, name: string) => string)[] = [
    (ticker, name) => `${ticker},"${name}`,
    (ticker, name) => `${ticker},${name}"`,
    (ticker, name) => `"${ticker},${name}`,
    (ticker, name) => `${ticker},${name}, and Sons`,
    (ticker, name) => `${ticker} ${name}`,
    (ticker, name) => `${ticker};${name}`,
    (ticker) => ticker,
    (_, name) => `,${name}`,
  ];
  const plan = fc.array(fc.option(fc.constantFrom(...damages), { freq: 2 }), {
    minLength: 12,
    maxLength: 12,
  });
  await fc.assert(
    fc.asyncProperty(stockList(['a', 'B', ' c', '.']), plan, async (written, damageByRow) => {
      const rows = written.map(
        ({ ticker, companyName }, index) =>
          damageByRow[index]?.(ticker, companyName) ?? `${ticker},${companyName}`,
      );
      const list = await readStockList(Buffer.from(['Symbol,Name', ...rows].join('\n')));
      expect(linesIn(list)).toEqual(rows.map((_, index) => index + 2));
      expect(list.ignored).toEqual([]);
      for (const { line, ...stock } of list.stocks) {
        expect([stock, damageByRow[line - 2]]).toEqual([written[line - 2], null]);
      }
    }),
    RUNS,
  );
});
