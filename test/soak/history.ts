/** What a run saw from outside. Every time is from `now`, so any two can be compared. */
import type { JournalRow } from '../support/oracle.js';

export const SOURCES = ['account', 'security', 'risk'] as const;
export type Source = (typeof SOURCES)[number];

/** The default of `MAX_STALENESS_MS`, as the contract gives it. */
export const STALENESS_BOUND_MS = 15_000;

export const now = () => performance.now();

export type Fields = Record<string, unknown>;

export interface Span {
  startMs: number;
  endMs: number;
}

/** For a plain transaction, the span is that of its COMMIT or ROLLBACK. */
export interface Write extends Span {
  /** It reaches the journal as a record's name or as the actor, except from a REST delete. */
  id: string;
  source: Source;
  key: string;
  /** Absent for a delete. */
  record?: Fields;
  via: 'rest' | 'sql' | 'late-sql';
  /** The one that took a control. */
  gateway?: string;
  /** An `unknown` write may commit at any later time, or never. `absent` is a delete of no row. */
  outcome: 'acknowledged' | 'unknown' | 'rolled-back' | 'absent';
  status?: number;
}

interface Answer extends Span {
  gateway: string;
  /** Absent if no answer came in time. */
  status?: number;
}

export interface Lookup extends Answer {
  kind: 'plain' | 'sync';
  source: Source;
  key: string;
  found?: { record: Fields; version: number; epoch: number; watermark: number };
}

export interface Admission extends Answer {
  kind: 'admit';
  accountId: number;
  ticker: string;
  /** `ACCEPTED`, or the reason why not. */
  decision?: string;
}

export type Read = Lookup | Admission;

export interface InjectedFault extends Span {
  kind: string;
  target: string;
}

/** Outbox rows that a fault committed in one statement. No client uses their keys. */
export interface Load {
  source: Source;
  actor: string;
  rows: number;
}

/** Faults that ran together, and the time from the end of the last until all was current. */
export interface Round {
  faults: InjectedFault[];
  recoveryMs: number;
  /** The last thing that recovery waited for. */
  slowest: string;
}

/** A source's database when the run is over. */
export interface Stored {
  /** How many entries there were before the first write. */
  seeded: number;
  journal: JournalRow[];
  /** The business table, as records by key. */
  table: Record<string, Fields>;
}

export interface History {
  seed: number;
  minutes: number;
  writes: Write[];
  reads: Read[];
  rounds: Round[];
  loads?: Load[];
  /** Processes that ended unasked, and waits that were given up. */
  incidents: string[];
  stored: Record<Source, Stored>;
}

export function bySource<T>(make: (source: Source) => T): Record<Source, T> {
  return { account: make('account'), security: make('security'), risk: make('risk') };
}

export const isServed = ({ status }: Read) => status !== undefined && status !== 503;
