import {
  canonicalJson,
  decodeUtf8,
  parseExactJson,
  survivesParsing,
  type Column,
  type JsonObject,
} from '../feed/index.js';
import type { Row, SqlValue } from '../sql/index.js';

/** What a column holds for a record. An absent field is NULL. */
export function columnValue({ field, type }: Column, record: JsonObject): SqlValue {
  const value = record[field] ?? null;
  if (value === null) return null;
  const isScalar =
    typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
  if (isScalar && type !== 'json') return value;
  const json = canonicalJson(value);
  return json.ok ? json.value : null;
}

export function sameColumns(columns: readonly Column[], a: JsonObject, b: JsonObject): boolean {
  return columns.every((column) => columnValue(column, a) === columnValue(column, b));
}

/** The record that a row stands for. A value that does not fit its field is left for the schema to refuse. */
export function recordIn(columns: readonly Column[], row: Row): JsonObject {
  const record: Record<string, unknown> = {};
  for (const column of columns) {
    const value = fieldValue(column, row[column.name]) ?? column.whenNull ?? null;
    if (value !== null || column.nullable) record[column.field] = value;
  }
  return record;
}

function fieldValue({ type }: Column, stored: unknown): unknown {
  if (stored instanceof Date) return stored.toJSON();
  const value = Buffer.isBuffer(stored) ? stored.toString() : stored;
  if (type === 'boolean' && typeof value === 'number') return value !== 0;
  if (typeof value !== 'string' || type === 'string') return value;
  if (type === 'json') {
    const json = parseExactJson(value);
    return json.ok ? json.value.value : value;
  }
  // Drivers give BIGINT and DECIMAL as text, so that they are not rounded.
  return /^-?\d/.test(value) && survivesParsing(value) ? Number(value) : value;
}

/** Every column of a row, in a form that JSON can carry without loss. */
export function rowAsJson(row: Row): JsonObject {
  const plain = (value: unknown): unknown => {
    if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
    if (typeof value === 'number') return Number.isFinite(value) ? value : String(value);
    if (value instanceof Date) return value.toJSON();
    if (!Buffer.isBuffer(value)) return JSON.stringify(value);
    const text = decodeUtf8(value);
    return text.ok ? text.value : { base64: value.toString('base64') };
  };
  return Object.fromEntries(Object.entries(row).map(([name, value]) => [name, plain(value)]));
}
