import { ControlfeedError, sleep, type Clock, type JsonObject } from '../base/index.js';
import {
  encodeDelta,
  isUnbroken,
  positionOf,
  writeSnapshot,
  type Position,
  type Presence,
  type Probe,
  type ProbeAnswer,
  type SourceDefinition,
} from '../feed/index.js';
import {
  LatestGuard,
  presenceOf,
  readEntries,
  readFloor,
  replayFloorOf,
  ReadOnlyError,
  SqlJournal,
  SqlLatestStore,
  type Journal,
  type JournalQuery,
  type JournalStatus,
  type SnapshotFormat,
} from '../journal/index.js';
import {
  Backlog,
  captureStage,
  keeperOf,
  keyRulesOf,
  OutboxFloor,
  Relay,
  Sequencer,
  Writes,
  type Change,
  type Outcome,
  type Write,
  type Written,
} from '../outbox/index.js';
import type { Log } from '../runtime/log.js';
import type { Step } from '../runtime/supervisor.js';
import { activeTraceContext, untraced, type Author } from '../runtime/trace.js';
import { tablesOf, type Tables } from '../schema/index.js';
import type { Database } from '../sql/index.js';
import { FirstStart, TriggerWatch, type TableKeeper, type TableRow } from '../table/index.js';
import { Primacy } from './failover/primacy.js';
import { lanesBeside, type Lanes } from './lanes.js';
import { Loops } from './loops.js';
import { deleteRefused } from './mixed-fleet.js';
import { firstStartUnfinished, HeadProbe } from './probe.js';
import { ReplicaRegistry } from './replica-registry.js';
import { RestingClock } from './rest.js';
import { ensureMigrated, type SourceSetup } from './setup.js';
import { Snapshots } from './snapshot/snapshots.js';
import { SpoolFolder } from './snapshot/spool.js';
import { DatabaseWatch } from './status/database-watch.js';
import { TableGate } from './table-gate.js';

const BUSY_POLL_INTERVAL_MS = 2;
const WATCH_INTERVAL_MS = 500;
/** How long bulk work waits for the sequencer before it gives up. */
const BULK_CATCH_UP_TIMEOUT_MS = 30_000;

/** One source, running: its parts, wired together, and the loops that drive them. */
export class Source<R extends JsonObject = JsonObject> {
  readonly definition: SourceDefinition<R>;
  /** For whatever may have to wait. */
  readonly database: Database;
  readonly lanes: Lanes;
  readonly gate: TableGate;
  readonly tables: Tables;
  readonly journal: Journal;
  readonly sequencer: Sequencer;
  readonly relay: Relay;
  readonly primacy: Primacy;
  readonly snapshots: Snapshots;
  readonly latestGuard: LatestGuard;
  readonly spoolFolder = new SpoolFolder();
  readonly floor: OutboxFloor;
  readonly databaseWatch: DatabaseWatch;
  readonly replicas: ReplicaRegistry;
  readonly backlog: Backlog;
  readonly keeper: TableKeeper;
  readonly triggers: TriggerWatch;
  readonly writes: Writes<R>;
  readonly refusesDeletes: boolean;
  readonly rest: RestingClock;
  /** As last read. */
  status: JournalStatus | undefined;
  streamWorks = false;
  relayFailure: unknown;

  private readonly log: Log;
  /** On the probes' own lane. */
  private readonly probed: Journal;
  private readonly headProbe: HeadProbe;
  private readonly firstStart: FirstStart<Change>;
  private readonly loops: Loops;

  constructor(private readonly setup: SourceSetup<R>) {
    const { definition, database, stream, peers, runtime, pollIntervalMs } = setup;
    const { clock } = runtime;
    const rest = (this.rest = new RestingClock(clock, setup.mayRest ?? false));
    const log = (this.log = runtime.log.child({ source: definition.name }));
    const lanes = (this.lanes = lanesBeside(database));
    const tables = (this.tables = tablesOf(definition));
    const floor = (this.floor = new OutboxFloor(database, tables, rest));
    const journalOn = (lane: Database): Journal =>
      new SqlJournal(lane, definition, {
        sequencing: lanes.sequencing,
        outboxFloor: () => floor.value,
      });
    const journal = journalOn(lanes.probing);
    this.journal = journalOn(lanes.reading);
    this.probed = journal;
    this.gate = new TableGate(database);
    this.databaseWatch = new DatabaseWatch(database, definition, floor, rest);
    this.primacy = new Primacy({
      source: definition.name,
      journal,
      dials: () => lanes.probing.dials,
      peers,
      clock,
      log,
    });
    this.loops = new Loops(definition.name, runtime.supervisor);
    this.definition = definition;
    this.database = database;
    const refusesDeletes = (this.refusesDeletes = setup.refusesDeletes ?? false);
    const load = (changes: readonly Change[]): Promise<void> =>
      this.writes.load(changes).then(() => this.drain());
    const keeper = (this.keeper = keeperOf({
      definition,
      database,
      refusesDeletes,
      load,
      clock: rest,
      log,
    }));
    this.triggers = new TriggerWatch({
      definition,
      database,
      probing: lanes.probing,
      keeper,
      mayInstall: setup.migrate,
      clock: rest,
      log,
    });

    this.relay = new Relay({ definition, journal: this.journal, stream, clock: rest, log });
    const onAppended = this.relay.offer.bind(this.relay);
    this.sequencer = new Sequencer({
      definition,
      journal,
      clock: rest,
      log,
      pollIntervalMs,
      busyPollIntervalMs: BUSY_POLL_INTERVAL_MS,
      onAppended,
      keys: () => keyRulesOf(keeper, lanes.reading),
      translate: captureStage(keeper, this.triggers, lanes.reading),
    });
    this.headProbe = new HeadProbe({
      definition,
      journal,
      sequencer: this.sequencer,
      clock,
      spellAll: (keys) => keyRulesOf(keeper, lanes.probing).spellAll(keys),
    });
    this.latestGuard = new LatestGuard(new SqlLatestStore(database, tables), clock, log);
    this.snapshots = this.snapshotsIn(
      (head, pages) => writeSnapshot(definition.name, head, pages()),
      lanes.reading,
    );
    this.replicas = new ReplicaRegistry(database, tables, clock, setup.isUrgent);
    this.backlog = new Backlog(lanes.reading, database, tables, clock);

    this.writes = new Writes({
      definition,
      binding: keeper,
      general: database,
      lane: lanes.writing,
      assertPrimary: () => this.primacy.assert(),
      onCommitted: () => this.sequencer.wake(),
      clock,
      log,
    });
    const seed = setup.seed.map((record): Change => ({
      op: 'seed',
      actor: 'seed',
      ...this.writes.check(record),
    }));
    this.firstStart = new FirstStart<Change>({
      database,
      progress: tables.firstStart,
      table: () => keeper.table,
      seed,
      afterSeed: setup.afterSeed,
      write: load,
    });

    untraced(() => this.loops.runVital('migration', (signal) => this.migrateThenStart(signal)));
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

  assertWritable(): void {
    this.primacy.assert();
    this.assertStarted();
  }

  /** The business row, as the record that its columns make. */
  async get(key: string): Promise<JsonObject | undefined> {
    return (await this.row(key))?.record;
  }

  async row(key: string): Promise<TableRow | undefined> {
    this.assertStarted();
    const { table } = this.keeper;
    const found = await this.gate.read((session) =>
      table.resolve(session, [table.keys.spell(key)]),
    );
    const [rows] = found.values();
    return rows?.[0];
  }

  list(): AsyncIterable<TableRow[]> {
    this.assertStarted();
    return this.keeper.table.pages((work) => this.gate.read(work));
  }

  /**
   * Resolves once the row and its outbox row have committed. A dry run is rolled back instead.
   * An author that is only a name writes under the active span.
   */
  async write(write: Write<R>, author: Author | string, { dryRun = false } = {}): Promise<Outcome> {
    return (await this.submit(write, author, dryRun)).outcome;
  }

  /** As `write`, with the record as it was stored. After a `conflict`, that is the one that was given. */
  async store(
    write: Extract<Write<R>, { readonly record: R }>,
    author: Author | string,
  ): Promise<{ outcome: Outcome; record: R }> {
    const { outcome, record = write.record } = await this.submit(write, author, false);
    return {
      outcome,
      record: record === write.record ? write.record : this.writes.check(record).record,
    };
  }

  /** Bulk writers call this between batches, so that a probe never finds a long outbox ahead of it. */
  async drain(): Promise<void> {
    await this.sequencer.catchUp(BULK_CATCH_UP_TIMEOUT_MS);
  }

  /** Covers everything committed before the call. */
  async head(): Promise<Position> {
    this.rest.stir();
    await this.confirm();
    const head = positionOf(await this.headProbe.answer());
    await this.triggers.assertWhole();
    await this.confirm();
    return head;
  }

  probe(probe: Probe): Promise<ProbeAnswer> {
    return this.rest.watch(this.answer(probe), ({ hash, origin, pending, claim }) => [
      hash,
      origin,
      pending,
      claim,
    ]);
  }

  presenceOf(position: Position): Promise<Presence> {
    return presenceOf(this.journal, position);
  }

  /**
   * Entries as JSON, each a delta. With no filter they are for a reader to follow, so an erased one is left out as a
   * pruned one is. A reader that knows of no replay floor then meets a gap, and bootstraps.
   */
  async readJournal(query: JournalQuery): Promise<{ entries: string[]; replayFloor?: number }> {
    const { lanes, tables, definition } = this;
    const { after, key, since, until } = query;
    const omitsErased = (key ?? since ?? until) === undefined;
    const found = await readEntries(lanes.reading, tables, {
      ...query,
      omitsErased,
      forDeltas: true,
    });
    const entries = found.map((entry) => encodeDelta(definition, entry));
    if (!omitsErased || isUnbroken(after, found)) return { entries };
    const replayFloor = replayFloorOf(await readFloor(lanes.reading, tables));
    return after < replayFloor ? { entries, replayFloor } : { entries };
  }

  snapshotsIn(format: SnapshotFormat, lane: Database = this.database): Snapshots {
    return new Snapshots({
      store: new SqlLatestStore(lane, this.tables),
      guard: this.latestGuard,
      folder: this.spoolFolder,
      format,
      prepare: (sync) => (sync ? this.head() : this.confirm()),
    });
  }

  /** Makes every replica bootstrap again, and this copy of the database the primary. */
  async bumpEpoch(actor: string, reason: string): Promise<Position> {
    this.assertStarted();
    const entry = await this.primacy.takeOver({ actor, reason });
    this.relay.offer([entry]);
    this.log.warn({ epoch: entry.epoch, actor, reason }, 'an operator began a new epoch');
    return positionOf(entry);
  }

  private async answer(probe: Probe): Promise<ProbeAnswer> {
    await this.confirm(probe.claim);
    this.replicas.note(probe);
    const found = await this.headProbe.answer(probe.position, probe.acceptsPending);
    await this.triggers.assertWhole();
    // Again, since the read may have been the first on a new connection, to another copy.
    const answer = { ...found, claim: await this.confirm(probe.claim) };
    const { spellings } = this.keeper.lastBound.keys;
    return spellings.every((name) => name === 'text')
      ? answer
      : { ...answer, keySpelling: [...spellings] };
  }

  /** Throws unless the source may vouch for its journal. */
  private confirm(carriedClaim?: string): Promise<string | undefined> {
    this.assertWritable();
    return this.primacy.confirm(carriedClaim);
  }

  private obstacle(): Error | undefined {
    const failure = this.loops.failure ?? this.primacy.refusal();
    if (failure !== undefined) return failure;
    if (this.status !== undefined) {
      return this.status.firstStartFinished ? undefined : firstStartUnfinished();
    }
    return new ControlfeedError(
      'SOURCE_NOT_READY',
      'the source is connecting to its database or setting it up, which the sources of one database do in turn',
    );
  }

  private submit(write: Write<R>, author: Author | string, dryRun: boolean): Promise<Written> {
    if (write.op === 'delete' && this.refusesDeletes) throw deleteRefused();
    this.assertWritable();
    const by =
      typeof author === 'string' ? { actor: author, traceContext: activeTraceContext() } : author;
    return this.writes.submit(write, by, dryRun);
  }

  /** Only at start: creating tables that have gone missing later would collide with a restore. */
  private async migrateThenStart(signal: AbortSignal): Promise<'done'> {
    await ensureMigrated(this.setup, this.log, signal);
    await this.triggers.install(signal);
    await this.keeper.start();
    await this.triggers.look();
    signal.throwIfAborted();

    this.startLoops();
    return 'done';
  }

  /** Readiness depends on reads alone: a database that takes no writes still confirms replicas. */
  private startLoops(): void {
    const { loops, primacy, relay, backlog } = this;
    this.rest.stir();
    const paced =
      (work: () => Promise<unknown>, clock: Clock = this.rest): Step =>
      async (signal) => {
        await work();
        await sleep(clock, WATCH_INTERVAL_MS, signal);
      };
    const steps: Record<string, Step> = {
      primacy: (signal) => primacy.step(signal),
      ...this.setup.chores(this.lanes, this.log),
      term: paced(() => primacy.record(), this.setup.runtime.clock),
      table: primacy.whilePrimary((signal) => this.keeper.step(signal)),
      triggers: primacy.whilePrimary((signal) => this.triggers.step(signal)),
      relay: primacy.whilePrimary((signal) => this.relayStep(signal)),
      'replica registry': (signal) => this.replicas.step(signal),
      backlog: paced(() =>
        backlog.measure(this.status?.head.version ?? 0, relay.published?.version),
      ),
      'backlog note': paced(() => backlog.leaveNote(relay.published?.version)),
      'outbox floor': (signal) => this.floor.step(signal),
      'database watch': (signal) => this.databaseWatch.step(signal),
      spool: paced(() => this.spoolFolder.recheck()),
    };
    loops.runVital('watch', (signal) => this.watch(signal));
    for (const [name, step] of Object.entries(steps)) loops.run(name, step);
    // A cut takes as long as it is large.
    loops[this.definition.atomic ? 'runLong' : 'run'](
      'sequencer',
      primacy.whilePrimary((signal) => this.sequencer.step(signal)),
    );
    loops.runLong('latest', (signal) => this.latestGuard.step(signal));
  }

  private async relayStep(signal: AbortSignal): Promise<void> {
    await this.relay.step(signal).catch((error: unknown) => {
      this.streamWorks = false;
      this.relayFailure = error;
      throw error;
    });
    this.streamWorks = true;
    this.relayFailure = undefined;
  }

  private async watch(signal: AbortSignal): Promise<void> {
    const status = await this.probed.status().catch((error: unknown) => {
      // After a switchover the URL leads elsewhere, and the connections that are open do not.
      if (error instanceof ReadOnlyError) this.database.reconnect();
      throw error;
    });
    // No write is taken before the other copies have been asked.
    await this.primacy.askUnlessLately();
    this.status = status;
    if (status.firstStartFinished || this.primacy.successor !== undefined) {
      await sleep(this.rest, WATCH_INTERVAL_MS, signal);
    } else if (await this.firstStart.advance()) {
      this.log.info({ version: status.head.version }, 'the first start has finished');
      this.keeper.wake();
    }
  }
}
