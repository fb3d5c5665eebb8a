import type { Delta, Position, ProbeAnswer, Quarantine } from '../../../shared/feed/index.js';
import type { Batches } from './batches.js';
import type { Confirmation, SentProbe } from './confirmation.js';
import type { Track, Via } from './track.js';

export interface Limits {
  readonly probeIntervalMs: number;
  /** For deltas that wait for a snapshot, and for those that wait for the end of their cut. */
  readonly maxBufferBytes: number;
}

/** Deltas that came while the snapshot, or the journal, was on its way. */
export interface DeltaBuffer {
  readonly deltas: Batches<Delta>;
  readonly bytes: number;
}

export interface SavedState {
  readonly at: Position;
  /** Further behind the head than this, a snapshot is cheaper than the journal. */
  readonly maxBehind: number;
}

/** An attempt's progress. It has a `buffer` for as long as it has a consumer. */
export type Bootstrap =
  /** The first two are only for a subscriber that has a cache, and only at its start. */
  | { readonly step: 'opening' }
  /** The saved state is whole, and a probe must say that it belongs to today's history. */
  | ({ readonly step: 'recalling' } & SavedState)
  | { readonly step: 'waiting'; readonly untilMs: number }
  | { readonly step: 'subscribing' }
  | { readonly step: 'loading'; readonly buffer: DeltaBuffer | undefined }
  /** The snapshot is whole, and a probe must say that it belongs to today's history. */
  | { readonly step: 'vetting'; readonly buffer: DeltaBuffer | undefined; readonly at: Position }
  /** In place of those two if there is a track: the journal brings it up to where the consumer began. */
  | {
      readonly step: 'resuming';
      readonly buffer: DeltaBuffer;
      /** The first probe that was sent after the consumer was made. */
      readonly probeId: number;
      /** The lowest head that it or a later one found. A higher one may be an old primary's, and never be reached. */
      readonly through: number | undefined;
    }
  | { readonly step: 'streaming'; readonly sinceMs: number };

export type BootstrapAt = { [One in Bootstrap as One['step']]: One };

export interface State {
  readonly limits: Limits;
  /** Tags what the consumer and the snapshot report, so that an abandoned attempt goes unheard. */
  readonly attempt: number;
  readonly bootstrap: Bootstrap;
  readonly failures: number;
  readonly brokerAwaySinceMs: number | undefined;
  /** What is being served and followed. It outlives a consumer, and not a quarantine. */
  readonly track: Track | undefined;
  /** From a quarantine until the replica is next confirmed. */
  readonly quarantined: boolean;
  readonly probe: {
    readonly nextId: number;
    readonly dueMs: number;
    /** `vets` is the attempt whose snapshot or saved state it asks about. Otherwise it asks about the track. */
    readonly inFlight: (SentProbe & { readonly vets: number | undefined }) | undefined;
  };
  readonly journal: {
    readonly readId: number;
    readonly busy: boolean;
    readonly notBeforeMs: number;
  };
}

type AttemptEvent = { readonly attempt: number } & (
  | { readonly type: 'subscribed' }
  | { readonly type: 'consumer-failed' }
  | { readonly type: 'deltas'; readonly deltas: readonly Delta[] }
  | { readonly type: 'snapshot-loaded'; readonly at: Position }
  | { readonly type: 'snapshot-failed' }
  /** A message that is no delta, or a snapshot that fails its checks. */
  | { readonly type: 'bad-feed'; readonly fault: Quarantine }
);

export type Event =
  | AttemptEvent
  | { readonly type: 'tick' }
  | { readonly type: 'cache-read'; readonly found: SavedState | undefined }
  /** Someone is waiting for the next probe. */
  | { readonly type: 'sync' }
  | { readonly type: 'probe-answered'; readonly answer: ProbeAnswer }
  | { readonly type: 'probe-failed' }
  /** The probe was refused, because another copy of the database has taken over. */
  | { readonly type: 'superseded' }
  /** What comes after the track's position has been pruned or erased. */
  | { readonly type: 'journal-gone'; readonly readId: number }
  /** A read that failed has no deltas. */
  | { readonly type: 'journal-read'; readonly readId: number; readonly deltas: readonly Delta[] };

/** Work for the driver, to be begun in order before the next event. */
export type Effect =
  | { readonly type: 'subscribe'; readonly attempt: number }
  | { readonly type: 'unsubscribe' }
  | { readonly type: 'load-snapshot'; readonly attempt: number }
  /** Ends the attempt's consumer, and drops its snapshot. */
  | { readonly type: 'abandon' }
  | { readonly type: 'probe'; readonly position: Position | undefined }
  | { readonly type: 'read-journal'; readonly readId: number; readonly after: number }
  /** The snapshot, or the saved state, becomes the replica's state. */
  | { readonly type: 'install' }
  /** The saved state does not. */
  | { readonly type: 'pass-over'; readonly reason: string }
  /** What was held or saved may be of a history that is gone, so it is not even last known. */
  | { readonly type: 'forget'; readonly detail: string }
  | { readonly type: 'apply'; readonly deltas: readonly Delta[]; readonly via: Via }
  /** It replaces the one before. An empty one closes the replica. */
  | { readonly type: 'confirm'; readonly confirmed: Confirmation }
  | { readonly type: 'quarantine'; readonly fault: Quarantine }
  /** The track was dropped, with no fault in the feed: a cut was too large to hold back. */
  | { readonly type: 'overflow' }
  /** The same, because the journal no longer goes back to it. */
  | { readonly type: 'left-behind' };

/** What the machine is told of the world with each event. */
export interface Moment {
  readonly nowMs: number;
  /** From 0 up to 1. */
  readonly random: number;
}

export const DUE_AT_ONCE: Bootstrap = { step: 'waiting', untilMs: -Infinity };

export function initialState(limits: Limits, hasCache = false): State {
  return {
    limits,
    attempt: 1,
    bootstrap: hasCache ? { step: 'opening' } : DUE_AT_ONCE,
    failures: 0,
    brokerAwaySinceMs: undefined,
    track: undefined,
    quarantined: false,
    probe: { nextId: 1, dueMs: -Infinity, inFlight: undefined },
    journal: { readId: 0, busy: false, notBeforeMs: -Infinity },
  };
}
