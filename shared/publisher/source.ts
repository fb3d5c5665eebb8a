import { ControlfeedError, type JsonObject } from '../base/index.js';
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
import { activeTraceContext, untraced, type Author } from '../runtime/trace.js';
import { tablesOf, type Tables } from '../schema/index.js';
import type { Database } from '../sql/index.js';
import { TriggerWatch, type TableKeeper, type TableRow } from '../table/index.js';
import { Primacy } from './failover/primacy.js';
import { lanesBeside, type Lanes } from './lanes.js';
import { deleteRefused } from './mixed-fleet.js';
import { HeadProbe } from './probe.js';
import { ReplicaRegistry } from './replica-registry.js';
import { RestingClock } from './rest.js';
import type { SourceSetup } from './setup.js';
import { Snapshots } from './snapshot/snapshots.js';
import { SpoolFolder } from './snapshot/spool.js';
import { SourceLoops } from './source-loops.js';
import { DatabaseWatch } from './status/database-watch.js';
import { TableGate } from './table-gate.js';

const BUSY_POLL_INTERVAL_MS = 2;
/** How long bulk work waits for the sequencer before it gives up. */
const BULK_CATCH_UP_TIMEOUT_MS = 30_000;

/** One source, running: its parts, wired together, and what can be asked of them. */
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
  readonly loops: SourceLoops<R>;

  private readonly log: Log;
  private readonly headProbe: HeadProbe;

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
    this.loops = new SourceLoops(setup, this, { probed: journal, load, log });
    untraced(() => this.loops.start());
  }

  /** As last read. */
  get status(): JournalStatus | undefined {
    return this.loops.status;
  }

  /** Why the source cannot take writes and probes, if it cannot. NATS is no reason. */
  notReady(): string | undefined {
    return this.loops.obstacle()?.message;
  }

  assertReady(): void {
    const obstacle = this.loops.obstacle();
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
    const snapshots = new Snapshots({
      store: new SqlLatestStore(lane, this.tables),
      guard: this.latestGuard,
      folder: this.spoolFolder,
      format,
      prepare: (sync) => (sync ? this.head() : this.confirm()),
    });
    this.setup.runtime.onStop(() => snapshots.dropKept());
    return snapshots;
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

  private submit(write: Write<R>, author: Author | string, dryRun: boolean): Promise<Written> {
    if (write.op === 'delete' && this.refusesDeletes) throw deleteRefused();
    this.assertWritable();
    const by =
      typeof author === 'string' ? { actor: author, traceContext: activeTraceContext() } : author;
    return this.writes.submit(write, by, dryRun);
  }
}
