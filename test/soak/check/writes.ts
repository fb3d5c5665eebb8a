import { isDeepStrictEqual } from 'node:util';
import type { JournalRow } from '../../support/oracle.js';
import type { Source, Stored, Write } from '../history.js';
import { groupBy } from './group-by.js';
import type { Violation } from './violation.js';

/** Where one source's writes are in its journal. */
export interface Placement {
  /** The version of each write that made an entry. */
  entered: Map<Write, number>;
  /** For a control that changed nothing, the oldest entry that it can have found in force. */
  unchanged: Map<Write, number>;
  violations: Violation[];
}

/** One of a key's entries, and the write that made it once that is known. */
interface Slot {
  entry: JournalRow;
  write?: Write;
}

/** A write commits within its span, unless its client stopped waiting. */
const latestCommitMs = (write: Write) => (write.outcome === 'unknown' ? Infinity : write.endMs);

const isNameless = (write: Write) => write.via === 'rest' && write.record === undefined;

/** Matches entries to writes, one for one, in an order that real time allows for each key. */
export function placeWrites(source: Source, writes: Write[], stored: Stored): Placement {
  const placement: Placement = { entered: new Map(), unchanged: new Map(), violations: [] };
  const writesOf = groupBy(writes, ({ key }) => key);
  const entriesOf = groupBy(stored.journal.slice(stored.seeded), ({ key }) => key);
  for (const key of new Set([...writesOf.keys(), ...entriesOf.keys()])) {
    const slots = (entriesOf.get(key) ?? []).map((entry) => ({ entry }));
    for (const violation of placeKey(source, writesOf.get(key) ?? [], slots, placement)) {
      placement.violations.push(violation);
    }
  }
  return placement;
}

function* placeKey(
  source: Source,
  writes: Write[],
  slots: Slot[],
  { entered, unchanged }: Placement,
): Generator<Violation> {
  matchByName(writes, slots);
  matchByTime(writes, slots);

  const { sentBy, doneBy } = limitsOf(slots);
  for (const [at, { entry, write }] of slots.entries()) {
    const evidence = { source, entry, write };
    if (write === undefined) yield { rule: 'unexplained', evidence };
    else if (entered.has(write)) yield { rule: 'duplicated', evidence };
    else {
      entered.set(write, entry.version);
      if (write.outcome === 'rolled-back') yield { rule: 'rolled-back', evidence };
      else if (latestCommitMs(write) < sentBy[at]!) yield { rule: 'reordered', evidence };
    }
  }

  for (const write of writes) {
    if (write.outcome !== 'acknowledged' || entered.has(write)) continue;
    // Writing what is there already adds no entry. Only controls can, since every put is unique.
    const found = slots.find(
      ({ entry }, at) =>
        source === 'risk' &&
        sentBy[at]! <= write.endMs &&
        write.startMs <= doneBy[at + 1]! &&
        isDeepStrictEqual(entry.record, write.record),
    );
    if (found === undefined) yield { rule: 'lost', evidence: write };
    else unchanged.set(write, found.entry.version);
  }
}

function matchByName(writes: Write[], slots: Slot[]) {
  const named = new Map(writes.map((write) => [write.id, write]));
  for (const slot of slots) {
    const { op, record, actor } = slot.entry;
    const write = named.get(record?.displayName ?? record?.companyName ?? actor);
    if (write === undefined || op !== (write.record ? 'put' : 'delete')) continue;
    if (isDeepStrictEqual(record, write.record)) slot.write = write;
  }
}

/**
 * A REST delete leaves no name. Each nameless entry takes the most urgent delete that fits between
 * its named neighbours, which is earliest deadline first: it finds a matching if there is one.
 */
function matchByTime(writes: Write[], slots: Slot[]) {
  const deletes = writes.filter(isNameless);
  const waiting = [
    ...deletes
      .filter(({ outcome }) => outcome === 'acknowledged')
      .sort((a, b) => a.endMs - b.endMs),
    ...deletes.filter(({ outcome }) => outcome === 'unknown'),
  ];
  const { sentBy, doneBy } = limitsOf(slots);
  for (const [at, slot] of slots.entries()) {
    if (slot.write !== undefined || slot.entry.op !== 'delete') continue;
    const fitting = waiting.findIndex(
      (write) => sentBy[at]! <= latestCommitMs(write) && write.startMs <= doneBy[at]!,
    );
    if (fitting >= 0) [slot.write] = waiting.splice(fitting, 1);
  }
}

/**
 * Entry `i` committed after `sentBy[i]`, when it and all before it had been sent, and before
 * `doneBy[i]`, when it or one after it had been answered.
 */
function limitsOf(slots: Slot[]) {
  const sentBy: number[] = [];
  for (const { write } of slots) {
    sentBy.push(Math.max(sentBy.at(-1) ?? -Infinity, write?.startMs ?? -Infinity));
  }
  const doneBy = [Infinity];
  for (const { write } of slots.toReversed()) {
    doneBy.push(Math.min(doneBy.at(-1)!, write ? latestCommitMs(write) : Infinity));
  }
  return { sentBy, doneBy: doneBy.reverse() };
}
