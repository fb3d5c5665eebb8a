import type { JournalRow } from '../../support/oracle.js';
import { STALENESS_BOUND_MS, type Lookup, type Read, type Write } from '../history.js';
import { groupBy } from './group-by.js';
import { countLeading, Timeline } from './timeline.js';
import type { Rule } from './violation.js';
import type { Placement } from './writes.js';

/** The versions that a replica may have been at, and the rule that it broke if it was at another. */
export interface Limit {
  rule: Rule;
  lowest?: number;
  highest?: number;
}

/** What one source held at each version, and which versions a replica may have been at, when. */
export class Truth {
  private readonly entriesOf: Map<string, JournalRow[]>;
  private readonly sent: Timeline;
  private readonly gateways = new Map<string, Record<'asked' | 'answered', Timeline>>();
  private readonly acknowledgements = new Map<string, Timeline>();
  private readonly placedOf: Map<string, [Write, number][]>;

  constructor(
    readonly journal: JournalRow[],
    { entered, unchanged }: Placement,
    private readonly lookups: Lookup[],
  ) {
    this.entriesOf = groupBy(journal, ({ key }) => key);
    this.placedOf = groupBy([...entered, ...unchanged], ([{ key }]) => key);
    this.sent = new Timeline([...entered].map(([w, version]) => ({ atMs: w.startMs, version })));
  }

  /** The put that is in force for a key at a version, if any is. */
  at(version: number, key: string) {
    const entries = this.entriesOf.get(key) ?? [];
    const entry = entries[countLeading(entries, (e) => e.version <= version) - 1];
    return entry?.op === 'put' ? entry : undefined;
  }

  /**
   * The promises that hold for a read, with the weakest first. They are about the keys that it rests on: a
   * replica may lack a change to another, so long as it refuses that one. `sync` is about all.
   */
  limitsOf({ kind, gateway, startMs, endMs }: Read, keys: readonly string[]): Limit[] {
    const { answered } = this.seenAt(gateway);
    const acknowledgedBy = (timeMs: number, at?: string) =>
      Math.max(...keys.map((key) => this.acknowledged(key, at).highestBefore(timeMs)));
    const limits: Limit[] = [
      { rule: 'from-the-future', highest: this.sent.lowestAfter(endMs) - 1 },
      { rule: 'stale', lowest: acknowledgedBy(startMs - STALENESS_BOUND_MS) },
    ];
    if (kind === 'sync') {
      limits.push({ rule: 'unsynced', lowest: this.acknowledged().highestBefore(startMs) });
    }
    if (kind === 'admit') {
      limits.push({ rule: 'against-control', lowest: acknowledgedBy(startMs, gateway) });
    }
    return [...limits, { rule: 'backwards', lowest: answered.highestBefore(startMs) }];
  }

  /** The lowest watermark that a read's gateway stated afterwards. */
  nextWatermark({ gateway, endMs }: Read) {
    return this.seenAt(gateway).asked.lowestAfter(endMs);
  }

  private seenAt(gateway: string) {
    if (!this.gateways.has(gateway)) {
      const found = this.lookups.filter((read) => read.gateway === gateway && read.found);
      const watermarks = (edge: 'startMs' | 'endMs') =>
        new Timeline(found.map((read) => ({ atMs: read[edge], version: read.found!.watermark })));
      this.gateways.set(gateway, {
        asked: watermarks('startMs'),
        answered: watermarks('endMs'),
      });
    }
    return this.gateways.get(gateway)!;
  }

  /** Of one key or all, and by one gateway or anyone. */
  private acknowledged(key?: string, gateway?: string) {
    const name = JSON.stringify([key, gateway]);
    if (!this.acknowledgements.has(name)) {
      const marks = (
        key === undefined ? [...this.placedOf.values()].flat() : (this.placedOf.get(key) ?? [])
      )
        .filter(([w]) => w.outcome === 'acknowledged' && (gateway ?? w.gateway) === w.gateway)
        .map(([{ endMs }, version]) => ({ atMs: endMs, version }));
      this.acknowledgements.set(name, new Timeline(marks));
    }
    return this.acknowledgements.get(name)!;
  }
}
