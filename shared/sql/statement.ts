export type SqlValue = string | number | boolean | Date | null;

type Part = string | { readonly identifier: string } | { readonly value: SqlValue };

export interface Syntax {
  identifier(name: string): string;
  /** Counts from 1. */
  placeholder(position: number): string;
}

/** SQL whose values stay apart from its text until the driver sends them. */
export class Statement {
  constructor(private readonly parts: readonly (Part | Statement)[]) {}

  render(syntax: Syntax): { text: string; values: SqlValue[] } {
    const values: SqlValue[] = [];
    const write = (part: Part | Statement): string => {
      if (typeof part === 'string') return part;
      if (part instanceof Statement) return part.parts.map(write).join('');
      if ('identifier' in part) return syntax.identifier(part.identifier);
      return syntax.placeholder(values.push(part.value));
    };
    return { text: write(this), values };
  }
}

type Hole = SqlValue | Statement;

function fill(hole: Hole): Part | Statement {
  return hole instanceof Statement ? hole : { value: hole };
}

export function sql(texts: TemplateStringsArray, ...holes: Hole[]): Statement {
  return new Statement(
    texts.flatMap((text, at) => (at < holes.length ? [text, fill(holes[at] ?? null)] : [text])),
  );
}

export function identifier(name: string): Statement {
  return new Statement([{ identifier: name }]);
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
export function tuples(rows: readonly (readonly SqlValue[])[]): Statement {
  return list(rows.map((row) => new Statement(['(', list(row), ')'])));
}
