/** A `Map` copies all that it holds each time it doubles. Past this size, that pause would be felt. */
export const MAX_RANGE_KEYS = 2 ** 15;
const SAMPLE_EVERY = 128;
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

interface Range<V> {
  /** It takes the keys from this one up to the next range's. */
  readonly from: string;
  readonly held: Map<string, V>;
}

/**
 * A map kept as one small `Map` for each range of keys, so that growing never stops reads for long. A
 * snapshot comes in key order, and so fills one at a time, which stays in the processor's cache.
 */
export class RangeMap<V> {
  private readonly lowest: Range<V> = { from: '', held: new Map() };
  private readonly ranges = [this.lowest];
  /** No key that it holds is above this. */
  private highest = '';
  private risingLimit = risingLimitOf(0);

  get size(): number {
    return this.ranges.reduce((sum, { held }) => sum + held.size, 0);
  }

  get rangeCount(): number {
    return this.ranges.length;
  }

  get(key: string): V | undefined {
    return this.rangeOf(key).held.get(key);
  }

  set(key: string, value: V): void {
    let range = this.rangeOf(key);
    if (key > this.highest) {
      this.highest = key;
      if (range.held.size >= this.risingLimit) range = this.addLast(key);
    } else if (range.held.size >= MAX_RANGE_KEYS && !range.held.has(key)) {
      this.halve(range);
      range = this.rangeOf(key);
    }
    range.held.set(key, value);
  }

  delete(key: string): void {
    this.rangeOf(key).held.delete(key);
  }

  /** If the map grows meanwhile, a key may come twice. None that was there throughout is missed. */
  *entries(): IterableIterator<[string, V]> {
    for (const { held } of this.ranges) yield* held;
  }

  *keys(): IterableIterator<string> {
    for (const { held } of this.ranges) yield* held.keys();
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

  private addLast(from: string): Range<V> {
    const range = { from, held: new Map<string, V>() };
    this.risingLimit = risingLimitOf(this.ranges.length);
    this.ranges.push(range);
    return range;
  }

  private halve(range: Range<V>): void {
    const from = middleOf(range);
    const held = new Map<string, V>();
    for (const [key, value] of range.held) {
      if (key < from) continue;
      held.set(key, value);
      range.held.delete(key);
    }
    this.ranges.splice(this.ranges.indexOf(range) + 1, 0, { from, held });
  }
}

/**
 * How far rising keys fill the range at this place. Each is left with room, and no two with the same, or
 * one batch of scattered keys after a snapshot would have them all halved in one turn.
 */
function risingLimitOf(place: number): number {
  return MAX_RANGE_KEYS * (0.55 + 0.4 * ((place * GOLDEN_RATIO) % 1));
}

function middleOf({ held }: Range<unknown>): string {
  const sample = [...held.keys()].filter((_, at) => at % SAMPLE_EVERY === 0).sort();
  return sample[sample.length >> 1] ?? '';
}
