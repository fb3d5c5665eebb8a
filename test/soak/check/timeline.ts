export interface Mark {
  atMs: number;
  version: number;
}

/** Versions that were seen at known times. */
export class Timeline {
  private readonly times: number[];
  private readonly highestOfFirst = [0];
  private readonly lowestOfLast = [Infinity];

  constructor(marks: Mark[]) {
    const sorted = marks.toSorted((a, b) => a.atMs - b.atMs);
    this.times = sorted.map(({ atMs }) => atMs);
    for (const { version } of sorted) {
      this.highestOfFirst.push(Math.max(this.highestOfFirst.at(-1)!, version));
    }
    for (const { version } of sorted.reverse()) {
      this.lowestOfLast.push(Math.min(this.lowestOfLast.at(-1)!, version));
    }
  }

  /** 0 if there is none. */
  highestBefore(timeMs: number) {
    return this.highestOfFirst[countLeading(this.times, (atMs) => atMs < timeMs)]!;
  }

  /** Infinity if there is none. */
  lowestAfter(timeMs: number) {
    const later = this.times.length - countLeading(this.times, (atMs) => atMs <= timeMs);
    return this.lowestOfLast[later]!;
  }
}

/** By binary search, so the items that pass must all come first. */
export function countLeading<T>(items: readonly T[], passes: (item: T) => boolean) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(items[middle]!)) low = middle + 1;
    else high = middle;
  }
  return low;
}
