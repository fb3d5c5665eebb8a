import { ControlfeedError } from '../../../shared/base/index.js';

const MAX_QUOTED_CHARACTERS = 60;
const CONTEXT_CHARACTERS = 20;

// Controls could drive a terminal or forge a log line, and the rest cannot be seen.
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;
const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** A user's text, made short and safe to print. */
export function quoted(text: string): string {
  const characters = Array.from(text.slice(0, 2 * MAX_QUOTED_CHARACTERS + 1));
  const shown = characters.slice(0, MAX_QUOTED_CHARACTERS).join('').replace(UNPRINTABLE, escape);
  return `"${shown}${characters.length > MAX_QUOTED_CHARACTERS ? '…' : ''}"`;
}

/** Like `quoted`, but the first character that differs from `other` is always shown. */
export function quotedAgainst(text: string, other: string): string {
  const [characters, others] = [Array.from(text), Array.from(other)];
  let at = 0;
  while (at < characters.length && characters[at] === others[at]) at++;
  const start = at < MAX_QUOTED_CHARACTERS - CONTEXT_CHARACTERS ? 0 : at - CONTEXT_CHARACTERS;
  const shown = quoted((start > 0 ? '…' : '') + characters.slice(start).join(''));
  // Beyond ASCII a character may be invisible, or the double of another, as Cyrillic has for A.
  const code = characters[at]?.codePointAt(0) ?? 0;
  if (code <= 0x7f) return shown;
  return `${shown} (character ${at + 1} is U+${code.toString(16).toUpperCase().padStart(4, '0')})`;
}

function escape(character: string): string {
  return SHORT_ESCAPES[character] ?? `\\u{${(character.codePointAt(0) ?? 0).toString(16)}}`;
}

export function refusal(message: string): ControlfeedError {
  return new ControlfeedError('STOCK_LIST_REFUSED', message);
}
