import { expect, test } from 'vitest';
import { checkRecord } from '../feed/index.js';
import { risk } from './risk.js';

test.each([
  [{ accountId: 7, enabled: false }, 'account:7'],
  [{ ticker: '7', enabled: true, halted: true }, 'security:7'],
])('%j has the key %s', (control, key) => {
  expect(checkRecord(risk, control)).toMatchObject({ ok: true, value: { key } });
});

test.each([
  { accountId: 7, ticker: 'IBM', enabled: true, halted: true },
  { accountId: 7, enabled: true, halted: true },
  { ticker: 'IBM', enabled: true },
  { ticker: 'ibm', enabled: true, halted: true },
  { accountId: 7, enabled: 'false' },
])('%j could be misread, and is refused', (control) => {
  expect(checkRecord(risk, control).ok).toBe(false);
});
