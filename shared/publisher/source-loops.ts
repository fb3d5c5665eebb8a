import { ControlfeedError, sleep, type Clock, type JsonObject } from '../base/index.js';
import {
  ReadOnlyError,
  type Journal,
  type JournalStatus,
  type LatestGuard,
} from '../journal/index.js';
import type { Backlog, Change, OutboxFloor, Relay, Sequencer, Writes } from '../outbox/index.js';
import type { Log } from '../runtime/log.js';
import type { Step } from '../runtime/supervisor.js';
import type { Tables } from '../schema/index.js';
import { FirstStart, type TableKeeper, type TriggerWatch } from '../table/index.js';
import type { Primacy } from './failover/primacy.js';
import type { Lanes } from './lanes.js';
import { Loops } from './loops.js';
import { firstStartUnfinished } from './probe.js';
import type { ReplicaRegistry } from './replica-registry.js';
import type { RestingClock } from './rest.js';
import { ensureMigrated, type SourceSetup } from './setup.js';
import type { SpoolFolder } from './snapshot/spool.js';
import type { DatabaseWatch } from './status/database-watch.js';

const WATCH_INTERVAL_MS = 500;

/** What of a source is driven by a loop. */
interface Parts<R extends JsonObject> {
  readonly lanes: Lanes;
  readonly tables: Tables;
  readonly sequencer: Sequencer;
  readonly relay: Relay;
  readonly primacy: Primacy;
  readonly latestGuard: LatestGuard;
  readonly spoolFolder: SpoolFolder;
  readonly floor: OutboxFloor;
  readonly databaseWatch: DatabaseWatch;
  readonly replicas: ReplicaRegistry;
  readonly backlog: Backlog;
  readonly keeper: TableKeeper;
  readonly triggers: TriggerWatch;
  readonly writes: Writes<R>;
  readonly rest: RestingClock;
}

interface Means {
  /** The journal on the probes' own lane. */
  readonly probed: Journal;
  /** Writes the changes, and waits until they are journalled. */
  readonly load: (changes: readonly Change[]) => Promise<void>;
  readonly log: Log;
}

/** Brings a source up and keeps it running, and knows from that whether it is ready. */
export class SourceLoops<R extends JsonObject> {
  /** As last read. */
  status: JournalStatus | undefined;
  streamWorks = false;
  relayFailure: unknown;

  private readonly loops: Loops;
  private readonly firstStart: FirstStart<Change>;

  constructor(
    private readonly setup: SourceSetup<R>,
    private readonly parts: Parts<R>,
    private readonly means: Means,
  ) {
    this.loops = new Loops(setup.definition.name, setup.runtime.supervisor);
    this.firstStart = new FirstStart<Change>({
      database: setup.database,
      progress: parts.tables.firstStart,
      table: () => parts.keeper.table,
      seed: setup.seed.map((record): Change => ({
        op: 'seed',
        actor: 'seed',
        ...parts.writes.check(record),
      })),
      afterSeed: setup.afterSeed,
      write: means.load,
    });
  }

  start(): void {
    this.loops.runVital('migration', (signal) => this.migrateThenRun(signal));
  }

  /** Why the source cannot take writes and probes, if it cannot. */
  obstacle(): Error | undefined {
    const failure = this.loops.failure ?? this.parts.primacy.refusal();
    if (failure !== undefined) return failure;
    if (this.status !== undefined) {
      return this.status.firstStartFinished ? undefined : firstStartUnfinished();
    }
    return new ControlfeedError(
      'SOURCE_NOT_READY',
      'the source is connecting to its database or setting it up, which the sources of one database do in turn',
    );
  }

  /** Only at start: creating tables that have gone missing later would collide with a restore. */
  private async migrateThenRun(signal: AbortSignal): Promise<'done'> {
    const { triggers, keeper } = this.parts;
    await ensureMigrated(this.setup, this.means.log, signal);
    await triggers.install(signal);
    await keeper.start();
    await triggers.look();
    signal.throwIfAborted();

    this.run();
    return 'done';
  }

  /** Readiness depends on reads alone: a database that takes no writes still confirms replicas. */
  private run(): void {
    const { loops, setup, parts } = this;
    const { primacy, relay, backlog, rest } = parts;
    rest.stir();
    const paced =
      (work: () => Promise<unknown>, clock: Clock = rest): Step =>
      async (signal) => {
        await work();
        await sleep(clock, WATCH_INTERVAL_MS, signal);
      };
    const steps: Record<string, Step> = {
      primacy: (signal) => primacy.step(signal),
      ...setup.chores(parts.lanes, this.means.log),
      term: paced(() => primacy.record(), setup.runtime.clock),
      table: primacy.whilePrimary((signal) => parts.keeper.step(signal)),
      triggers: primacy.whilePrimary((signal) => parts.triggers.step(signal)),
      relay: primacy.whilePrimary((signal) => this.relayStep(signal)),
      'replica registry': (signal) => parts.replicas.step(signal),
      backlog: paced(() =>
        backlog.measure(this.status?.head.version ?? 0, relay.published?.version),
      ),
      'backlog note': paced(() => backlog.leaveNote(relay.published?.version)),
      'outbox floor': (signal) => parts.floor.step(signal),
      'database watch': (signal) => parts.databaseWatch.step(signal),
      spool: paced(() => parts.spoolFolder.recheck()),
    };
    loops.runVital('watch', (signal) => this.watch(signal));
    for (const [name, step] of Object.entries(steps)) loops.run(name, step);
    // A cut takes as long as it is large.
    loops[setup.definition.atomic ? 'runLong' : 'run'](
      'sequencer',
      primacy.whilePrimary((signal) => parts.sequencer.step(signal)),
    );
    loops.runLong('latest', (signal) => parts.latestGuard.step(signal));
  }

  private async relayStep(signal: AbortSignal): Promise<void> {
    await this.parts.relay.step(signal).catch((error: unknown) => {
      this.streamWorks = false;
      this.relayFailure = error;
      throw error;
    });
    this.streamWorks = true;
    this.relayFailure = undefined;
  }

  private async watch(signal: AbortSignal): Promise<void> {
    const { primacy, keeper, rest } = this.parts;
    const status = await this.means.probed.status().catch((error: unknown) => {
      // After a switchover the URL leads elsewhere, and the connections that are open do not.
      if (error instanceof ReadOnlyError) this.setup.database.reconnect();
      throw error;
    });
    // No write is taken before the other copies have been asked.
    await primacy.askUnlessLately();
    this.status = status;
    if (status.firstStartFinished || primacy.successor !== undefined) {
      await sleep(rest, WATCH_INTERVAL_MS, signal);
    } else if (await this.firstStart.advance()) {
      this.means.log.info({ version: status.head.version }, 'the first start has finished');
      keeper.wake();
    }
  }
}
