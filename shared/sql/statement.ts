import { invariant } from '../base/index.js';

export type SqlValue = string | number | boolean | Date | Buffer | null;

/** What a driver is given for one placeholder. Only a dialect makes the lists, each in its own way. */
export type Parameter = SqlValue | readonly Parameter[];

type Part = string | { readonly identifier: string } | { readonly value: Parameter };

export interface Syntax {
  identifier(name: string): string;
  /** Counts from 1. */
  placeholder(position: number): string;
}

/** SQL whose values stay apart from its text until the driver sends them. */
export class Statement {
  constructor(private readonly parts: readonly (Part | Statement)[]) {}

  render(syntax: Syntax): { text: string; values: Parameter[] } {
    const values: Parameter[] = [];
    return { text: this.write(syntax, values), values };
  }

  private write(syntax: Syntax, values: Parameter[]): string {
    let text = '';
    for (const part of this.parts) {
      if (typeof part === 'string') text += part;
      else if (part instanceof Statement) text += part.write(syntax, values);
      else if ('identifier' in part) text += syntax.identifier(part.identifier);
      else text += syntax.placeholder(values.push(part.value));
    }
    return text;
  }
}

export type Hole = SqlValue | Statement;

function fill(hole: Hole): Part | Statement {
  return hole instanceof Statement ? hole : { value: hole };
}

export function sql(texts: TemplateStringsArray, ...holes: Hole[]): Statement {
  const parts: (Part | Statement)[] = [];
  for (const [at, text] of texts.entries()) {
    parts.push(text);
    if (at < holes.length) parts.push(fill(holes[at] ?? null));
  }
  return new Statement(parts);
}

/** Many values in one placeholder. */
export function many(values: readonly Parameter[]): Statement {
  return new Statement([{ value: values }]);
}

export function identifier(name: string): Statement {
  return new Statement([{ identifier: name }]);
}

/** A table's name, which may be `schema.table`. */
export function tableName(name: string): Statement {
  return list(name.split('.').map(identifier), '.');
}

/** A number with all its digits. MySQL would compare a quoted one as a double. */
export function numeral(text: string): Statement {
  invariant(/^-?\d+(\.\d+)?(e[+-]?\d+)?$/.test(text), 'a numeral is only digits');
  return new Statement([text]);
}

/** Text from this program's own source. Never pass it anything that came from outside. */
export function verbatim(text: string): Statement {
  return new Statement([text]);
}

export function list(holes: readonly Hole[], separator = ', '): Statement {
  const parts: (Part | Statement)[] = [];
  for (const hole of holes) {
    if (parts.length > 0) parts.push(separator);
    parts.push(fill(hole));
  }
  return new Statement(parts);
}

/** `(a, b), (c, d)`, as after VALUES or IN. */
export function tuples(rows: readonly (readonly Hole[])[]): Statement {
  return list(rows.map((row) => new Statement(['(', list(row), ')'])));
}
