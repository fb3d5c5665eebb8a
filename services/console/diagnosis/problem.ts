import type { Fault } from '../../../shared/base/index.js';

/** Where a change can be stuck, in the order in which it gets there. */
export type Stage =
  'service' | 'database' | 'outbox' | 'journal' | 'stream' | 'replica' | 'lake' | 'verified';

/**
 * Every cause, the most basic first: one early in the list explains many that come after it. A
 * warning is worth knowing and blocks nothing.
 */
export const CAUSES = {
  'token-refused': { stage: 'service', level: 'error' },
  'service-down': { stage: 'service', level: 'error' },
  superseded: { stage: 'database', level: 'error' },
  'database-down': { stage: 'database', level: 'error' },
  'database-not-migrated': { stage: 'database', level: 'error' },
  'journal-inconsistent': { stage: 'journal', level: 'error' },
  'source-starting': { stage: 'database', level: 'error' },
  'two-primaries': { stage: 'database', level: 'error' },
  'trigger-broken': { stage: 'database', level: 'error' },
  'changes-missed': { stage: 'journal', level: 'error' },
  'standby-missing': { stage: 'database', level: 'error' },
  'table-locked': { stage: 'database', level: 'error' },
  'outbox-stalled': { stage: 'outbox', level: 'error' },
  'spool-full': { stage: 'service', level: 'error' },
  'journal-damaged': { stage: 'journal', level: 'error' },
  'nats-denied': { stage: 'stream', level: 'error' },
  'nats-down': { stage: 'stream', level: 'error' },
  'stream-unusable': { stage: 'stream', level: 'error' },
  'two-databases': { stage: 'stream', level: 'error' },
  'stream-behind': { stage: 'stream', level: 'error' },
  'replica-superseded': { stage: 'replica', level: 'error' },
  'replica-stalled': { stage: 'replica', level: 'error' },
  'gateway-down': { stage: 'service', level: 'error' },
  'replica-token-refused': { stage: 'replica', level: 'error' },
  'replica-cut-off': { stage: 'replica', level: 'error' },
  'replica-quarantined': { stage: 'replica', level: 'error' },
  'replica-not-ready': { stage: 'replica', level: 'error' },
  'table-unreadable': { stage: 'database', level: 'error' },
  'resync-needed': { stage: 'journal', level: 'error' },
  'keys-withheld': { stage: 'journal', level: 'error' },
  'dead-letter': { stage: 'journal', level: 'error' },
  'lake-failing': { stage: 'lake', level: 'error' },
  'lake-stopped': { stage: 'lake', level: 'error' },
  'lake-dead-letter': { stage: 'lake', level: 'error' },
  'repair-halted': { stage: 'verified', level: 'error' },
  'span-uncovered': { stage: 'verified', level: 'error' },
  drift: { stage: 'verified', level: 'error' },
  'reconciler-stopped': { stage: 'verified', level: 'error' },
  'old-primary-running': { stage: 'database', level: 'warning' },
  'old-snapshot': { stage: 'database', level: 'warning' },
  'latest-mended': { stage: 'journal', level: 'warning' },
  'replicas-unlisted': { stage: 'replica', level: 'warning' },
  'table-being-read': { stage: 'journal', level: 'warning' },
  'foreign-writer': { stage: 'stream', level: 'warning' },
  'unprobed-consumer': { stage: 'stream', level: 'warning' },
  'journal-fallback': { stage: 'replica', level: 'warning' },
  'quarantine-healed': { stage: 'replica', level: 'warning' },
  'lake-unattended': { stage: 'lake', level: 'warning' },
  'never-reconciled': { stage: 'verified', level: 'warning' },
} as const satisfies Record<string, { stage: Stage; level: 'error' | 'warning' }>;
export type Cause = keyof typeof CAUSES;

/** A process that the mend is about. How to reach it depends on what runs it. */
export type Target =
  | { readonly act: 'restart' | 'read-log'; readonly replica: string }
  /** By what follows `serve`. */
  | { readonly act: 'restart'; readonly service: string; readonly url?: string }
  /** By the setting that has its address. */
  | { readonly act: 'restart'; readonly server: string };

export interface Symptom {
  readonly cause: Cause;
  readonly replica?: string;
  readonly what: string;
  readonly why: string;
  readonly mend: string;
  /** It holds no text of a user's, so it is safe to paste. */
  readonly command: string;
  readonly target?: Target;
}

export interface Problem extends Omit<Symptom, 'target'> {
  readonly source: string;
  readonly stage: Stage;
  readonly level: 'error' | 'warning';
}

export function refusesToken({ code }: Fault): boolean {
  return code === 'UNAUTHENTICATED' || code === 'FORBIDDEN';
}

export function secondsBetween(earlier: string, later: string): number {
  return (Date.parse(later) - Date.parse(earlier)) / 1000;
}
