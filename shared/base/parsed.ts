import type { z } from 'zod';

/** What reading outside input gives. Bad input is an expected outcome, so it is not thrown. */
export type Parsed<T> = { readonly ok: true; readonly value: T } | Refusal;

export interface Refusal {
  readonly ok: false;
  readonly reason: string;
}

export function accept<T>(value: T): Parsed<T> {
  return { ok: true, value };
}

export function refuse(reason: string): Refusal {
  return { ok: false, reason };
}

const MAX_ISSUES_SHOWN = 5;
const MAX_QUOTED_CHARACTERS = 60;

export function describeIssues(error: z.core.$ZodError): string {
  return error.issues
    .slice(0, MAX_ISSUES_SHOWN)
    .map(({ path, message }) => (path.length === 0 ? message : `${path.join('.')}: ${message}`))
    .join('; ');
}

/** Someone else's text, made fit to stand in a message: short, quoted and escaped. */
export function quote(text: string): string {
  const long = text.length > MAX_QUOTED_CHARACTERS;
  return JSON.stringify(long ? `${text.slice(0, MAX_QUOTED_CHARACTERS)}…` : text);
}
