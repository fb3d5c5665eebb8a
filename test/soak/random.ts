import { createHash } from 'node:crypto';

/** One named sequence of a seed. Each user has its own, so timing cannot change what another draws. */
export class Random {
  private draws = 0;

  constructor(
    private readonly seed: number,
    private readonly name: string,
  ) {}

  between(low: number, high: number) {
    const digest = createHash('sha256')
      .update(`${this.seed} ${this.name} ${this.draws++}`)
      .digest();
    return low + (digest.readUInt32BE() / 2 ** 32) * (high - low);
  }

  chance(probability: number) {
    return this.between(0, 1) < probability;
  }

  pick<T>(items: readonly T[]) {
    return items[Math.floor(this.between(0, items.length))]!;
  }

  shuffle<T>(items: readonly T[]) {
    return items
      .map((item) => ({ item, rank: this.between(0, 1) }))
      .sort((a, b) => a.rank - b.rank)
      .map(({ item }) => item);
  }
}
