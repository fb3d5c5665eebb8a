import { randomInt } from 'node:crypto';

const FIRST_SLOTS = 2 ** 12;
/** 16 MiB, for a million and a half keys. */
const MAX_SLOTS = 2 ** 21;
const MAX_LOAD = 0.75;

/**
 * The keys that a run has met, each as 64 bits of a hash, in bounded memory. The hash differs from run to
 * run, so even a key that is taken for another, about one in 10^13, is compared by the next.
 */
export class MetKeys {
  private readonly seeds = [randomInt(2 ** 32), randomInt(2 ** 32)] as const;
  /** Two words to a slot. The first is never 0 in one that is in use. */
  private words = new Int32Array(2 * FIRST_SLOTS);
  private size = 0;

  constructor(private readonly maxSlots: number = MAX_SLOTS) {}

  /** From here on, each key that is not among them is new every time. */
  get isFull(): boolean {
    return this.size >= MAX_LOAD * this.maxSlots;
  }

  /** Says whether the key is new. */
  meet(key: string): boolean {
    let [mark, place] = this.seeds;
    for (let at = 0; at < key.length; at++) {
      const unit = key.charCodeAt(at);
      mark = scramble(mark ^ unit, 0x9e3779b1);
      place = scramble(place ^ unit, 0x85ebca6b);
    }
    mark ||= 1;
    const at = this.find(mark, place);
    if (this.words[at] !== 0) return false;
    if (this.isFull) return true;
    this.words[at] = mark;
    this.words[at + 1] = place;
    this.size += 1;
    if (2 * this.size > MAX_LOAD * this.words.length && this.words.length < 2 * this.maxSlots)
      this.grow();
    return true;
  }

  /** Where the hash is, or else the free slot for it. */
  private find(mark: number, place: number): number {
    const { words } = this;
    const mask = words.length - 1;
    let at = (place << 1) & mask;
    while (words[at] !== 0 && (words[at] !== mark || words[at + 1] !== place)) at = (at + 2) & mask;
    return at;
  }

  private grow(): void {
    const old = this.words;
    this.words = new Int32Array(2 * old.length);
    for (let from = 0; from < old.length; from += 2) {
      const [mark = 0, place = 0] = [old[from], old[from + 1]];
      if (mark === 0) continue;
      const to = this.find(mark, place);
      this.words[to] = mark;
      this.words[to + 1] = place;
    }
  }
}

function scramble(word: number, odd: number): number {
  const once = Math.imul(word, odd);
  const twice = Math.imul(once ^ (once >>> 15), odd);
  return twice ^ (twice >>> 13);
}
