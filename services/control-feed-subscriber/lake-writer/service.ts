import type { SourceDefinition } from '../../../shared/feed/index.js';
import { connectBroker } from '../../../shared/jetstream/index.js';
import { MAX_BUCKETS, readCommitIntervalMs, readLake } from '../../../shared/lake/index.js';
import type { Metrics } from '../../../shared/runtime/metrics.js';
import type { Service } from '../../../shared/runtime/service.js';
import {
  invalidSetting,
  readMaxStalenessMs,
  wholeNumber,
  type Settings,
} from '../../../shared/runtime/settings.js';
import { Feeds } from '../index.js';
import { TableWriter, type LakePolicy } from './table-writer.js';

const DAY_MS = 86_400_000;

/** Keeps a Delta table of each definition. */
export function lakeWriterService(definitions: readonly SourceDefinition[]): Service {
  return {
    name: 'lake-writer',
    port: 18120,
    async assemble(context) {
      const { settings, clock, supervisor } = context;
      const policy = readPolicy(settings);
      const lake = await readLake(settings);
      if (lake === undefined || lake === 'none') {
        throw invalidSetting('LAKE_URL', 'not set; expected a folder or s3://bucket/prefix');
      }
      const feeds = new Feeds(context, connectBroker(context));

      for (const definition of definitions) {
        const source = definition.name;
        const storage = lake(source);
        context.onStop(() => storage.close());
        const writer: TableWriter = new TableWriter({
          ...policy,
          definition,
          storage,
          clock,
          log: context.log.child({ source }),
          presenceOf: (position) => subscriber.presenceOf(position),
        });
        const subscriber = feeds.follow(definition, writer.replica, {
          apply: (update) => writer.apply(update),
          view: { readsAll: true },
          lakeReport: () => writer.report,
        });
        context.readyUnless(() => {
          const reason = writer.replica.isReady ? writer.notReady() : `it is ${subscriber.phase}`;
          return reason && `${source}: ${reason}`;
        });
        declareMetrics(context.metrics, source, writer);
        supervisor.runLong(`${source} lake`, (signal) => writer.step(signal));
        supervisor.runLong(`${source} vacuum`, (signal) => writer.vacuumStep(signal));
        subscriber.start();
      }
    },
  };
}

function readPolicy(settings: Settings): LakePolicy {
  const number = (name: string, least: number, most: number, usual: number): number =>
    settings.get(name, wholeNumber(least, most).default(usual));
  return {
    buckets: number('LAKE_BUCKETS', 1, MAX_BUCKETS, 32),
    commitIntervalMs: readCommitIntervalMs(settings),
    filesPerInterval: number('LAKE_FILES_PER_INTERVAL', 1, MAX_BUCKETS, 4),
    // The audit allows the lake the whole bound, and the replica's own lag may need some of it.
    maxDelayMs: readMaxStalenessMs(settings) / 2,
    batchChanges: number('LAKE_BATCH_CHANGES', 1, 100_000_000, 50_000),
    workers: number('LAKE_WORKERS', 1, 64, 4),
    retentionMs: number('LAKE_RETENTION_MS', 1000, 36_500 * DAY_MS, 7 * DAY_MS),
  };
}

function declareMetrics(metrics: Metrics, source: string, writer: TableWriter): void {
  const { counts } = writer;
  const series: [name: string, help: string, read: () => number][] = [
    ['up', 'Whether the table is being kept', () => Number(writer.notReady() === undefined)],
    [
      'frontier_version',
      "The version of the table's frontier",
      () => writer.report.frontier?.version ?? 0,
    ],
    ['delta_version', 'The newest Delta version', () => writer.report.deltaVersion ?? 0],
    ['lag_seconds', 'How long the oldest change has waited for a commit', () => writer.lagSeconds],
    ['dead_letters', 'Records that the table cannot hold', () => writer.deadLetters],
    ['commits_total', 'Commits that this process made', () => counts.commits],
    ['conflicts_total', 'Commits that another writer made first', () => counts.conflicts],
    ['failures_total', 'Tries that failed, and were made again', () => counts.failures],
    ['files_written_total', 'Data files written', () => counts.filesWritten],
    ['files_deleted_total', 'Files that the vacuum deleted', () => counts.filesDeleted],
    ['upkeep_failures_total', 'Checkpoints and vacuums that failed', () => counts.upkeepFailures],
  ];
  for (const [name, help, read] of series) metrics.declare(`lake_${name}`, help, { source }, read);
}
