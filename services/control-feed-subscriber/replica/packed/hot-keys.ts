/** Each generation ends at so many keys, or so much JSON. */
const MAX_KEYS = 2 ** 14;
const MAX_CHARACTERS = 4 * 1024 * 1024;

/** What was read lately. A key that is read once in each generation stays. */
export class HotKeys<V> {
  private young = new Map<string, V>();
  private old = new Map<string, V>();
  private characters = 0;
  /** Of the older generation's values, whose own sizes are not kept. */
  private meanCharacters = 0;

  constructor(private readonly maxKeys = MAX_KEYS) {}

  get(key: string): V | undefined {
    const hot = this.young.get(key);
    if (hot !== undefined) return hot;
    const cooling = this.old.get(key);
    if (cooling !== undefined) this.add(key, cooling, this.meanCharacters);
    return cooling;
  }

  add(key: string, value: V, characters: number): void {
    if (this.young.size >= this.maxKeys || this.characters >= MAX_CHARACTERS) {
      this.meanCharacters = this.characters / Math.max(1, this.young.size);
      [this.old, this.young, this.characters] = [this.young, new Map<string, V>(), 0];
    }
    this.young.set(key, value);
    this.characters += characters;
  }

  delete(key: string): void {
    if (this.young.size + this.old.size === 0) return;
    this.young.delete(key);
    this.old.delete(key);
  }
}
