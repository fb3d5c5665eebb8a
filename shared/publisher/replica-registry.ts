import type { z } from 'zod';
import { parseJson, sleep, type Clock } from '../base/index.js';
import type { KnownReplica } from '../evidence/index.js';
import { compareKeys, quarantineSchema, replicaReportSchema, type Probe } from '../feed/index.js';
import type { Tables } from '../schema/index.js';
import { list, read, sql, type Database, type Row, type Session } from '../sql/index.js';

/** How many replicas one process keeps track of, and how soon a silent one gives up its place. */
export const MAX_KNOWN_REPLICAS = 1000;
const FORGET_AFTER_MS = 30_000;
/** Rows outlive their replicas, for the sake of the quarantine in them. The oldest go first. */
const MAX_REPLICA_ROWS = 5000;
const SAVE_INTERVAL_MS = 500;
const REFRESH_AFTER_MS = 5000;
/** Far longer than a restore takes from creating a table to filling it. */
const RESTORE_GAP_MS = 2000;
/** A replica whose row has not been refreshed for this long has stopped probing. */
export const SILENT_AFTER_MS = 8000;

const reportSchema = replicaReportSchema.omit({ id: true, lastQuarantine: true });

interface Visitor {
  probe: Probe;
  seenMs: number;
  saved?: { readonly probe: Probe; readonly atMs: number };
  /** When a row may be added for it: at once for a newcomer, and otherwise a while after its row was missed. */
  insertFromMs?: number;
}

/** A visitor, with the probe that is being saved. Its next may come meanwhile. */
interface Report {
  readonly visitor: Visitor;
  readonly probe: Probe;
}

/** Remembers who probes and why they quarantined. It writes behind the probes, and never delays one. */
export class ReplicaRegistry {
  private readonly visitors = new Map<string, Visitor>();
  private turnedAwayMs = -Infinity;

  constructor(
    private readonly database: Database,
    private readonly tables: Tables,
    private readonly clock: Clock,
    /** Otherwise other publishers hear of a new position only every few seconds. */
    private readonly savesEachPosition = false,
  ) {}

  get size(): number {
    return this.visitors.size;
  }

  /** Whether there are replicas that it has no room for. They are served as any other, and not audited. */
  get isOverfull(): boolean {
    return this.clock.nowMs() - this.turnedAwayMs < SILENT_AFTER_MS;
  }

  note(probe: Probe): void {
    const known = this.visitors.get(probe.id);
    if (known === undefined && this.visitors.size >= MAX_KNOWN_REPLICAS) {
      this.turnedAwayMs = this.clock.nowMs();
      return;
    }
    const seenMs = this.clock.nowMs();
    this.visitors.set(
      probe.id,
      Object.assign(known ?? { insertFromMs: seenMs }, { probe, seenMs }),
    );
  }

  async step(signal: AbortSignal): Promise<void> {
    await sleep(this.clock, SAVE_INTERVAL_MS, signal);
    const nowMs = this.clock.nowMs();
    for (const [id, { seenMs }] of this.visitors) {
      if (nowMs - seenMs > FORGET_AFTER_MS) this.visitors.delete(id);
    }
    // In one order everywhere, so that two publishers cannot deadlock.
    const due = [...this.visitors.values()]
      .filter((visitor) => isDue(visitor) || (this.savesEachPosition && hasMoved(visitor)))
      .map((visitor) => ({ visitor, probe: visitor.probe }))
      .sort((a, b) => compareKeys(a.probe.id, b.probe.id));
    if (due.length === 0) return;

    const written = await this.saveReports(due);
    if (written.some(({ visitor }) => visitor.saved === undefined)) await this.prune();
    for (const { visitor, probe } of written) {
      if (probe.quarantines !== visitor.saved?.probe.quarantines) await this.saveQuarantine(probe);
      visitor.saved = { probe, atMs: nowMs };
    }
  }

  /** The replicas that probed most recently, through any publisher. */
  async list(session: Session = this.database): Promise<KnownReplica[]> {
    const rows = await session.query(sql`
      SELECT id, report, seen_at, quarantine, quarantined_at FROM ${this.tables.replica}
      ORDER BY seen_at DESC, id LIMIT ${MAX_KNOWN_REPLICAS}`);
    return rows.map((row) => {
      const quarantine = jsonIn(row, 'quarantine', quarantineSchema);
      return {
        id: read.text(row, 'id'),
        ...jsonIn(row, 'report', reportSchema),
        seenAt: read.instant(row, 'seen_at').toISOString(),
        lastQuarantine: quarantine && {
          ...quarantine,
          time: read.instant(row, 'quarantined_at').toISOString(),
        },
      };
    });
  }

  /** A row can be seconds old. If this process has heard from the replica since, it says what it heard. */
  freshen(known: KnownReplica, now: Date): KnownReplica {
    const visitor = this.visitors.get(known.id);
    if (visitor === undefined) return known;
    const seen = new Date(now.getTime() - (this.clock.nowMs() - visitor.seenMs));
    if (seen <= new Date(known.seenAt)) return known;
    const { probe } = visitor;
    const isNews = probe.quarantines !== known.quarantines && probe.lastQuarantine !== undefined;
    const seenAt = seen.toISOString();
    const lastQuarantine = isNews
      ? { ...probe.lastQuarantine, time: seenAt }
      : known.lastQuarantine;
    return { ...probe, seenAt, lastQuarantine };
  }

  /**
   * A MariaDB dump creates a table in one statement and fills it in another. A row that is added between the two ends
   * the restore half done, with a duplicate key. So a row that has gone, or that could not be written, is left to
   * the restore for a while. The transaction keeps the table from being replaced between the look and the write.
   */
  private async saveReports(due: readonly Report[]): Promise<Report[]> {
    const { database, tables, clock } = this;
    const { dialect } = database;
    const insertsFromMs = due.map(({ visitor }) => visitor.insertFromMs);
    for (const { visitor } of due) visitor.insertFromMs = undefined;

    return database.transaction('write', async (session) => {
      const ids = list(due.map(({ probe }) => probe.id));
      const found = await session.query(sql`SELECT id FROM ${tables.replica} WHERE id IN (${ids})`);
      const present = new Set(found.map((row) => read.text(row, 'id')));
      const nowMs = clock.nowMs();
      const writable: Report[] = [];
      for (const [n, report] of due.entries()) {
        const insertFromMs = insertsFromMs[n] ?? nowMs + RESTORE_GAP_MS;
        if (present.has(report.probe.id) || nowMs >= insertFromMs) writable.push(report);
        else report.visitor.insertFromMs = insertFromMs;
      }
      if (writable.length === 0) return writable;

      const rows = writable.map(
        ({ probe }) =>
          sql`(${probe.id}, ${JSON.stringify(reportSchema.parse(probe))}, ${dialect.now})`,
      );
      await session.execute(sql`
        INSERT INTO ${tables.replica} (id, report, seen_at) VALUES ${list(rows)}
        ${dialect.orUpdate('id', ['report', 'seen_at'])}`);
      return writable;
    });
  }

  private async saveQuarantine({ id, lastQuarantine, quarantines }: Probe): Promise<void> {
    if (lastQuarantine === undefined) return;
    // The count keeps a publisher that hears of an old quarantine from giving it a new time.
    const quarantine = JSON.stringify({ ...lastQuarantine, quarantines });
    await this.database.execute(sql`
      UPDATE ${this.tables.replica}
      SET quarantine = ${quarantine}, quarantined_at = ${this.database.dialect.now}
      WHERE id = ${id} AND (quarantine IS NULL OR quarantine <> ${quarantine})`);
  }

  private async prune(): Promise<void> {
    const { database, tables } = this;
    const [cutOff] = await database.query(sql`
      SELECT seen_at FROM ${tables.replica} ORDER BY seen_at DESC LIMIT 1 OFFSET ${MAX_REPLICA_ROWS}`);
    if (cutOff === undefined) return;
    await database.execute(
      sql`DELETE FROM ${tables.replica} WHERE seen_at < ${read.instant(cutOff, 'seen_at')}`,
    );
  }
}

function isDue({ probe, seenMs, saved }: Visitor): boolean {
  if (saved === undefined || seenMs - saved.atMs >= REFRESH_AFTER_MS) return true;
  if (probe.lake?.fault?.code !== saved.probe.lake?.fault?.code) return true;
  return (['state', 'streaming', 'natsDenied', 'quarantines', 'partial', 'audit'] as const).some(
    (f) => probe[f] !== saved.probe[f],
  );
}

function hasMoved({ probe, saved }: Visitor): boolean {
  return probe.position?.hash !== saved?.probe.position?.hash;
}

/** A lake writer probes as a replica does, and what is audited is its table. */
export function isLakeWriter({ lake }: Pick<Probe, 'lake'>): boolean {
  return lake !== undefined;
}

function jsonIn<T>(row: Row, column: string, schema: z.ZodType<T>): T | undefined {
  const json = parseJson(read.optionalText(row, column) ?? '');
  return json.ok ? schema.safeParse(json.value).data : undefined;
}
