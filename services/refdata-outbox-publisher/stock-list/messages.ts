import { ControlfeedError } from '../../../shared/base/index.js';

const MAX_QUOTED_CHARACTERS = 60;

// Controls could drive a terminal or forge a log line, and the rest cannot be seen.
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;
const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** A user's text, made short and safe to print. */
export function quoted(text: string): string {
  const characters = Array.from(text.slice(0, 2 * MAX_QUOTED_CHARACTERS + 1));
  const shown = characters.slice(0, MAX_QUOTED_CHARACTERS).join('').replace(UNPRINTABLE, escape);
  return `"${shown}${characters.length > MAX_QUOTED_CHARACTERS ? '…' : ''}"`;
}

function escape(character: string): string {
  return SHORT_ESCAPES[character] ?? `\\u{${(character.codePointAt(0) ?? 0).toString(16)}}`;
}

export function refusal(message: string): ControlfeedError {
  return new ControlfeedError('STOCK_LIST_REFUSED', message);
}
