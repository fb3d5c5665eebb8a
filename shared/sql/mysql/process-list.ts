import { integer, optionalInteger, optionalText, type Row } from '../row.js';

/** MySQL cannot read `information_schema.processlist` while any statement in it has a character of four bytes. */
export const PROCESS_LIST = 'SHOW PROCESSLIST';

export interface ListedThread {
  readonly id: number;
  readonly user: string;
  /** The client's address and port, as the server sees them. */
  readonly host: string;
  readonly database: string;
  readonly isIdle: boolean;
  readonly state: string;
  readonly secondsInState: number;
  /** Its first 100 characters. */
  readonly statement: string;
}

export function threadOf(row: Row): ListedThread {
  const text = (column: string): string => optionalText(row, column) ?? '';
  return {
    id: integer(row, 'Id'),
    user: text('User'),
    host: text('Host'),
    database: text('db'),
    isIdle: text('Command') === 'Sleep',
    state: text('State'),
    secondsInState: optionalInteger(row, 'Time') ?? 0,
    statement: text('Info'),
  };
}
