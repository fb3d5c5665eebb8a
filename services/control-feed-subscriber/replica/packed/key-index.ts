/** From the hashes of keys to where their rows are, in typed arrays. It holds no key, so its caller tells them apart. */

/** Each shard grows alone, so no pause is longer than a thousandth of the table takes. */
const SHARD_BITS = 10;
const FIRST_SLOTS = 16;
const MAX_LOAD = 0.75;
const [FNV_BASIS, FNV_PRIME] = [0x811c9dc5 | 0, 0x01000193];

/** Slots are pairs of a hash and an address, with linear probing. A hash of 0 marks a free one. */
interface Shard {
  slots: Uint32Array;
  size: number;
  /** Whether a copy of the index has these slots too, so that they must not be changed. */
  isShared: boolean;
  /** Whether its pairs are still in the order that they were added in. It is sorted when it is first searched. */
  isLoose: boolean;
}

/** FNV-1a, mixed so that its high bits are as good as its low ones. Never 0. */
export function hashOf(key: string): number {
  let hash = FNV_BASIS;
  for (let at = 0; at < key.length; at++) hash = Math.imul(hash ^ key.charCodeAt(at), FNV_PRIME);
  return mixed(hash);
}

/** The same, of a key in UTF-8. It makes no string of one that is ASCII. */
export function hashOfBytes(bytes: Buffer, start: number, end: number): number {
  let hash = FNV_BASIS;
  for (let at = start; at < end; at++) {
    const byte = bytes[at] ?? 0;
    if (byte > 0x7f) return hashOf(bytes.toString('utf8', start, end));
    hash = Math.imul(hash ^ byte, FNV_PRIME);
  }
  return mixed(hash);
}

function mixed(plain: number): number {
  let hash = Math.imul(plain ^ (plain >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return (hash ^ (hash >>> 16)) >>> 0 || 1;
}

export class KeyIndex {
  private readonly shards = new Array<Shard | undefined>(2 ** SHARD_BITS);

  constructor(private readonly isAt: (key: string, address: number) => boolean) {}

  get(key: string): number | undefined {
    const hash = hashOf(key);
    const shard = this.shards[hash >>> (32 - SHARD_BITS)];
    if (shard === undefined) return undefined;
    const slots = sorted(shard);
    const at = this.probe(slots, hash, key);
    return slots[at] === 0 ? undefined : slots[at + 1];
  }

  /** Gives the address that the key had. */
  set(key: string, address: number): number | undefined {
    const hash = hashOf(key);
    const shard = this.toChange(hash);
    makeRoom(shard);
    const slots = sorted(shard);
    const at = this.probe(slots, hash, key);
    const was = slots[at] === 0 ? undefined : slots[at + 1];
    if (was === undefined) shard.size += 1;
    slots[at] = hash;
    slots[at + 1] = address;
    return was;
  }

  /** For a key that it does not have. In a load this writes to a few places in turn, where `set` would miss the cache. */
  add(hash: number, address: number): void {
    const shard = this.toChange(hash);
    makeRoom(shard);
    const { slots } = shard;
    const at = shard.isLoose ? 2 * shard.size : freeSlot(slots, hash);
    slots[at] = hash;
    slots[at + 1] = address;
    shard.size += 1;
  }

  delete(key: string): number | undefined {
    const was = this.get(key);
    if (was === undefined) return undefined;
    const hash = hashOf(key);
    const shard = this.toChange(hash);
    shard.size -= 1;
    vacate(shard.slots, this.probe(shard.slots, hash, key));
    return was;
  }

  /** As they are at the call, whatever changes later. */
  addresses(): Iterable<number> {
    const copies = this.shards.flatMap((shard) => {
      if (shard === undefined) return [];
      shard.isShared = true;
      return [shard.slots];
    });
    return (function* () {
      for (const slots of copies)
        for (let at = 0; at < slots.length; at += 2) if (slots[at] !== 0) yield slots[at + 1] ?? 0;
    })();
  }

  /** The key's slot, or the free one where it would go. */
  private probe(slots: Uint32Array, hash: number, key: string): number {
    const mask = slots.length - 1;
    for (let at = (hash << 1) & mask; ; at = (at + 2) & mask) {
      const found = slots[at];
      if (found === 0 || (found === hash && this.isAt(key, slots[at + 1] ?? 0))) return at;
    }
  }

  private toChange(hash: number): Shard {
    const shard = (this.shards[hash >>> (32 - SHARD_BITS)] ??= {
      slots: new Uint32Array(2 * FIRST_SLOTS),
      size: 0,
      isShared: false,
      isLoose: true,
    });
    if (shard.isShared) [shard.slots, shard.isShared] = [shard.slots.slice(), false];
    return shard;
  }
}

/** For one more. */
function makeRoom(shard: Shard): void {
  const { size, slots, isLoose } = shard;
  if (2 * (size + 1) <= MAX_LOAD * slots.length) return;
  shard.slots = isLoose ? new Uint32Array(2 * slots.length) : spread(slots, 2 * slots.length);
  if (isLoose) shard.slots.set(slots);
}

function freeSlot(slots: Uint32Array, hash: number): number {
  const mask = slots.length - 1;
  let at = (hash << 1) & mask;
  while (slots[at] !== 0) at = (at + 2) & mask;
  return at;
}

function sorted(shard: Shard): Uint32Array {
  if (shard.isLoose)
    [shard.slots, shard.isLoose] = [spread(shard.slots, shard.slots.length), false];
  return shard.slots;
}

/** The same pairs, each where a probe will find it. */
function spread(old: Uint32Array, length: number): Uint32Array {
  const slots = new Uint32Array(length);
  for (let from = 0; from < old.length; from += 2) {
    const hash = old[from] ?? 0;
    if (hash === 0) continue;
    const at = freeSlot(slots, hash);
    slots[at] = hash;
    slots[at + 1] = old[from + 1] ?? 0;
  }
  return slots;
}

/** A probe ends at a free slot, so each later entry that the hole would hide is moved back into it. */
function vacate(slots: Uint32Array, first: number): void {
  const mask = slots.length - 1;
  let hole = first;
  for (let at = (hole + 2) & mask; slots[at] !== 0; at = (at + 2) & mask) {
    const home = ((slots[at] ?? 0) << 1) & mask;
    if (((at - home) & mask) < ((at - hole) & mask)) continue;
    slots.copyWithin(hole, at, at + 2);
    hole = at;
  }
  slots[hole] = 0;
}
