import { partOf, spellerOf, type Spell } from '../../feed/index.js';

/** A value that its field cannot hold exactly. */
export class Unfit {
  /** Says what kind of value it is and not which, so that keys with one cause have one reason. */
  constructor(readonly what: string) {}
}

/**
 * How one type of column appears in one type of field. A `text` is the server's own for a value, a
 * `value` is in a record, and a `part` is a value as its share of a key.
 */
export interface Form {
  /** Changes whenever the values that `read` gives would. */
  readonly name: string;
  readonly spelling: string;
  /** Gives the value, or an `Unfit`. */
  read(text: string): unknown;
  /** Gives nothing for a value that is not of the column's type. */
  write(value: unknown): string | undefined;
  /** Whether they are equal in value. Neither is null. */
  same(stored: unknown, other: unknown): boolean;
  /** Whether a value may stay as it was written, if it equals the stored one. */
  mayStay(value: unknown): boolean;
  /** Every row has a key, even one that `read` finds unfit. */
  partOf(text: string): string;
  textOf(part: string): string | undefined;
}

type Essentials = Pick<Form, 'name' | 'spelling' | 'read' | 'write'>;

/** By default, values are equal if they are spelled alike, and a part is written as a value is. */
export function defineForm(given: Essentials & Partial<Form>): Form {
  const spell: Spell = spellerOf(given.spelling);
  return {
    same(stored, other) {
      const spelled = spell(partOf(other));
      return spelled !== undefined && spelled === spell(partOf(stored));
    },
    mayStay: () => true,
    partOf: (text) => spell(text) ?? text,
    textOf: (part) => given.write(part),
    ...given,
  };
}

/** For a column of text that holds something else. As a key it is that text, however its field spells it. */
export function keyedAsText(form: Form): Form {
  return { ...form, spelling: 'text', partOf: (text) => text, textOf: (part) => part };
}

export function ifString(
  value: unknown,
  write: (text: string) => string | undefined,
): string | undefined {
  return typeof value === 'string' ? write(value) : undefined;
}
