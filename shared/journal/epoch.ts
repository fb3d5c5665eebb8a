import { nextEntry, positionOf, type Entry, type Position } from '../feed/index.js';
import type { LockedJournal } from './journal.js';

export interface EpochCause {
  readonly actor: string;
  readonly reason: string;
  readonly lost?: Position;
}

/** Appends an `epoch` entry above the head's epoch, any lost one and `above`, with its evidence. */
export async function raiseEpoch(
  journal: LockedJournal,
  cause: EpochCause,
  above = 0,
): Promise<Entry> {
  const { head, now: time } = journal;
  const epoch = Math.max(head.epoch, cause.lost?.epoch ?? 0, above) + 1;
  const change = { op: 'epoch', key: '', record: undefined, time, actor: cause.actor } as const;
  const entry = nextEntry(head, change, epoch);
  await journal.append([entry]);
  await journal.recordEvidence({ kind: 'epoch', ...cause, from: head, to: positionOf(entry) });
  return entry;
}
