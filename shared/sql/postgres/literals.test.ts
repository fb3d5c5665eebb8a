import fc from 'fast-check';
import pg from 'pg';
import { expect, test } from 'vitest';
import { arrayLiteral, parseTime } from './literals.js';

test('an array is written as a literal only where JSON says the same', () => {
  expect(arrayLiteral(['a"b', 'NULL', null, 7, 'é,{}'])).toBe('{"a\\"b","NULL",null,7,"é,{}"}');
  expect(arrayLiteral([new Date(0)])).toBe('{"1970-01-01T00:00:00.000Z"}');
  for (const odd of ['a\nb', '\0', '\ud800', new Date(-7e13), new Date(3e14), new Date(NaN)]) {
    expect(arrayLiteral([odd])).toEqual([odd]);
  }
});

test('a time is read as the driver reads it', () => {
  const driver = pg.types.getTypeParser(pg.types.builtins.TIMESTAMPTZ);
  const times = fc
    .tuple(
      fc.date({ min: new Date('0001-01-01'), max: new Date('9999-12-31'), noInvalidDate: true }),
      fc.stringMatching(/^(\.\d{1,6})?$/),
      fc.constantFrom('+00', '-05', '+13', '+05:30', '-00:01:15', '+00 BC'),
    )
    .map(
      ([time, fraction, zone]) =>
        time.toISOString().slice(0, 19).replace('T', ' ') + fraction + zone,
    );
  fc.assert(
    fc.property(times, (text) => {
      expect(parseTime(text)).toEqual(driver(text));
    }),
    { numRuns: 5000, examples: [['infinity'], ['2026-01-01 00:00:00.999999+00']] },
  );
});
