/** Quicker ways than the driver's for the values that come by the thousand. It still does the odd ones. */
import pg from 'pg';
import { timeAsJson } from '../../base/index.js';
import type { Parameter } from '../statement.js';

/** JSON and an array literal agree on the escapes of a quote and a backslash, and on no other. */
const OTHER_ESCAPE = /\\[^"\\]/;
const YEAR_10000_MS = Date.UTC(10_000, 0);
const USUAL_TIME = /^[1-9]\d{3}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?[+-]\d\d$/;

export function arrayLiteral(values: readonly Parameter[]): Parameter {
  if (values.every(isUsualTime)) return `{${values.map(timeAsJson).join(',')}}`;
  if (values.some((value) => value instanceof Date)) return values;
  const json = JSON.stringify(values);
  return OTHER_ESCAPE.test(json) ? values : `{${json.slice(1, -1)}}`;
}

function isUsualTime(value: Parameter): value is Date {
  return value instanceof Date && value.getTime() >= 0 && value.getTime() < YEAR_10000_MS;
}

export function parseTime(text: string): unknown {
  if (USUAL_TIME.test(text)) return new Date(text);
  // eslint-disable-next-line @typescript-eslint/no-unsafe-call -- the driver types its parsers as `any`
  return pg.types.getTypeParser(pg.types.builtins.TIMESTAMPTZ)(text);
}
