import { ControlfeedError } from '../base/index.js';

/** A row as a driver returns it. The functions here read its columns the same on every database. */
export type Row = Readonly<Record<string, unknown>>;

/** A row as the server wrote it, in the order of its columns. Bytes are `\x` and their hex. */
export type Texts = readonly (string | null)[];

function unexpected(column: string, what: string): ControlfeedError {
  return new ControlfeedError('DATABASE_ERROR', `the column ${column} does not hold ${what}`);
}

export function optionalText(row: Row, column: string): string | undefined {
  const value = row[column];
  if (value === null) return undefined;
  if (typeof value === 'string') return value;
  if (Buffer.isBuffer(value)) return value.toString();
  throw unexpected(column, 'text');
}

export function text(row: Row, column: string): string {
  const value = optionalText(row, column);
  if (value === undefined) throw unexpected(column, 'text');
  return value;
}

export function optionalInteger(row: Row, column: string): number | undefined {
  return row[column] === null ? undefined : integer(row, column);
}

export function integer(row: Row, column: string): number {
  const value = row[column];
  const number = typeof value === 'string' ? Number(value) : value;
  if (typeof number === 'number' && Number.isSafeInteger(number)) return number;
  throw unexpected(column, 'a safe integer');
}

export function flag(row: Row, column: string): boolean {
  const value = row[column];
  return typeof value === 'boolean' ? value : integer(row, column) !== 0;
}

export function instant(row: Row, column: string): Date {
  const value = row[column];
  if (value instanceof Date) return value;
  throw unexpected(column, 'a time');
}
