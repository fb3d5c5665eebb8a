/** The name that is spelled most like this one, whatever their case. Of two that are as near, the first. */
export function nearestName(name: string, among: readonly string[]): string | undefined {
  const unlikeness = (other: string): number =>
    editsBetween(name.toLowerCase(), other.toLowerCase()) / Math.max(name.length, other.length);
  return among.toSorted((a, b) => unlikeness(a) - unlikeness(b))[0];
}

/** Levenshtein's distance. `row[n]` is that from what has been read of `from` to the first n of `to`. */
function editsBetween(from: string, to: string): number {
  let row = Array.from({ length: to.length + 1 }, (_, length) => length);
  for (const letter of from) {
    const above = row;
    let left = Infinity;
    row = above.map((edits, at) => {
      const replaced = (above[at - 1] ?? Infinity) + Number(letter !== to[at - 1]);
      return (left = Math.min(edits + 1, left + 1, replaced));
    });
  }
  return row[to.length] ?? 0;
}

/** Every text that is one slip from this: two characters swapped, or one changed, missing or extra. */
export function slipsFrom(text: string, alphabet: readonly string[]): string[] {
  const characters = Array.from(text);
  const edit = (at: number, removed: number, ...added: string[]): string =>
    characters.toSpliced(at, removed, ...added).join('');
  const slips = [
    ...characters.slice(1).map((next, at) => edit(at, 2, next, characters[at] ?? '')),
    ...characters.flatMap((_, at) => alphabet.map((other) => edit(at, 1, other))),
    ...characters.map((_, at) => edit(at, 1)),
    ...[...characters, ''].flatMap((_, at) => alphabet.map((other) => edit(at, 0, other))),
  ];
  return [...new Set(slips)].filter((slip) => slip !== text);
}
