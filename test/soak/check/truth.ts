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
  private readonly acknowledged: Timeline;
  private readonly gateways = new Map<
    string,
    Record<'controls' | 'asked' | 'answered', Timeline>
  >();
  private readonly placed: [Write, number][];

  constructor(
    readonly journal: JournalRow[],
    { entered, unchanged }: Placement,
    private readonly lookups: Lookup[],
  ) {
    this.entriesOf = groupBy(journal, ({ key }) => key);
    this.placed = [...entered, ...unchanged];
    this.sent = new Timeline([...entered].map(([w, version]) => ({ atMs: w.startMs, version })));
    this.acknowledged = acknowledgements(this.placed);
  }

  /** The put that is in force for a key at a version, if any is. */
  at(version: number, key: string) {
    const entries = this.entriesOf.get(key) ?? [];
    const entry = entries[countLeading(entries, (e) => e.version <= version) - 1];
    return entry?.op === 'put' ? entry : undefined;
  }

  /** The promises that hold for a read, with the weakest first. */
  limitsOf({ kind, gateway, startMs, endMs }: Read): Limit[] {
    const { controls, answered } = this.seenAt(gateway);
    const limits: Limit[] = [
      { rule: 'from-the-future', highest: this.sent.lowestAfter(endMs) - 1 },
      { rule: 'stale', lowest: this.acknowledged.highestBefore(startMs - STALENESS_BOUND_MS) },
    ];
    if (kind === 'sync') {
      limits.push({ rule: 'unsynced', lowest: this.acknowledged.highestBefore(startMs) });
    }
    if (kind === 'admit') {
      limits.push({ rule: 'against-control', lowest: controls.highestBefore(startMs) });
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
        controls: acknowledgements(this.placed.filter(([write]) => write.gateway === gateway)),
        asked: watermarks('startMs'),
        answered: watermarks('endMs'),
      });
    }
    return this.gateways.get(gateway)!;
  }
}

function acknowledgements(placed: [Write, number][]) {
  return new Timeline(
    placed
      .filter(([{ outcome }]) => outcome === 'acknowledged')
      .map(([{ endMs }, version]) => ({ atMs: endMs, version })),
  );
}
