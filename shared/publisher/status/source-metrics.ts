import { FOREIGN_CAUSES } from '../../feed/index.js';
import type { Metrics } from '../../runtime/metrics.js';
import type { Source } from '../source.js';

export function declareSourceMetrics(metrics: Metrics, source: Source): void {
  const { sequencer, relay, snapshots, backlog, replicas, primacy, databaseWatch, latestGuard } =
    source;
  const labels = { source: source.definition.name };
  const series: [name: string, help: string, read: () => number][] = [
    ['source_ready', 'Whether the source takes writes', () => Number(!source.notReady())],
    [
      'source_capture_broken',
      'Whether the triggers are missing, disabled or out of date',
      () => Number(source.triggers.isBroken),
    ],
    ['source_epoch', 'The epoch of the head', () => source.status?.head.epoch ?? 0],
    ['source_head_version', 'The version of the head', () => source.status?.head.version ?? 0],
    ['source_known_replicas', 'Replicas that probed this process lately', () => replicas.size],
    ['outbox_unpublished_rows', 'Committed changes that are not on the stream', () => backlog.rows],
    [
      'outbox_publish_lag_seconds',
      'The age of the oldest change that is not on the stream',
      () => backlog.lagSeconds,
    ],
    [
      'outbox_sequenced_total',
      'Entries that this process appended',
      () => sequencer.counts.entries,
    ],
    ['outbox_dead_letters_total', 'Outbox rows set aside', () => sequencer.counts.deadLetters],
    ['relay_up', 'Whether the relay can use its stream', () => Number(source.loops.streamWorks)],
    ['relay_published_total', 'Deltas that this process published', () => relay.counts.published],
    ['relay_refills_total', 'Times the stream was found empty', () => relay.counts.refills],
    ['relay_restores_total', 'Database restores that were detected', () => relay.counts.restores],
    ['snapshot_reads_total', 'Database reads for snapshots', () => snapshots.counts.reads],
    ['snapshots_served_total', 'Snapshots that were begun', () => snapshots.counts.served],
    [
      'snapshot_spool_failing',
      'Whether TMPDIR cannot take a snapshot',
      () => Number(source.spoolFolder.fault !== undefined),
    ],
    [
      'latest_mismatches_total',
      "Snapshots that did not match the head's sum",
      () => latestGuard.counts.mismatches,
    ],
    [
      'latest_mended_rows_total',
      'Rows of latest that were rebuilt',
      () => latestGuard.counts.mendedRows,
    ],
    [
      'latest_unmendable',
      'Whether the journal is too damaged to check latest by',
      () => Number(latestGuard.fault !== undefined),
    ],
    [
      'source_replicas_unlisted',
      'Whether more replicas probe than can be listed',
      () => Number(replicas.isOverfull),
    ],
    [
      'source_other_primary',
      'Whether another copy of the database is live and not superseded',
      () => Number(primacy.otherCopy?.isSuperseded === false && primacy.successor === undefined),
    ],
    [
      'database_standby_wait_seconds',
      'For how long commits have waited for a synchronous standby',
      () => databaseWatch.report.standbyWait?.seconds ?? 0,
    ],
    [
      'outbox_scan_seconds',
      'What it costs to step over the deleted rows that are kept',
      () => source.floor.scanMs / 1000,
    ],
  ];
  for (const [name, help, read] of series) metrics.declare(name, help, labels, read);

  metrics.declare(
    'source_superseded',
    'Whether another copy of the database has taken over',
    () => ({
      ...labels,
      database: source.database.address,
      successor: primacy.successor?.address ?? 'none',
    }),
    () => Number(primacy.successor !== undefined),
  );
  for (const [name, help, trouble] of [
    [
      'database_table_lock_seconds',
      'For how long a lock has kept writers from a table',
      'tableLock',
    ],
    [
      'database_old_snapshot_seconds',
      'The age of a snapshot that keeps deleted rows',
      'oldSnapshot',
    ],
  ] as const) {
    metrics.declare(
      name,
      help,
      () => ({ ...labels, holder: databaseWatch.report[trouble]?.holder ?? 'none' }),
      () => databaseWatch.report[trouble]?.seconds ?? 0,
    );
  }

  for (const cause of FOREIGN_CAUSES) {
    metrics.declare(
      'relay_foreign_messages_total',
      'Messages found on the stream that are not in the journal',
      { ...labels, cause },
      () => relay.counts.foreign[cause],
    );
  }
}
