import { z } from 'zod';

export const MAX_TICKER_CHARACTERS = 32;
export const MAX_NAME_CHARACTERS = 512;

/** Databases count code points where JavaScript counts UTF-16 units. */
function fits(text: string, characters: number): boolean {
  if (text.length <= characters) return true;
  return text.length <= 2 * characters && Array.from(text).length <= characters;
}

// One leading mark allows indices and futures (^GSPC, .SPX, $SPX, /ES), and keeps out what a
// spreadsheet leaves behind (#N/A, =A1). A space may set off a class or a market (BRK B, VOD LN).
const TICKER = /^[$./^]?[\p{L}\p{N}]( ?[\p{L}\p{N}!#$%&*+./:=@^_~-])*$/u;

export function normaliseTicker(text: string): string {
  return text
    .trim()
    .replace(/\p{Zs}+/gu, ' ')
    .toUpperCase();
}

/** A ticker as a record holds it. */
export const ticker = z
  .string()
  .min(1, { error: 'must not be empty', abort: true })
  .refine((text) => fits(text, MAX_TICKER_CHARACTERS), {
    error: `must have at most ${MAX_TICKER_CHARACTERS} characters`,
    abort: true,
  })
  .refine((text) => TICKER.test(text), {
    error: 'must be letters and digits, and may have marks or single spaces as in BRK.B or VOD LN',
    abort: true,
  })
  .refine((text) => text === text.toUpperCase(), 'must be in upper case');

/** A ticker as a person types it. */
export const tickerInput = z.string().overwrite(normaliseTicker).pipe(ticker);

export const name = z
  .string()
  .refine(
    (text) => fits(text, MAX_NAME_CHARACTERS),
    `must have at most ${MAX_NAME_CHARACTERS} characters`,
  )
  .refine((text) => !text.includes('\0'), 'must not contain NUL')
  .refine((text) => text.isWellFormed(), 'must be Unicode text, with no lone surrogate');

export const accountId = z.int().positive();
