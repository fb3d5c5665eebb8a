import { sleep } from '../../base/index.js';
import { FINDING_CLASSES, type Cursor } from '../../evidence/index.js';
import type { Runtime } from '../../runtime/host.js';
import type { ReconciliationTables, LastRun } from '../repairs/reconciliation-tables.js';

const REFRESH_INTERVAL_MS = 2000;
const STORE_KINDS = ['table', 'stream', 'replica', 'lake'];

/** A reconciler may be a job with nothing to scrape, so its source exports what it has recorded. */
export function exportReconcilerMetrics(
  { metrics, clock }: Pick<Runtime, 'metrics' | 'clock'>,
  source: string,
  reconciliation: ReconciliationTables,
): (signal: AbortSignal) => Promise<void> {
  let counts: Awaited<ReturnType<ReconciliationTables['countFindings']>> = [];
  let cursors: Cursor[] = [];
  let lastRun: LastRun = { uncovered: [] };
  const declare = (name: string, help: string, labels: object, read: () => number): void =>
    metrics.declare(name, help, { source, ...labels }, read);
  const sum = (rows: typeof counts): number => rows.reduce((total, { count }) => total + count, 0);

  for (const name of FINDING_CLASSES) {
    declare('reconciler_open_findings', 'Findings that are open or halted', { class: name }, () =>
      sum(counts.filter((row) => row.class === name)),
    );
  }
  // Replicas come and go, so they share a label and the worst of them shows.
  for (const store of STORE_KINDS) {
    declare('frontier_lag_seconds', 'How far behind the store was at the last run', { store }, () =>
      Math.max(0, ...cursors.filter((c) => c.store.startsWith(store)).map((c) => c.lagSeconds)),
    );
  }
  declare('reconciler_halted_repairs', 'Findings that wait for an operator', {}, () =>
    sum(counts.filter(({ status }) => status === 'halted')),
  );
  declare(
    'reconciler_uncovered_spans',
    'Stores that the last run could not verify',
    {},
    () => lastRun.uncovered.length,
  );
  declare(
    'reconciler_verified_version',
    'How far the journal and table are verified',
    {},
    () => cursors.find(({ store }) => store === 'table')?.position.version ?? 0,
  );
  declare(
    'reconciler_last_success_timestamp_seconds',
    'When a run last covered every store',
    {},
    () => (lastRun.succeededAt === undefined ? 0 : Date.parse(lastRun.succeededAt) / 1000),
  );

  return async (signal) => {
    counts = await reconciliation.countFindings();
    cursors = await reconciliation.cursors();
    lastRun = await reconciliation.lastRun();
    await sleep(clock, REFRESH_INTERVAL_MS, signal);
  };
}
