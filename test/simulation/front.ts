import type { Front, Routes } from './model/feed-reader.js';
import type { World } from './world.js';

export type Tampering = 'cut short' | 'flipped' | 'stale';

/** Spreads calls over the publishers, dead ones included, and spoils snapshots when it is told to. */
export class LoadBalancer implements Front {
  tampering: Tampering | undefined;
  private readonly cache: Uint8Array[] = [];

  constructor(private readonly world: World) {}

  pick(): Routes {
    return this.world.random.pick(this.world.publishers);
  }

  passOn(snapshot: Uint8Array): Uint8Array {
    const { random, timeline } = this.world;
    this.cache.push(snapshot);
    if (this.tampering === undefined) return snapshot;

    timeline.note(`snapshot ${this.tampering}`);
    const at = random.between(0, snapshot.length - 1);
    switch (this.tampering) {
      case 'cut short':
        return snapshot.subarray(0, at);
      case 'flipped':
        return Uint8Array.from(snapshot).with(at, snapshot[at]! ^ (1 << random.between(0, 7)));
      case 'stale':
        return random.pick(this.cache);
    }
  }
}
