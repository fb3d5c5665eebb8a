import fc from 'fast-check';
import { expect, test } from 'vitest';
import { keySpellerOf, spellerOf } from './spelling.js';

test.each([
  ['decimal(2)', '1.5', '1.50'],
  ['decimal(2)', '-0.0', '0.00'],
  ['decimal(2)', '.5e1', '5.00'],
  ['decimal(2)', '1.005', '1.005'],
  ['decimal(0)', '12e-4', '0.0012'],
  ['decimal(0)', '-inf', '-Infinity'],
  ['decimal(0)', '.', undefined],
  ['decimal(0)', '0x10', undefined],
  ['decimal(0)', '1e99999', undefined],
  ['number', '0.00000010', '1e-7'],
  ['number', '09007199254740993', '9007199254740993'],
  ['boolean', 'T', 'true'],
  ['uuid', 'abc', undefined],
  ['hex', 'abc', undefined],
  ['base64', '-_8', '+/8='],
  ['date', '2026-02-28 00:00:00', undefined],
  ['timestamp', '2026-01-01', '2026-01-01T00:00:00.000Z'],
  ['timestamp', '2026-01-01t00:30:00.1234567z', '2026-01-01T00:30:00.123456700Z'],
  ['timestamp', '2026-01-01 00:30-00:30', '2026-01-01T01:00:00.000Z'],
  ['timestamp', '1883-11-18 06:03:58-04:56:02', '1883-11-18T11:00:00.000Z'],
  ['timestamp', '9999-12-31T23:00:00-02:00', undefined],
  ['timestamp', '2100-02-29T00:00:00Z', undefined],
  ['timestamp', '0000-00-00 00:00:00', '0000-00-00 00:00:00'],
  ['json', '{ "b": 1.0, "a": [] }', '{"a":[],"b":1}'],
  ['decimal(1)[]', '[["1"], [null]]', '[["1.0"],[null]]'],
  ['from a later release', ' As Is ', ' As Is '],
])('as %s, %j is %j', (spelling, text, spelled) => {
  expect(spellerOf(spelling)(text)).toBe(spelled);
});

test('a time is spelled as Date spells it, from any offset', () => {
  const times = fc.date({
    min: new Date('0001-01-02'),
    max: new Date('9999-12-30'),
    noInvalidDate: true,
  });
  fc.assert(
    fc.property(times, fc.integer({ min: -23, max: 23 }), (time, hours) => {
      const local = new Date(time.getTime() + hours * 3_600_000).toISOString();
      const offset = `${hours < 0 ? '-' : '+'}${String(Math.abs(hours)).padStart(2, '0')}:00`;
      expect(spellerOf('timestamp')(local.replace('Z', offset))).toBe(time.toISOString());
    }),
  );
});

test('a decimal keeps its value, and has one spelling', () => {
  const spell = spellerOf('decimal(0)');
  fc.assert(
    fc.property(fc.double({ noNaN: true, noDefaultInfinity: true }), (number) => {
      const spelled = spell(number.toExponential())!;
      expect([Number(spelled), spell(spelled), spell(String(number))]).toEqual([
        number + 0,
        spelled,
        spelled,
      ]);
    }),
  );
});

test('each part of a key is spelled by itself, and what is no key is left', () => {
  const spell = keySpellerOf(['text', 'padded', 'number']);
  expect(['a\\| |b  |07', 'a|b|x', 'a |b '].map(spell)).toEqual(['a\\| |b|7', 'a|b|x', 'a |b ']);
});
