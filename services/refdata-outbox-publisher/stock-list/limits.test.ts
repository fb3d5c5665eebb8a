import { expect, it, onTestFinished } from 'vitest';
import { readStockList } from './index.js';
import {
  MAX_REJECTED_ROWS,
  MAX_ROW_BYTES,
  MAX_STOCK_LIST_BYTES,
  MAX_STOCK_LIST_ROWS,
} from './limits.js';

const LARGE_FILE_TIMEOUT_MS = 180_000;

const read = (rows: string) => readStockList(Buffer.from(`Symbol,Name\r\n${rows}`));
const stockRows = (count: number) =>
  Array.from({ length: count }, (_, index) => `T${index},Société ${index}\r\n`).join('');

it(
  'loads a million stocks, and lets other work run',
  { timeout: LARGE_FILE_TIMEOUT_MS },
  async () => {
    let turns = 0;
    const timer = setInterval(() => turns++, 0);
    onTestFinished(() => clearInterval(timer));

    const { stocks, rejected, ignored } = await read(stockRows(1_000_000));
    expect([stocks.length, rejected, ignored]).toEqual([1_000_000, [], []]);
    const isRight = stocks.every(({ line, companyName }) => companyName === `Société ${line - 2}`);
    expect(isRight).toBe(true);
    expect(turns).toBeGreaterThan(0);
  },
);

it('refuses too many bytes', async () => {
  await expect(readStockList(new Uint8Array(MAX_STOCK_LIST_BYTES + 1))).rejects.toMatchObject({
    code: 'TOO_LARGE',
    message: expect.stringMatching(/64 MiB/),
  });
});

it('refuses too many rows, even empty ones', { timeout: LARGE_FILE_TIMEOUT_MS }, async () => {
  await expect(read('\n'.repeat(MAX_STOCK_LIST_ROWS))).rejects.toMatchObject({
    code: 'TOO_LARGE',
    message: expect.stringContaining(`line ${MAX_STOCK_LIST_ROWS + 1}`),
  });
});

it('gives up after too many bad rows', { timeout: LARGE_FILE_TIMEOUT_MS }, async () => {
  await expect(read('A,\n'.repeat(MAX_REJECTED_ROWS + 1))).rejects.toMatchObject({
    code: 'STOCK_LIST_REFUSED',
    message: expect.stringMatching(/more than 100000 rows.* line 2, the ticker "A" has no name/),
  });
});

it('rejects one huge row, and reads on', async () => {
  const list = await read(`A,"${'é'.repeat(MAX_ROW_BYTES)}"\nF,Ford\n`);
  expect(list.rejected).toEqual([
    { line: 2, reason: expect.stringMatching(/^.{64}is longer than/) },
  ]);
  expect(list.stocks).toEqual([{ line: 3, ticker: 'F', companyName: 'Ford' }]);
});

it('loses one row to a quote that is open for longer than a row may be', async () => {
  const list = await read(`A,"Agilent\n${stockRows(10_000)}Z,"Zoetis"\n`);
  expect(list.rejected).toEqual([{ line: 2, reason: expect.stringMatching(/unclosed quote/) }]);
  expect(list.stocks).toHaveLength(10_001);
});
