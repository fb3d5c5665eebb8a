/** A `Map` copies all that it holds each time it doubles. Past this size, that pause would be felt. */
export const MAX_RANGE_KEYS = 2 ** 15;
const SAMPLE_EVERY = 128;

interface Range<V> {
  /** It takes the keys from this one up to the next range's. */
  readonly from: string;
  readonly held: Map<string, V>;
  /** No key that it holds is above this. */
  highest: string;
}

/**
 * A map kept as one small `Map` for each range of keys, so that growing never stops reads for long. A
 * snapshot comes in key order, and so fills one at a time, which stays in the processor's cache.
 */
export class RangeMap<V> {
  private readonly lowest: Range<V> = { from: '', held: new Map(), highest: '' };
  private readonly ranges = [this.lowest];

  get size(): number {
    return this.ranges.reduce((sum, { held }) => sum + held.size, 0);
  }

  get(key: string): V | undefined {
    return this.rangeOf(key).held.get(key);
  }

  set(key: string, value: V): void {
    let range = this.rangeOf(key);
    if (range.held.size >= MAX_RANGE_KEYS && !range.held.has(key)) {
      this.split(range, key > range.highest ? key : middleOf(range));
      range = this.rangeOf(key);
    }
    range.held.set(key, value);
    if (key > range.highest) range.highest = key;
  }

  delete(key: string): void {
    this.rangeOf(key).held.delete(key);
  }

  /** If the map grows meanwhile, a key may come twice. None that was there throughout is missed. */
  *entries(): IterableIterator<[string, V]> {
    for (const { held } of this.ranges) yield* held;
  }

  *values(): IterableIterator<V> {
    for (const { held } of this.ranges) yield* held.values();
  }

  private rangeOf(key: string): Range<V> {
    let found = this.lowest;
    for (let low = 1, high = this.ranges.length; low < high;) {
      const middle = (low + high) >> 1;
      const range = this.ranges[middle];
      if (range === undefined || key < range.from) {
        high = middle;
      } else {
        found = range;
        low = middle + 1;
      }
    }
    return found;
  }

  private split(range: Range<V>, from: string): void {
    const held = new Map<string, V>();
    for (const [key, value] of from > range.highest ? [] : range.held) {
      if (key < from) continue;
      held.set(key, value);
      range.held.delete(key);
    }
    this.ranges.splice(this.ranges.indexOf(range) + 1, 0, { from, held, highest: range.highest });
    if (from < range.highest) range.highest = from;
  }
}

function middleOf({ held }: Range<unknown>): string {
  const sample = [...held.keys()].filter((_, at) => at % SAMPLE_EVERY === 0).sort();
  return sample[sample.length >> 1] ?? '';
}
