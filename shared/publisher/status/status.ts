import {
  ControlfeedError,
  faultOf,
  hasCode,
  Rounds,
  withDeadline,
  type Clock,
  type Fault,
} from '../../base/index.js';
import {
  cursorStatusSchema,
  sourceStatusSchema,
  type Cursor,
  type KnownReplica,
  type LakeStatus,
  type ReadableSourceStatus,
  type ReplicaStatus,
  type SourceStatus,
  type StreamStatus,
} from '../../evidence/index.js';
import { compareKeys, decodeDelta } from '../../feed/index.js';
import {
  findUnprobedConsumers,
  pingReplica,
  readLastMessage,
  type Broker,
} from '../../jetstream/index.js';
import { isAboveFloor } from '../../journal/index.js';
import { countReasons, readStandingDeadLetters } from '../../outbox/index.js';
import type { App } from '../../runtime/http.js';
import { read, sql } from '../../sql/index.js';
import { causesOf } from '../../table/index.js';
import type { ReconciliationTables } from '../repairs/reconciliation-tables.js';
import { SILENT_AFTER_MS } from '../replica-registry.js';
import type { Source } from '../source.js';

const MAX_WAITING = 1000;
const MAX_LISTED = 100;
const SEQUENCER_TIMEOUT_MS = 3000;
/** A replica probes at least every second. */
const PING_AFTER_MS = 2500;
const LIST_GONE_FOR_MS = 5 * 60_000;
const FORGET_AFTER_MS = 24 * 3_600_000;

export function addStatusRoute(app: App, reader: StatusReader, source: string): void {
  const rounds = new Rounds<void, SourceStatus>('status requests', MAX_WAITING, async () => {
    const status = await reader.read();
    return () => status;
  });
  app.get(
    `/feeds/${source}/status`,
    {
      config: { role: 'read' },
      schema: {
        tags: ['feed'],
        summary: 'Where the source stands. It answers 200 even while its servers are down',
        response: { 200: sourceStatusSchema },
      },
    },
    (_, reply) => {
      reply.header('cache-control', 'no-store');
      return rounds.ask();
    },
  );
}

/** Tries each part of a source now, so that the answer does not wait for a loop to notice a fault. */
export class StatusReader {
  constructor(
    private readonly source: Source,
    private readonly reconciliation: ReconciliationTables,
    private readonly broker: Broker,
    private readonly clock: Clock,
  ) {}

  async read(): Promise<SourceStatus> {
    const [stream, unprobed, rest] = await Promise.all([
      this.readStream(),
      this.readUnprobed(),
      this.readDatabase().catch((error: unknown) => ({ fault: faultOf(error) })),
    ]);
    const { denied } = this.broker;
    return {
      source: this.source.definition.name,
      ...rest,
      stream: { ...stream, unprobed, denied },
    };
  }

  /** A feed works without the right to list consumers, so a failure here is no fault of the stream. */
  private async readUnprobed(): Promise<StreamStatus['unprobed']> {
    const { broker, source } = this;
    const found = await findUnprobedConsumers(broker, source.definition.name).catch(
      () => undefined,
    );
    return found?.count === 0 ? undefined : found;
  }

  private async readStream(): Promise<StreamStatus> {
    const { source, broker, clock } = this;
    const { name } = source.definition;
    const { lastForeign, published } = source.relay;
    const known = {
      name: broker.addressOf(name).stream,
      foreign: lastForeign && {
        cause: lastForeign.cause,
        ageSeconds: (clock.nowMs() - lastForeign.atMs) / 1000,
      },
    };
    try {
      const message = await readLastMessage(broker, name);
      const { relayFailure } = source.loops;
      if (hasCode(relayFailure, 'STREAM_UNUSABLE')) throw relayFailure;
      if (message === undefined) return { ...known, version: 0 };
      const tail = decodeDelta(message);
      const isOurs =
        tail.ok && (await source.presenceOf(tail.value).catch(() => 'absent')) !== 'absent';
      return { ...known, version: isOurs ? tail.value.version : (published?.version ?? null) };
    } catch (error) {
      return { ...known, version: null, fault: faultOf(error) };
    }
  }

  private async readDatabase(): Promise<Omit<ReadableSourceStatus, 'source' | 'stream'>> {
    const { source, reconciliation } = this;
    const { tables, latestGuard } = source;
    const database = source.lanes.reading;
    source.assertReady();
    const fault = await this.trySequencer();
    const { head } = await source.journal.status();
    const [row = {}] = await database.query(
      sql`SELECT ${database.dialect.now} AS now, COUNT(*) AS n FROM ${tables.outbox} WHERE ${isAboveFloor(tables)}`,
    );
    const now = read.instant(row, 'now');
    const known = await source.replicas.list(database);
    const replicas = (await Promise.all(known.map((replica) => this.contact(replica, now))))
      .flat()
      .sort((a, b) => compareKeys(a.id, b.id));
    const cursors = await reconciliation.cursors();
    const verified = cursors.find(({ store }) => store === 'table')?.position.version ?? 0;

    return {
      time: now.toISOString(),
      outbox: { rows: read.integer(row, 'n'), lagSeconds: source.backlog.lagSeconds, fault },
      head,
      verified: {
        version: verified,
        ...(await reconciliation.lastRun()),
        cursors: cursors.map((cursor) => cursorStatusSchema.parse(cursor)),
      },
      findings: await this.readFindings(),
      deadLetters: await this.readDeadLetters(verified),
      table: await source.keeper.status(database),
      capture: source.triggers.status,
      database: source.databaseWatch.report,
      snapshots: {
        fault: source.spoolFolder.fault ? faultOf(source.spoolFolder.fault) : latestGuard.fault,
        mended: latestGuard.lastMended && {
          rows: latestGuard.lastMended.rows,
          ageSeconds: (this.clock.nowMs() - latestGuard.lastMended.atMs) / 1000,
        },
      },
      otherCopy: source.primacy.otherCopy,
      unlistedReplicas: source.replicas.isOverfull,
      replicas,
      lake: lakeOf(replicas, cursors),
    };
  }

  private async readDeadLetters(verified: number): Promise<ReadableSourceStatus['deadLetters']> {
    const { tables, keeper } = this.source;
    const database = this.source.lanes.reading;
    const standing = await readStandingDeadLetters(database, tables, {
      verified,
      limit: MAX_LISTED,
    });
    if (standing.count < 2) return standing;
    return {
      ...standing,
      causes: causesOf(keeper.lastBound, await countReasons(database, tables, verified)),
    };
  }

  private async trySequencer(): Promise<Fault | undefined> {
    const message = `the outbox was not journalled within ${SEQUENCER_TIMEOUT_MS} ms`;
    const late = (): Error => new ControlfeedError('TIMEOUT', message);
    return withDeadline(this.source.head(), SEQUENCER_TIMEOUT_MS, late).then(
      () => undefined,
      // That is said by `capture`, and only once the outbox has been journalled.
      (error: unknown) => (hasCode(error, 'CAPTURE_INTERRUPTED') ? undefined : faultOf(error)),
    );
  }

  private async readFindings(): Promise<ReadableSourceStatus['findings']> {
    const totals = { open: 0, halted: 0 };
    for (const { status, count } of await this.reconciliation.countFindings()) {
      totals[status === 'halted' ? 'halted' : 'open'] += count;
    }
    const first = [];
    for (const status of ['halted', 'open'] as const) {
      if (totals[status] === 0) continue;
      first.push(
        ...(await this.reconciliation.findings({ status, limit: MAX_LISTED - first.length })),
      );
    }
    return { ...totals, first };
  }

  /** Silence alone cannot tell a replica that has hung from one that was stopped. NATS can. */
  private async contact(known: KnownReplica, now: Date): Promise<ReplicaStatus[]> {
    const { source, broker } = this;
    const replica = source.replicas.freshen(known, now);
    const silentMs = Math.max(0, now.getTime() - Date.parse(replica.seenAt));
    const as = (contact: ReplicaStatus['contact'], fault?: Fault): ReplicaStatus[] => [
      { ...replica, contact, fault, silentSeconds: silentMs / 1000 },
    ];
    if (silentMs < PING_AFTER_MS) return as('probing');
    if (silentMs > FORGET_AFTER_MS) return [];
    const outcome =
      replica.audit === false
        ? 'unreachable'
        : await pingReplica(broker, source.definition.name, replica.id);
    if (outcome === 'unanswered') return as('stalled');
    if (silentMs < SILENT_AFTER_MS) return as('probing');
    if (outcome !== 'unreachable') return as('cut-off', outcome.fault);
    // The reason for a quarantine is most wanted when the replica has not survived it.
    return silentMs < LIST_GONE_FOR_MS || replica.lastQuarantine ? as('gone') : [];
  }
}

function lakeOf(
  replicas: readonly ReplicaStatus[],
  cursors: readonly Cursor[],
): LakeStatus | undefined {
  const cursor = cursors.find(({ store }) => store === 'lake');
  const reports = replicas.flatMap(({ lake }) => lake ?? []);
  const running = replicas.flatMap(({ lake, contact }) =>
    contact === 'probing' ? (lake ?? []) : [],
  );
  const [newest] = [...reports, ...(cursor ? [{ ...cursor, frontier: cursor.position }] : [])].sort(
    (a, b) => (b.deltaVersion ?? -1) - (a.deltaVersion ?? -1),
  );
  return (
    newest && {
      version: newest.frontier?.version ?? 0,
      deltaVersion: newest.deltaVersion,
      writers: running.length,
      deadLetters: Math.max(0, ...running.map(({ deadLetters }) => deadLetters)),
      fault: running.find(({ fault }) => fault !== undefined)?.fault,
    }
  );
}
