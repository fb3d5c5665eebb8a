const CONTEXT_CHARACTERS = 40;
const MAX_MARKED_CHARACTERS = 200;
const MAX_WORD_CHARACTERS = 20;

const WORD_AT_START = /^[^\s"[\]{},:]+/;
const WORD_AT_END = /[^\s"[\]{},:]+$/;

export type Marked = readonly [same: string, differing: string, sameAgain: string];

/** A text in three parts, of which the middle one holds all that differs from the other text, in whole words. */
export function marked(text: string, other: string): Marked {
  const shared = Math.min(text.length, other.length);
  let [start, end] = [0, 0];
  while (start < shared && text[start] === other[start]) start++;
  while (start + end < shared && text.at(-1 - end) === other.at(-1 - end)) end++;
  const stop = text.length - end;
  const middles = [text.slice(start, stop), other.slice(start, other.length - end)];
  const [before, after] = [
    text.slice(Math.max(0, start - MAX_WORD_CHARACTERS), start),
    text.slice(stop, stop + MAX_WORD_CHARACTERS),
  ];
  const from =
    start -
    (middles.some((middle) => WORD_AT_START.test(middle)) ? lengthOf(WORD_AT_END, before) : 0);
  const to =
    stop +
    (middles.some((middle) => WORD_AT_END.test(middle.slice(-1)))
      ? lengthOf(WORD_AT_START, after)
      : 0);
  return [text.slice(0, from), text.slice(from, to), text.slice(to)];
}

function lengthOf(pattern: RegExp, text: string): number {
  return pattern.exec(text)?.[0].length ?? 0;
}

/** For a list. The difference shows, however deep in a long value it lies. */
export function shortened([same, differing, sameAgain]: Marked): Marked {
  const start = same.length > CONTEXT_CHARACTERS ? `…${same.slice(-CONTEXT_CHARACTERS)}` : same;
  return [start, cut(differing, MAX_MARKED_CHARACTERS), cut(sameAgain, CONTEXT_CHARACTERS)];
}

export function cut(text: string, characters: number): string {
  return text.length > characters ? `${text.slice(0, characters)}…` : text;
}
