import { expect, test } from 'vitest';
import { errorOf, MAX_NESTING_DEPTH } from '../base/index.js';
import { security } from '../sources/index.js';
import { MAX_RECORD_BYTES } from './limits.js';
import { checkRecord, conform, parseRecord } from './record.js';

const ibm = { companyName: 'IBM', ticker: 'IBM' };
const refusal = (reason: string) => ({ ok: false, reason: expect.stringContaining(reason) });

function verdict(record: unknown) {
  const checked = checkRecord(security, record);
  return checked.ok ? 'accepted' : errorOf(checked).code;
}

test('a record keeps its extra fields', () => {
  const text = '{"ticker": "IBM", "lot": 1.0E2, "companyName": "IBM"}';
  expect(parseRecord(security, text, 'IBM')).toEqual({
    ok: true,
    value: {
      key: 'IBM',
      record: { ...ibm, lot: 100 },
      canonical: '{"companyName":"IBM","lot":100,"ticker":"IBM"}',
    },
  });
});

test.each([
  ['[]', 'must be a JSON object'],
  ['{"ticker":"IBM"}', 'companyName: '],
  ['{"ticker":"HPQ","companyName":"HP"}', `the record's key is "HPQ", not "IBM"`],
  ['{"ticker":"IBM","companyName":"IBM","n":9007199254740993}', 'cannot carry the number'],
])('%s is refused', (text, reason) => {
  expect(parseRecord(security, text, 'IBM')).toEqual(refusal(reason));
});

test('the size limit counts canonical bytes', () => {
  const room = MAX_RECORD_BYTES - JSON.stringify({ ...ibm, notes: '' }).length;
  const notes = 'é'.repeat(100) + 'x'.repeat(room - 200);
  expect(verdict({ ...ibm, notes })).toBe('accepted');
  expect(parseRecord(security, JSON.stringify({ ...ibm, notes }, null, 8), 'IBM').ok).toBe(true);
  expect(verdict({ ...ibm, notes: `${notes}x` })).toBe('TOO_LARGE');
});

test('a record that is too deep is too large, and a wrong one is invalid', () => {
  const deep = JSON.parse('['.repeat(MAX_NESTING_DEPTH) + ']'.repeat(MAX_NESTING_DEPTH));
  expect(verdict({ ...ibm, deep })).toBe('TOO_LARGE');
  expect(verdict({ ...ibm, lot: NaN })).toBe('INVALID_INPUT');
  expect(verdict({ ticker: 'IBM' })).toBe('INVALID_INPUT');
});

test('a record needs a usable key, even if its schema does not ask for one', () => {
  expect(checkRecord({ ...security, keyOf: () => '' }, ibm)).toEqual(refusal('the key is empty'));
});

test('a schema that throws refuses the record', () => {
  const schema = security.schema.refine(() => {
    throw new Error('oops');
  });
  expect(conform({ ...security, schema }, ibm)).toEqual(refusal('the schema threw "oops"'));
});
