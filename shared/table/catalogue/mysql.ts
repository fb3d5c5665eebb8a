import { MAX_RECORD_TEXT_BYTES, splitTableName } from '../../feed/index.js';
import {
  identifier,
  list,
  numeral,
  read,
  sql,
  tableName,
  verbatim,
  type Hole,
  type Row,
  type Session,
  type Statement,
} from '../../sql/index.js';
import {
  isSurelyValue,
  NOT_TEXT,
  type ColumnType,
  type Dependent,
  type Filling,
  type TableColumn,
  type TableDescription,
} from './description.js';

const INTEGERS = /^((tiny|small|medium|big)?int|year|bit)$/;
const GEOMETRIES = /^(geometry|geom(etry)?collection|(multi)?(point|linestring|polygon))$/;
const NUMERAL = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/;

export async function describe(session: Session, name: string): Promise<TableDescription> {
  const rows = await session.query(sql`
    SELECT column_name AS name, data_type AS base, column_type AS type_name, is_nullable AS nullable,
      column_default AS default_text, extra AS extra, numeric_scale AS scale,
      character_octet_length AS bytes, collation_name AS collation_name, character_set_name AS charset,
      IF(table_schema = DATABASE(), table_name, CONCAT(table_schema, '.', table_name)) AS table_name,
      VERSION() LIKE '%MariaDB%' AS is_mariadb
    FROM information_schema.columns WHERE ${isAbout(name)} ORDER BY ordinal_position`);
  // The catalogue is silent about a table that is missing or forbidden. This says which.
  if (rows.length === 0) await session.query(sql`SELECT 1 FROM ${tableName(name)} LIMIT 0`);
  const parts = await session.query(sql`
    SELECT index_name AS index_name, column_name AS name FROM information_schema.statistics
    WHERE ${isAbout(name)} AND non_unique = 0 ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index`);

  const columns = rows.map(columnOf);
  return {
    name: rows[0] === undefined ? name : read.text(rows[0], 'table_name'),
    columns,
    uniqueKeys: groupsOf(parts, 'index_name').map((index) =>
      index.map((row) => read.optionalText(row, 'name') ?? ''),
    ),
    column: (wanted) =>
      columns.find((column) => column.name.toLowerCase() === wanted.toLowerCase()),
  };
}

export async function dependentsOf(session: Session, name: string): Promise<Dependent[]> {
  const { schema, name: bare } = splitTableName(name);
  const rows = await session.query(sql`
    SELECT CONCAT(part.table_schema, '.', part.table_name, '.', part.constraint_name) AS id,
      part.table_schema AS schema_name, part.table_name AS table_name,
      part.column_name AS name, part.referenced_column_name AS referenced
    FROM information_schema.key_column_usage AS part
    LEFT JOIN information_schema.referential_constraints AS rule
      ON rule.constraint_schema = part.constraint_schema AND rule.table_name = part.table_name
        AND rule.constraint_name = part.constraint_name
    WHERE part.referenced_table_schema = ${schema ?? sql`DATABASE()`}
      AND part.referenced_table_name = ${bare}
      AND COALESCE(rule.delete_rule, '') NOT IN ('RESTRICT', 'NO ACTION')
    ORDER BY part.ordinal_position`);
  return groupsOf(rows, 'id').map((key) => {
    const [first = {}] = key;
    return {
      name: read.text(first, 'table_name'),
      table: list(
        ['schema_name', 'table_name'].map((part) => identifier(read.text(first, part))),
        '.',
      ),
      columns: key.map((row) => read.text(row, 'name')),
      referenced: key.map((row) => read.text(row, 'referenced')),
    };
  });
}

function isAbout(table: string): Statement {
  const { schema, name } = splitTableName(table);
  return sql`table_schema = ${schema ?? sql`DATABASE()`} AND table_name = ${name}`;
}

function groupsOf(rows: readonly Row[], by: string): Row[][] {
  const names = new Set(rows.map((row) => read.text(row, by)));
  return [...names].map((name) => rows.filter((row) => read.text(row, by) === name));
}

function columnOf(row: Row): TableColumn {
  const name = read.text(row, 'name');
  const column = identifier(name);
  const base = read.text(row, 'base').toLowerCase();
  const typeName = read.text(row, 'type_name');
  const type = typeOf(base, row);
  const charset = read.optionalText(row, 'charset');
  const select = charset === undefined ? selectOf(column, base, type) : selectText(column, charset);
  const isLong =
    base === 'json' || (read.optionalInteger(row, 'bytes') ?? 0) > MAX_RECORD_TEXT_BYTES;
  const isConverted = charset !== undefined && charset !== 'utf8mb4';

  return {
    name,
    typeName,
    type,
    isNullable: read.text(row, 'nullable') === 'YES',
    filling: fillingOf(row),
    followsUpdates: /on update/i.test(read.text(row, 'extra')),
    select,
    selectBounded: isLong ? sql`LEFT(${select}, ${MAX_RECORD_TEXT_BYTES + 1})` : select,
    compared: column,
    bind: binderOf(base, type),
    place:
      type.kind === 'enum'
        ? { select: asText(sql`CAST(${column} AS UNSIGNED)`), compared: column, bind: asNumeral }
        : undefined,
    isComparable: base !== 'json' && !GEOMETRIES.test(base),
    // MariaDB converts a value to the column's character set, unless it is part of a row.
    comparesInRows: !isConverted,
    // Even a binary collation ignores trailing spaces.
    isExactly:
      charset === undefined && type.kind !== 'other'
        ? undefined
        : (text) => sql`CAST(CONVERT(${select} USING utf8mb4) AS BINARY) = ${text}`,
    mayRefuse(text) {
      if (charset !== undefined) return isConverted && /[^ -~]/.test(text);
      return type.kind !== 'integer' && !isSurelyValue(type, text);
    },
    respell: /^(time(\(\d\))?|inet[46])$/.test(typeName)
      ? (text) => asText(sql`CAST(${text} AS ${verbatim(typeName)})`)
      : undefined,
    settings: {},
  };
}

function typeOf(base: string, row: Row): ColumnType {
  if (INTEGERS.test(base)) return { kind: 'integer', digits: base.startsWith('bi') ? 18 : 9 };
  if (/binary$|blob$|^vector$/.test(base)) {
    return {
      kind: 'bytes',
      length: base.endsWith('binary') ? read.integer(row, 'bytes') : undefined,
    };
  }
  // MariaDB's JSON is this, with a check that a reader may not be allowed to see.
  const isJsonText =
    base === 'longtext' &&
    read.flag(row, 'is_mariadb') &&
    read.optionalText(row, 'collation_name') === 'utf8mb4_bin';
  if (isJsonText || base === 'json') return { kind: 'json', keepsText: isJsonText };
  if (/char$|text$/.test(base)) return { kind: 'text', isPadded: base === 'char' };
  switch (base) {
    case 'decimal':
      return { kind: 'decimal', scale: read.integer(row, 'scale') };
    case 'float':
    case 'double':
      return { kind: 'float', isSingle: base === 'float' };
    // Each connection is in UTC.
    case 'datetime':
    case 'timestamp':
      return { kind: 'timestamp', isZoned: false };
    case 'date':
    case 'uuid':
      return { kind: base };
    case 'enum':
    case 'set':
      return { kind: 'enum' };
    default:
      return { kind: 'other' };
  }
}

function fillingOf(row: Row): Filling {
  const extra = read.text(row, 'extra');
  if (/(VIRTUAL|STORED|PERSISTENT)( GENERATED)?\b|\bROW (START|END)/i.test(extra))
    return 'generated';
  if (/auto_increment|DEFAULT_GENERATED|on update/i.test(extra)) return 'computed';
  const text = read.optionalText(row, 'default_text');
  if (!read.flag(row, 'is_mariadb')) return text === undefined ? 'null' : 'constant';
  // MariaDB writes a default as SQL.
  if (text === undefined || text === 'NULL') return 'null';
  return NUMERAL.test(text) || /^[bx]?'/i.test(text) ? 'constant' : 'computed';
}

function asText(expression: Statement): Statement {
  return sql`CAST(${expression} AS CHAR)`;
}

function selectOf(column: Statement, base: string, type: ColumnType): Statement {
  if (GEOMETRIES.test(base)) {
    const srid = sql`IF(ST_SRID(${column}) = 0, '', CONCAT('SRID=', ST_SRID(${column}), ';'))`;
    return asText(sql`CONCAT(${srid}, ST_AsText(${column}))`);
  }
  if (base === 'bit') return asText(sql`CAST(${column} AS UNSIGNED)`);
  if (type.kind === 'bytes') return sql`CAST(${column} AS BINARY)`;
  if (type.kind === 'float') {
    // A FLOAT is otherwise written with six digits, and outside JSON MySQL cuts a double to 22 characters.
    return sql`NULLIF(${asText(sql`JSON_EXTRACT(JSON_ARRAY(${column} + 0e0), '$[0]')`)}, 'null')`;
  }
  return asText(column);
}

/** A column can hold bytes that are no character. They would arrive as `?` or U+FFFD, like real ones. */
function selectText(column: Statement, charset: string): Statement {
  if (charset === 'latin1') return column;
  const again = sql`CONVERT(CONVERT(${column} USING utf16) USING ${identifier(charset)})`;
  return sql`IF(CAST(${again} AS BINARY) = CAST(${column} AS BINARY),
    CONVERT(${column} USING utf8mb4), CONCAT(${NOT_TEXT}, HEX(${column})))`;
}

/** Anything else, such as `NaN`, goes as text, which the server refuses to store. */
function asNumeral(text: string): Hole {
  return NUMERAL.test(text) ? numeral(text) : text;
}

function binderOf(base: string, type: ColumnType): (text: string) => Hole {
  if (GEOMETRIES.test(base)) {
    return (text) => {
      const [prefix = '', srid = '0'] = /^SRID=(\d+);/.exec(text) ?? [];
      return sql`ST_GeomFromText(${text.slice(prefix.length)}, ${numeral(srid)})`;
    };
  }
  switch (type.kind) {
    case 'integer':
    case 'decimal':
      return asNumeral;
    // A FLOAT is compared as a double, and so equals only the double that it really is.
    case 'float':
      return (text) => {
        const number = type.isSingle ? Math.fround(Number(text)) : Number(text);
        return asNumeral(Number.isFinite(number) ? number.toExponential() : text);
      };
    case 'bytes':
      return (text) => Buffer.from(text.slice('\\x'.length), 'hex');
    default:
      return (text) =>
        text.startsWith(NOT_TEXT) ? Buffer.from(text.slice(NOT_TEXT.length), 'hex') : text;
  }
}
