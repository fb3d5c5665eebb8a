import {
  asError,
  checkRecord,
  ControlfeedError,
  encodeDelta,
  errorOf,
  hasCode,
  positionOf,
  writeSnapshot,
  type CheckedRecord,
  type JsonObject,
  type Position,
  type Probe,
  type ProbeAnswer,
  type SourceDefinition,
  type StreamWriter,
} from '../feed/index.js';
import { sleep } from '../runtime/clock.js';
import type { Log } from '../runtime/log.js';
import type { Runtime } from '../runtime/host.js';
import { isSourceMigrated, migrateSource, type Database } from '../sql/index.js';
import { FirstStart, type AfterSeed, type TableKeeper, type TableRow } from '../table/index.js';
import { Backlog } from './backlog.js';
import { ChangeSet, type Change, type Outcome, type Written } from './changes.js';
import { raiseEpoch } from './epoch.js';
import { readEntries, type JournalQuery } from './journal-reads.js';
import { contains, type Journal, type JournalStatus } from './journal.js';
import { deleteRefused } from './mixed-fleet.js';
import { firstStartUnfinished, HeadProbe } from './probe.js';
import { Relay } from './relay.js';
import { ReplicaRegistry } from './replica-registry.js';
import { Sequencer } from './sequencer.js';
import { Snapshots, type SnapshotFormat } from './snapshots.js';
import { SqlJournal } from './sql-journal.js';
import { keeperOf, keyRulesOf } from './table-feed.js';
import { tablesOf, type Tables } from './tables.js';
import { Writer } from './writer.js';

const WATCH_INTERVAL_MS = 500;
/** How long bulk work waits for the sequencer before it gives up. */
const BULK_CATCH_UP_TIMEOUT_MS = 30_000;

export interface SourceSetup<R extends JsonObject> {
  readonly definition: SourceDefinition<R>;
  readonly database: Database;
  readonly stream: StreamWriter;
  readonly runtime: Runtime;
  readonly pollIntervalMs: number;
  /** Whether to migrate at start, or to wait for someone else to. */
  readonly migrate: boolean;
  /** Loaded once in the database's life. */
  readonly seed: readonly R[];
  readonly afterSeed?: AfterSeed;
  /** Set while some subscribers could not see a delete. */
  readonly refusesDeletes?: boolean;
}

/** `create` leaves an existing row alone. `amend` works the record out from the row, under its lock. */
export type Write<R> =
  | { readonly op: 'put' | 'create'; readonly record: R }
  | { readonly op: 'amend'; readonly key: string; amend(row: JsonObject | undefined): R }
  | { readonly op: 'delete'; readonly key: string };

/** One source, running: its parts, wired together, and the loops that drive them. */
export class Source<R extends JsonObject = JsonObject> {
  readonly definition: SourceDefinition<R>;
  readonly database: Database;
  readonly tables: Tables;
  readonly journal: Journal;
  readonly sequencer: Sequencer;
  readonly relay: Relay;
  readonly snapshots: Snapshots;
  readonly replicas: ReplicaRegistry;
  readonly backlog: Backlog;
  readonly keeper: TableKeeper;
  readonly refusesDeletes: boolean;
  /** As last read. */
  status: JournalStatus | undefined;
  streamWorks = false;
  relayFailure: unknown;

  private readonly log: Log;
  private readonly headProbe: HeadProbe;
  private readonly writer: Writer<Written>;
  private readonly rehearser: Writer<Written>;
  private readonly firstStart: FirstStart<Change>;
  /** Why each loop that readiness depends on last failed. */
  private readonly failures = new Map<string, Error>();

  constructor(private readonly setup: SourceSetup<R>) {
    const { definition, database, stream, runtime, pollIntervalMs } = setup;
    const { clock } = runtime;
    const log = (this.log = runtime.log.child({ source: definition.name }));
    const journal = (this.journal = new SqlJournal(database, definition));
    const tables = (this.tables = tablesOf(definition));
    this.definition = definition;
    this.database = database;
    const refusesDeletes = (this.refusesDeletes = setup.refusesDeletes ?? false);
    const load = (changes: readonly Change[]): Promise<void> => this.load(changes);
    const keeper = (this.keeper = keeperOf({
      definition,
      database,
      refusesDeletes,
      load,
      clock,
      log,
    }));

    this.relay = new Relay({ definition, journal, stream, clock, log });
    const onAppended = this.relay.offer.bind(this.relay);
    this.sequencer = new Sequencer({
      definition,
      journal,
      clock,
      log,
      pollIntervalMs,
      onAppended,
      keys: () => keyRulesOf(keeper, database),
    });
    this.headProbe = new HeadProbe(journal, this.sequencer);
    this.snapshots = this.snapshotsIn((head, pages) =>
      writeSnapshot(definition.name, head, pages()),
    );
    this.replicas = new ReplicaRegistry(database, tables, clock);
    this.backlog = new Backlog(database, tables, clock);

    const changeSet = new ChangeSet(tables, keeper);
    this.writer = new Writer(async (changes, wait) => {
      const outcomes = await changeSet.commit(database, changes, wait);
      this.sequencer.wake();
      return outcomes;
    }, clock);
    this.rehearser = new Writer(
      (changes, wait) => changeSet.rehearse(database, changes, wait),
      clock,
    );

    const seed = setup.seed.map((record): Change => ({
      op: 'seed',
      actor: 'seed',
      ...this.check(record),
    }));
    this.firstStart = new FirstStart<Change>({
      database,
      progress: tables.firstStart,
      table: () => keeper.table,
      seed,
      afterSeed: setup.afterSeed,
      write: load,
    });

    this.run('migration', { neededForReadiness: true }, (signal) => this.migrateThenStart(signal));
  }

  /** Why the source cannot take writes and probes, if it cannot. NATS is no reason. */
  notReady(): string | undefined {
    return this.obstacle()?.message;
  }

  assertReady(): void {
    const obstacle = this.obstacle();
    if (obstacle !== undefined) throw obstacle;
  }

  /** Throws until the table holds all that it should: before that, an absent row means nothing. */
  assertStarted(): void {
    if (this.status?.firstStartFinished === true) return;
    throw new ControlfeedError('SOURCE_NOT_READY', this.notReady() ?? 'the source is starting');
  }

  /** The business row, as the record that its columns make. */
  async get(key: string): Promise<JsonObject | undefined> {
    return (await this.row(key))?.record;
  }

  async row(key: string): Promise<TableRow | undefined> {
    this.assertStarted();
    const { table } = this.keeper;
    const [rows] = (await table.resolve(this.database, [table.keys.spell(key)])).values();
    return rows?.[0];
  }

  list(): AsyncIterable<TableRow[]> {
    this.assertStarted();
    return this.keeper.table.pages(this.database);
  }

  /** Resolves once the row and its outbox row have committed. A dry run is rolled back instead. */
  async write(write: Write<R>, actor: string, { dryRun = false } = {}): Promise<Outcome> {
    return (await this.submit(write, actor, dryRun)).outcome;
  }

  /** As `write`, with the record as it was stored. After a `conflict`, that is the one that was given. */
  async store(
    write: Extract<Write<R>, { readonly record: R }>,
    actor: string,
  ): Promise<{ outcome: Outcome; record: R }> {
    const { outcome, record = write.record } = await this.submit(write, actor, false);
    return { outcome, record: record === write.record ? write.record : this.check(record).record };
  }

  /** Bulk writers call this between batches, so that a probe never finds a long outbox ahead of it. */
  async drain(): Promise<void> {
    await this.sequencer.catchUp(BULK_CATCH_UP_TIMEOUT_MS);
  }

  /** Covers everything committed before the call. */
  async head(): Promise<Position> {
    this.assertStarted();
    return positionOf(await this.headProbe.answer());
  }

  async probe(probe: Probe): Promise<ProbeAnswer> {
    this.assertStarted();
    this.replicas.note(probe);
    const answer = await this.headProbe.answer(probe.position);
    const { spellings } = this.keeper.lastBound.keys;
    return spellings.every((name) => name === 'text')
      ? answer
      : { ...answer, keySpelling: [...spellings] };
  }

  contains(position: Position): Promise<boolean> {
    return contains(this.journal, position);
  }

  /** Entries as JSON: each a delta, with its time and actor. */
  async readJournal(query: JournalQuery): Promise<string[]> {
    const entries = await readEntries(this.database, this.tables, query);
    return entries.map((entry) =>
      encodeDelta(this.definition, entry, { time: entry.time.toISOString(), actor: entry.actor }),
    );
  }

  snapshotsIn(format: SnapshotFormat): Snapshots {
    const { database, tables } = this;
    return new Snapshots({ database, tables, format, catchUp: () => this.head() });
  }

  /** Makes every replica bootstrap again. */
  async bumpEpoch(actor: string, reason: string): Promise<Position> {
    this.assertStarted();
    const entry = await this.journal.withHeadLock((locked) =>
      raiseEpoch(locked, { actor, reason }),
    );
    this.relay.offer([entry]);
    this.log.warn({ epoch: entry.epoch, actor, reason }, 'an operator began a new epoch');
    return positionOf(entry);
  }

  private obstacle(): Error | undefined {
    const [failure] = this.failures.values();
    if (failure !== undefined) return failure;
    if (this.status !== undefined) {
      return this.status.firstStartFinished ? undefined : firstStartUnfinished();
    }
    return new ControlfeedError('SOURCE_NOT_READY', 'the source has not reached its database yet');
  }

  private submit(write: Write<R>, actor: string, dryRun: boolean): Promise<Written> {
    if (write.op === 'delete' && this.refusesDeletes) throw deleteRefused();
    this.assertStarted();
    return (dryRun ? this.rehearser : this.writer).write(this.changeOf(write, actor));
  }

  private changeOf(write: Write<R>, actor: string): Change {
    const { spell } = this.keeper.table.keys;
    if (write.op === 'delete') return { ...write, key: spell(write.key), actor };
    if (write.op === 'amend')
      return {
        ...write,
        key: spell(write.key),
        actor,
        amend: (row) => this.check(write.amend(row)),
      };
    const checked = this.check(write.record);
    return { op: write.op, actor, ...checked, key: spell(checked.key) };
  }

  private check(record: JsonObject): CheckedRecord<R> {
    const absent = this.definition.keyFields.find((field) => (record[field] ?? null) === null);
    const checked = checkRecord(this.definition, record);
    if (checked.ok && absent !== undefined) {
      throw new ControlfeedError(
        'INVALID_INPUT',
        `${absent}: a record needs its whole key, even one that the table would generate`,
      );
    }
    if (!checked.ok) throw errorOf(checked);
    return checked.value;
  }

  private async load(changes: readonly Change[]): Promise<void> {
    const { spell } = this.keeper.table.keys;
    const writes = changes.map((change) =>
      this.writer
        .write(change.op === 'seed' ? { ...change, key: spell(change.key) } : change)
        .catch((error: unknown) => {
          // A table that was there before may be too narrow for a seed row. No retry would help.
          if (change.op !== 'seed' || !hasCode(error, 'VALUE_REFUSED', 'DUPLICATE_ROW'))
            throw error;
          this.log.warn({ key: change.key, error }, 'the table refused a row of the seed');
        }),
    );
    await Promise.all(writes);
    await this.drain();
  }

  /** Only at start: creating tables that have gone missing later would collide with a restore. */
  private async migrateThenStart(signal: AbortSignal): Promise<'done'> {
    const { database, definition, migrate } = this.setup;
    if (migrate) {
      const steps = await migrateSource(database, definition, signal);
      if (steps > 0) this.log.info({ steps }, 'migrated the database');
    } else if (!(await isSourceMigrated(database, definition))) {
      const message = 'the database is not migrated; run `controlfeed migrate`';
      throw new ControlfeedError('DATABASE_NOT_MIGRATED', message);
    }
    await this.keeper.start();
    signal.throwIfAborted();

    this.run('table', { neededForReadiness: false }, () => this.keeper.step(signal));
    this.run('sequencer', { neededForReadiness: true }, () => this.sequencer.step(signal));
    this.run('watch', { neededForReadiness: true }, () => this.watch(signal));
    this.run('replica registry', { neededForReadiness: false }, () => this.replicas.step(signal));
    this.run('relay', { neededForReadiness: false }, async () => {
      await this.relay.step(signal).catch((error: unknown) => {
        this.streamWorks = false;
        this.relayFailure = error;
        throw error;
      });
      this.streamWorks = true;
      this.relayFailure = undefined;
    });
    return 'done';
  }

  private async watch(signal: AbortSignal): Promise<void> {
    const status = (this.status = await this.journal.status());
    await this.backlog.measure(status.head.version, this.relay.published?.version);
    if (status.firstStartFinished) {
      await sleep(this.setup.runtime.clock, WATCH_INTERVAL_MS, signal);
    } else if (await this.firstStart.advance()) {
      this.log.info({ version: status.head.version }, 'the first start has finished');
      this.keeper.wake();
    }
  }

  private run(
    name: string,
    { neededForReadiness }: { readonly neededForReadiness: boolean },
    step: (signal: AbortSignal) => Promise<unknown>,
  ): void {
    this.setup.runtime.supervisor.run(`${this.definition.name} ${name}`, async (signal) => {
      try {
        const result = await step(signal);
        this.failures.delete(name);
        return result;
      } catch (error) {
        // A held lock is every copy's problem, so taking this one out of service would not help.
        if (neededForReadiness && !hasCode(error, 'DATABASE_BUSY')) {
          this.failures.set(name, asError(error));
        }
        throw error;
      }
    });
  }
}
