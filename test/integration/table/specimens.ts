/** Column types, each with a field for it and the values at its edges: a SQL literal, and what a record has for it. */
import { z } from 'zod';
import type { DatabaseKind } from '../../support/databases.js';

/** In place of a value that the field cannot hold. */
export const UNFIT = Symbol('unfit');

export interface Specimen {
  readonly type: string;
  readonly schema: z.ZodType;
  /** No two are equal to the database. A third item is the key's spelling, if that is not the value's. */
  readonly values: readonly (readonly [literal: string, value: unknown, key?: string])[];
  readonly isNoKey?: boolean;
  readonly only?: 'MariaDB' | 'MySQL';
}

type Values = Specimen['values'];

const of = (type: string, schema: z.ZodType, values: Values, more = {}): Specimen => ({
  type,
  schema,
  values,
  ...more,
});
const noKey = { isNoKey: true };
const quoted = (...texts: string[]): Values =>
  texts.map((text) => [`'${text.replaceAll("'", "''")}'`, text]);
const numbers = (...values: number[]): Values => values.map((n) => [String(n), n]);
const numerals = (...texts: string[]): Values => texts.map((text) => [text, text]);

const [text, number] = [z.string(), z.number()];
const UUID = '0190a1b2-c3d4-7e5f-8a9b-0c1d2e3f4a5b';
const UUIDS = [
  UUID,
  'ffffffff-ffff-ffff-ffff-ffffffffffff',
  '00000000-0000-0000-0000-000000000000',
  '6ba7b810-9dad-11d1-80b4-00c04fd430c8',
];
const WORDS = quoted('a', 'B', 'ä b', "it's", '😀', 'x|y', 'NULL', '{"a"}', '?', '$1');

const bytes = (literal: (hex: string) => string, type: string) => [
  of(type, z.base64(), [
    [literal('ff0080'), '/wCA'],
    [literal('00'), 'AA=='],
    [literal('5c7827'), 'XHgn'],
    [literal('fbff'), '+/8='],
  ]),
  of(type, z.base64url(), [
    [literal('fbff'), '-_8'],
    [literal('00'), 'AA'],
  ]),
  of(type, z.hex(), [
    [literal('ff0080'), 'ff0080'],
    [literal('0000'), '0000'],
    [literal('00'), '00'],
  ]),
  of(type, text, [
    [literal('c3a9'), 'é'],
    [literal('efbbbf61'), '\ufeffa'],
    [literal('ff0080'), UNFIT],
  ]),
];

const TIMES: Values = [
  ["'2026-01-15 12:00:00'", '2026-01-15T12:00:00.000Z'],
  ["'2026-01-15 12:00:00.123456'", '2026-01-15T12:00:00.123456Z'],
  ["'2026-01-15 12:00:00.1234'", '2026-01-15T12:00:00.123400Z'],
  // Hours that New York skips, and has twice.
  ["'2026-03-08 02:30:00.5'", '2026-03-08T02:30:00.500Z'],
  ["'2026-11-01 01:30:00'", '2026-11-01T01:30:00.000Z'],
  ["'2024-02-29 23:59:59.999999'", '2024-02-29T23:59:59.999999Z'],
];
const FAR_TIMES: Values = [
  ["'0001-01-01 00:00:00'", '0001-01-01T00:00:00.000Z'],
  ["'1883-11-18 11:00:00'", '1883-11-18T11:00:00.000Z'],
  ["'9999-12-31 23:59:59.999999'", '9999-12-31T23:59:59.999999Z'],
];
const inUtc = (values: Values): Values =>
  values.map(([literal, value]) => [literal.replace(/'$/, "+00'"), value]);
const DATES = quoted(
  '0001-01-01',
  '0099-12-31',
  '1582-10-10',
  '2024-02-29',
  '2026-02-28',
  '9999-12-31',
);

const JSONS: Values = [
  [`'{"a":{"é":"😀"},"b":[1,2.5,null]}'`, { a: { é: '😀' }, b: [1, 2.5, null] }],
  [`'[]'`, []],
  [`'"text"'`, 'text'],
  [`'true'`, true],
  [`'9007199254740991'`, 9007199254740991],
  [`'{"n": 12345678901234567890}'`, UNFIT],
];

const EVERYWHERE = [
  of('smallint', z.int(), numbers(-32768, 0, 32767)),
  of('integer', z.int(), numbers(-2147483648, -1, 2147483647)),
  of('bigint', number, [
    ...numbers(-9007199254740991, 9007199254740991, 9007199254740992),
    ['9007199254740993', UNFIT],
    ['9223372036854775807', UNFIT],
  ]),
  of(
    'bigint',
    text,
    numerals(
      '-9223372036854775808',
      '5',
      '9007199254740992',
      '9007199254740993',
      '9223372036854775806',
      '9223372036854775807',
    ),
  ),
  of('bigint', number.or(text), [
    ['5', 5],
    ['9007199254740993', '9007199254740993'],
  ]),
  of('decimal(12,2)', text, [
    ['1.5', '1.50'],
    ['0', '0.00'],
    ['-0.01', '-0.01'],
    ['9999999999.99', '9999999999.99'],
  ]),
  of(
    'decimal(40,20)',
    text,
    numerals(
      '0.00000000000000000001',
      '12345678901234567890.12345678901234567890',
      '12345678901234567890.12345678901234567891',
    ),
  ),
  of('decimal(40,20)', number, [
    ['0.1', 0.1],
    ['0.00000001', 1e-8],
    ['-100', -100],
    ['0.10000000000000000001', UNFIT],
  ]),
  of('decimal(30,0)', text, numerals('0', '100', '999999999999999999999999999999')),
  of(
    'double precision',
    number,
    numbers(0, 0.1, 0.1 + 0.2, 1e21, 1e23, -1.7976931348623157e308, 2.2250738585072014e-308),
  ),
  of('float4', number, [
    ...numbers(0.1, 1234567, 1234568, 16777216, 1.0000001, 1.1754944e-38, -3.4028233e38),
    ['3.14159265358979', 3.1415927],
  ]),
  of('boolean', z.boolean(), [
    ['TRUE', true],
    ['FALSE', false],
  ]),
  of('char(6)', text, [
    ["'XNYS'", 'XNYS'],
    ["'ab  '", 'ab'],
    ["' c'", ' c'],
    ["'éééééé'", 'éééééé'],
  ]),
  of('varchar(20)', text, WORDS),
  of('date', z.iso.date(), DATES),
];

const POSTGRES = [
  ...bytes((hex) => `decode('${hex}', 'hex')`, 'bytea'),
  of('text COLLATE "und-x-icu"', text, [
    ...WORDS,
    ...quoted('A', 'a ', 'Ä', 'b'),
    ["E'\\\\'", '\\'],
  ]),
  of('text COLLATE caseless', text, quoted('a', 'B', 'c', 'É')),
  of('citext', text, quoted('a', 'B', 'c', 'É')),
  of('numeric', text, [
    ['1.50', '1.50', '1.5'],
    ['100', '100'],
    ["'NaN'", 'NaN'],
    ['1e-30', `0.${'0'.repeat(29)}1`],
  ]),
  of(
    'numeric',
    number,
    [
      ['1.50', 1.5],
      ['1e300', 1e300],
      ["'NaN'", UNFIT],
      ['1e400', UNFIT],
    ],
    noKey,
  ),
  of('float8', number, [
    ['5e-324', 5e-324],
    ["'-0'", 0],
    ["'NaN'", UNFIT],
    ["'Infinity'", UNFIT],
  ]),
  of('float4', number.or(text), [
    ['1e-45', 1e-45],
    ['3.4028235e38', 3.4028235e38],
    ['7.038531e-26', 7.038531e-26],
    ...quoted('NaN', '-Infinity'),
  ]),
  of('uuid', z.uuid(), [[`'${UUID.toUpperCase()}'`, UUID], ...quoted(...UUIDS.slice(1))]),
  of('date', text, quoted('infinity', '-infinity', '0044-03-15 BC', '10000-01-01', '2026-01-31')),
  of('timestamp', z.iso.datetime(), [...TIMES, ...FAR_TIMES, ["'infinity'", UNFIT]]),
  of('timestamptz', z.iso.datetime(), [
    ...inUtc([...TIMES, ...FAR_TIMES]),
    ["'2026-06-01 00:00+05:45'", '2026-05-31T18:15:00.000Z'],
    ["'-infinity'", UNFIT],
  ]),
  of(
    'timestamptz',
    text,
    quoted('infinity', '-infinity', '0044-03-15 12:00:00+00 BC', '20000-01-01 00:00:00.5+00'),
  ),
  of('jsonb', z.json(), JSONS),
  of('json', z.json(), [...JSONS, [`'{"a": 1, "a": 2}'`, UNFIT]], noKey),
  of('jsonb', text, quoted('{"n": 12345678901234567890}', '[1.50]')),
  of(
    'text',
    z.array(z.int()),
    [
      ["'[1,2]'", [1, 2]],
      ["'[]'", []],
      ["'1, 2'", UNFIT],
    ],
    noKey,
  ),
  of('mood', z.enum(['sad', 'ok', 'a "b"']), quoted('sad', 'ok', 'a "b"')),
  of('feeling', text, quoted('sad', 'ok')),
  of('price', text, [
    ['1.5', '1.500'],
    ['2', '2.000'],
  ]),
  of('bit(1)', z.boolean(), [
    ["B'1'", true],
    ["B'0'", false],
  ]),
  of('bit(4)', text, quoted('0101', '1111')),
  of('interval', text, [
    ["'1 year -2 days 03:04:05.678'", '1 year -2 days +03:04:05.678'],
    ["'P1W'", '7 days'],
    ["'-00:00:01'", '-00:00:01'],
  ]),
  of('time', text, quoted('00:00:00', '12:34:56.789012', '24:00:00')),
  of('timetz', text, quoted('12:00:00+05:30', '12:00:00-08')),
  of('inet', text, [...quoted('192.0.2.1', '192.0.2.0/24'), ["'2001:DB8:0::1'", '2001:db8::1']]),
  of('macaddr', text, [
    ["'08-00-2B-01-02-03'", '08:00:2b:01:02:03'],
    ...quoted('ff:ff:ff:ff:ff:ff'),
  ]),
  of('money', text, [
    ["'1234.5'", '$1,234.50'],
    ["'-1'", '-$1.00'],
  ]),
  of('tstzrange', text, [
    ["'[2026-01-01 00:00+01,)'", '["2025-12-31 23:00:00+00",)'],
    ...quoted('empty'),
  ]),
  of('daterange', text, [
    ["'[2026-01-02,2026-03-04]'", '[2026-01-02,2026-03-05)'],
    ...quoted('empty'),
  ]),
  of('pair', text, quoted('(1,"a b")', '(2,)', '(,)')),
  of('point', text, quoted('(0.30000000000000004,2)', '(0,0)'), noKey),
  of('xml', text, quoted('<a b="1"/>', 'text &amp; more'), noKey),
  of('box[]', text, quoted('{(1,1),(0,0);(2,2),(1,1)}', '{}'), noKey),
  of('bigint[]', z.array(number), [
    ["'{1,-2}'", [1, -2]],
    ["'{}'", []],
    ["'{9007199254740993}'", UNFIT],
    ["'[0:1]={1,2}'", UNFIT],
  ]),
  of('bigint[]', z.array(text.nullable()), [
    ["'{9007199254740993,NULL}'", ['9007199254740993', null]],
    ["'{1}'", ['1']],
  ]),
  of('integer[]', z.array(z.array(z.int())), [
    [
      "'{{1,2},{3,4}}'",
      [
        [1, 2],
        [3, 4],
      ],
    ],
    ["'{}'", []],
  ]),
  of('numeric(30,10)[]', z.array(text), [
    [
      "'{1.5,12345678901234567890.0000000001}'",
      ['1.5000000000', '12345678901234567890.0000000001'],
    ],
    ["'{}'", []],
  ]),
  of('text[]', z.array(text.nullable()), [
    [
      `ARRAY['NULL', NULL, '', 'a,b', '{c}', '"', E'\\\\', ' d ']`,
      ['NULL', null, '', 'a,b', '{c}', '"', '\\', ' d '],
    ],
    ["'{NULLS}'", ['NULLS']],
  ]),
  of('char(3)[]', z.array(text), [
    ["'{a,bcd}'", ['a', 'bcd']],
    ["'{}'", []],
  ]),
  of('mood[]', z.array(text), [
    [`ARRAY['ok', 'a "b"']::mood[]`, ['ok', 'a "b"']],
    ["'{sad}'", ['sad']],
  ]),
  of('price[]', z.array(text), [
    ["'{1}'", ['1.000']],
    ["'{}'", []],
  ]),
  of('date[]', z.array(z.iso.date()), [
    ["'{2026-02-28,0001-01-01}'", ['2026-02-28', '0001-01-01']],
    ["'{infinity}'", UNFIT],
  ]),
  of('timestamptz[]', z.array(z.iso.datetime()), [
    [`'{"2026-01-15 12:00:00.123456+01"}'`, ['2026-01-15T11:00:00.123456Z']],
    ["'{}'", []],
  ]),
  of('bytea[]', z.array(z.hex()), [
    ["ARRAY[decode('ff0080', 'hex'), '']", ['ff0080', '']],
    ["'{}'", []],
  ]),
  of('boolean[]', z.array(z.boolean()), [
    ["'{t,f}'", [true, false]],
    ["'{f}'", [false]],
  ]),
  of('float4[]', z.array(number), [
    ["'{0.1,1234567}'", [0.1, 1234567]],
    ["'{NaN}'", UNFIT],
  ]),
  of('uuid[]', z.array(z.uuid()), [
    [`'{${UUID}}'`, [UUID]],
    ["'{}'", []],
  ]),
  of('jsonb[]', z.array(z.json()), [
    [`ARRAY['{"a": "x,y"}', '[1]']::jsonb[]`, [{ a: 'x,y' }, [1]]],
    ["'{}'", []],
  ]),
];

const MARIADB = [
  ...bytes((hex) => `X'${hex}'`, 'varbinary(8)'),
  of(
    'blob',
    z.base64(),
    [
      ["X'ff0080'", '/wCA'],
      ["X''", ''],
    ],
    noKey,
  ),
  of(
    'longblob',
    z.array(z.int()),
    [
      ["'[1]'", [1]],
      ["'[]'", []],
      ["X'ff'", UNFIT],
    ],
    noKey,
  ),
  of(
    'binary(16)',
    z.uuid(),
    UUIDS.map((uuid) => [`X'${uuid.replaceAll('-', '')}'`, uuid]),
  ),
  of('uuid', z.uuid(), quoted(...UUIDS), { only: 'MariaDB' }),
  of('inet6', text, [["'2001:DB8:0::1'", '2001:db8::1'], ...quoted('::1')], { only: 'MariaDB' }),
  of('varchar(20) COLLATE utf8mb4_general_ci', text, quoted('a', 'B', 'c d', 'É', '_')),
  of('varchar(20) COLLATE utf8mb4_unicode_520_ci', text, WORDS),
  of('varchar(20) CHARACTER SET latin1', text, quoted('a', 'Ö', '€', 'z')),
  of('varchar(20) CHARACTER SET utf16', text, quoted('a', 'Ö', '😀')),
  of(
    'longtext',
    text,
    [...quoted('', ' '), ["CONCAT('a', CHAR(0, 92, 26 USING utf8mb4))", 'a\0\\\x1a']],
    noKey,
  ),
  of('tinyint', z.int(), numbers(-128, 2, 127)),
  of('tinyint(1)', z.boolean(), [
    ['1', true],
    ['0', false],
    ['2', UNFIT],
  ]),
  of('bit(1)', z.boolean(), [
    ["b'1'", true],
    ["b'0'", false],
  ]),
  of('bit(64)', text, numerals('0', '49', '18446744073709551615')),
  of('mediumint(8) unsigned zerofill', text, numerals('5', '16777215')),
  of('bigint unsigned', text, numerals('0', '5', '18446744073709551614', '18446744073709551615')),
  of('bigint unsigned', number, [
    ['5', 5],
    ['18446744073709551615', UNFIT],
  ]),
  of(
    'decimal(65,30)',
    text,
    numerals(`${'9'.repeat(35)}.${'9'.repeat(30)}`, `-0.${'0'.repeat(29)}1`),
  ),
  of('float(7,2)', number, numbers(0.1, 12345.67)),
  of('year', z.int(), numbers(0, 1901, 2155)),
  of('date', text, quoted('0000-00-00', '2026-00-00', '2026-02-00', '2026-01-31')),
  of('date', z.iso.date(), [
    ["'2026-01-01'", '2026-01-01'],
    ["'0000-00-00'", UNFIT],
    ["'2026-02-31'", UNFIT],
  ]),
  of('datetime(6)', z.iso.datetime(), [...TIMES, ...FAR_TIMES, ["'0000-00-00'", UNFIT]]),
  of('datetime', text, [
    ["'2026-01-15 12:00:00'", '2026-01-15T12:00:00.000Z'],
    ...quoted('0000-00-00 00:00:00'),
  ]),
  of('timestamp(6)', z.iso.datetime(), [
    ...TIMES,
    ["'1970-01-01 00:00:01'", '1970-01-01T00:00:01.000Z'],
  ]),
  of('time(3)', text, quoted('-838:59:59.000', '00:00:00.000', '12:34:56.789', '100:00:00.000')),
  of("enum('z','10','a','2','m')", text, quoted('z', '10', 'a', '2', 'm')),
  of("set('z','a','m')", text, [["'a,z'", 'z,a'], ...quoted('a', 'z', 'm')]),
  of('json', z.json(), JSONS, noKey),
  of(
    'geometry',
    text,
    [
      ["ST_GeomFromText('POINT(0.30000000000000004 2)')", 'POINT(0.30000000000000004 2)'],
      ["ST_GeomFromText('POINT(1 2)', 3857)", 'SRID=3857;POINT(1 2)'],
    ],
    noKey,
  ),
];

/** Makes the types that the specimens name, and fixes how a script's literals are read. */
export const PRELUDE: Record<DatabaseKind, string> = {
  postgres: `SET client_encoding = 'UTF8'; SET DateStyle = 'ISO'; SET IntervalStyle = 'postgres';
    SET standard_conforming_strings = on; SET array_nulls = on; SET xmloption = content;`,
  mariadb: `SET sql_mode = 'STRICT_ALL_TABLES,ALLOW_INVALID_DATES', time_zone = '+00:00',
    sql_select_limit = 1000000;`,
};
export const TYPES: Record<DatabaseKind, string> = {
  postgres: `CREATE TYPE mood AS ENUM ('sad', 'ok', 'a "b"'); CREATE DOMAIN feeling AS mood;
    CREATE DOMAIN amount AS numeric(9,3); CREATE DOMAIN price AS amount CHECK (VALUE > 0);
    CREATE TYPE pair AS (n int, s text); CREATE EXTENSION citext;
    CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);`,
  mariadb: '',
};

export function specimensFor(kind: DatabaseKind, isMySql: boolean): Specimen[] {
  const flavour = isMySql ? 'MySQL' : 'MariaDB';
  return [...EVERYWHERE, ...(kind === 'postgres' ? POSTGRES : MARIADB)].filter(
    ({ only = flavour }) => only === flavour,
  );
}

/** The database's own comparison: each row of either table that the other lacks, counting repeats. */
export function differenceOf(
  kind: DatabaseKind,
  a: string,
  b: string,
  columns: (readonly [name: string, type: string])[],
) {
  const exact = ([name, type]: readonly [string, string]) => {
    if (kind === 'postgres')
      return /^(numeric|float8)$/.test(type) ? name : `${name}::text COLLATE "C"`;
    return /^(float|double)/.test(type) ? `${name} + 0e0` : `HEX(CAST(${name} AS BINARY))`;
  };
  const select = (table: string) =>
    `(SELECT ${columns.map((column, at) => `${exact(column)} AS c${at}`).join(', ')} FROM ${table})`;
  const lacking = (x: string, y: string) =>
    `SELECT '${x}' AS only_in, d.* FROM (${select(x)} EXCEPT ALL ${select(y)}) AS d`;
  return `${lacking(a, b)} UNION ALL ${lacking(b, a)}`;
}
