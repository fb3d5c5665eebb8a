/** Judges a history by the contract alone. Nothing in this folder imports the product. */
import { bySource, isServed, SOURCES, type History, type Lookup } from '../history.js';
import { gapsIn } from './coverage.js';
import { judgeRead } from './reads.js';
import { checkStored } from './stored.js';
import { Truth } from './truth.js';
import type { Violation } from './violation.js';
import { placeWrites } from './writes.js';

const RECOVERY_LIMIT_MS = 10_000;

export function* checkHistory(history: History): Generator<Violation> {
  const { writes, reads, rounds, loads = [], incidents, stored } = history;
  for (const evidence of incidents) yield { rule: 'incident', evidence };

  const loaders = new Set(loads.map(({ actor }) => actor));
  const placements = bySource((source) => {
    const own = writes.filter((write) => write.source === source);
    const journal = stored[source].journal.filter(({ actor }) => !loaders.has(actor));
    return placeWrites(source, own, { ...stored[source], journal });
  });
  for (const load of loads) {
    const keys = stored[load.source].journal.flatMap((e) =>
      e.actor === load.actor ? [e.key] : [],
    );
    if (new Set(keys).size < load.rows) yield { rule: 'lost', evidence: load };
    if (keys.length > load.rows) yield { rule: 'duplicated', evidence: load };
  }
  for (const source of SOURCES) {
    yield* checkStored(source, stored[source]);
    yield* placements[source].violations;
  }

  const truths = bySource((source) => {
    const own = reads.filter((r): r is Lookup => r.kind !== 'admit' && r.source === source);
    return new Truth(stored[source].journal, placements[source], own);
  });
  for (const read of reads.filter(isServed)) {
    const rule = judgeRead(read, truths);
    if (rule !== undefined) yield { rule, evidence: read };
  }

  for (const round of rounds) {
    if (round.recoveryMs >= RECOVERY_LIMIT_MS) yield { rule: 'slow-recovery', evidence: round };
  }
  for (const evidence of gapsIn(history)) yield { rule: 'vacuous', evidence };
}
