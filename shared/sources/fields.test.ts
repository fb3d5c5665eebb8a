import fc from 'fast-check';
import { expect, test } from 'vitest';
import { keyFault } from '../feed/index.js';
import { accountId, name, ticker, tickerInput } from './fields.js';
import { securityControlKey } from './risk.js';

test.each([
  ...['BRK.B', 'BRK/A', 'ABR$D', 'ABR^D', 'BF-B', '7203', 'M&M', '^GSPC', '/ES', 'EURUSD=X'],
  ...['BRK B', 'VOD LN EQUITY', 'トヨタ', 'A'.repeat(32), '𝐀'.repeat(32)],
])('%s is a ticker', (text) => expect(ticker.parse(text)).toBe(text));

test.each([
  ['', 'must not be empty'],
  ['A'.repeat(33), 'at most 32 characters'],
  ['ibm', 'upper case'],
  ...['BRK  B', 'IBM ', ' IBM', 'IBM\n', '#N/A', '=A1', '..', 'A,B', 'A\u200bB', 'A\ud800'].map(
    (text) => [text, 'letters and digits'],
  ),
])('%j is not, for one reason', (text, reason) => {
  expect(ticker.safeParse(text).error?.issues).toMatchObject([
    { message: expect.stringContaining(reason) },
  ]);
});

test('a typed ticker is trimmed and upper-cased before it is measured', () => {
  expect(tickerInput.parse(`\u00a0brk.b${' '.repeat(40)}`)).toBe('BRK.B');
  expect(tickerInput.safeParse('ß'.repeat(17)).success).toBe(false);
});

test('whatever is accepted stays the same when typed again, and makes a key', () => {
  const typed = fc.stringMatching(/^ ?[\p{L}\p{N}]{1,32}$/u);
  fc.assert(
    fc.property(typed, (text) => {
      const { data } = tickerInput.safeParse(text);
      fc.pre(data !== undefined);
      expect(tickerInput.parse(data)).toBe(data);
      expect(keyFault(securityControlKey(data))).toBeUndefined();
    }),
    { seed: 32, numRuns: 500 },
  );
});

test('a name is any text of up to 512 code points, without NUL', () => {
  for (const good of ['', ' a\tb ', '😀'.repeat(512)]) expect(name.parse(good)).toBe(good);
  for (const bad of ['a'.repeat(513), '😀'.repeat(513), 'a\0', '\udc00']) {
    expect(name.safeParse(bad).success).toBe(false);
  }
});

test('an account id is a positive integer that JSON carries exactly', () => {
  const ids = [1, 2 ** 53 - 1, 0, -1, 1.5, 2 ** 53, '1'];
  expect(ids.filter((id) => accountId.safeParse(id).success)).toEqual([1, 2 ** 53 - 1]);
});
