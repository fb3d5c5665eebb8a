/** How a finding changes, and which repair it gets. The source applies this; no reconciler can bend it. */
import { keyFault } from '../feed/index.js';
import { findingId, type Finding, type Observation } from './finding.js';

/** Damage that comes back within this time is the same damage, and its attempts add up. */
const ATTEMPTS_LAPSE_AFTER_MS = 24 * 60 * 60 * 1000;

export type Repair = 're-emit' | 'retry' | 're-fold';

export interface Circumstances {
  readonly source: string;
  readonly store: string;
  readonly maxAttempts: number;
  readonly now: Date;
}

export function observe(
  before: Finding | undefined,
  seen: Observation,
  { source, store, maxAttempts, now }: Circumstances,
): Finding {
  const time = now.toISOString();
  const lapsed =
    before?.status === 'repaired' &&
    now.getTime() - Date.parse(before.changed) > ATTEMPTS_LAPSE_AFTER_MS;
  const known = lapsed ? undefined : before;
  // A repair adds an entry for the key. Until the store has reached one, it is only behind.
  const passed = known?.repairing === true && seen.entry.version > known.entry.version;
  const attempts = (known?.attempts ?? 0) + Number(passed);
  const repairing = known?.repairing === true && !passed;
  const status = known?.status === 'halted' || attempts >= maxAttempts ? 'halted' : 'open';
  return {
    ...seen,
    entry: repairing ? known.entry : seen.entry,
    id: findingId(source, store, seen),
    source,
    store,
    status,
    attempts,
    repairing,
    refusal: known?.refusal,
    firstSeen: known?.firstSeen ?? time,
    changed: known?.status === status && !passed ? known.changed : time,
  };
}

/** The difference is gone, by a repair or by itself. */
export function clear(before: Finding, now: Date): Finding {
  const attempts = before.attempts + Number(before.repairing);
  return {
    ...before,
    status: 'repaired',
    attempts,
    repairing: false,
    refusal: undefined,
    changed: now.toISOString(),
  };
}

export function resume(before: Finding, now: Date): Finding {
  const status = before.status === 'halted' ? 'open' : before.status;
  return { ...before, status, attempts: 0, repairing: false, changed: now.toISOString() };
}

export function repairFor(finding: Finding): Repair | undefined {
  if (finding.status !== 'open' || finding.repairing) return undefined;
  // A row whose key is unusable can have no entry, however properly it was written.
  if (keyFault(finding.key) !== undefined) return undefined;
  if (finding.store !== 'table') return 're-emit';
  return finding.class === 'dead-lettered' ? 'retry' : 're-fold';
}
