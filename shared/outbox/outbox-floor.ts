import { hasCode, sleep, type Clock } from '../base/index.js';
import type { Position } from '../feed/index.js';
import { positionIn } from '../journal/index.js';
import type { Tables } from '../schema/index.js';
import { read, serverOf, sql, type Database, type IdWatch, type Statement } from '../sql/index.js';

const INTERVAL_MS = 1000;
/** Beyond the cost of a round trip. At the usual poll interval, it is a fifteenth of a core. */
const SLOW_SCAN_MS = 1.5;
const SLOW_SCANS_IN_A_ROW = 3;
/** A scan from the very start waits for this many times its own cost. */
const SCAN_REST = 50;
const LEAST_RISE = 2000;

interface Head extends Position {
  readonly floor: number;
  readonly sequencedId: number;
}

/**
 * While a snapshot is held open, the server keeps every deleted row, and a look at the outbox must step over
 * them all. So for as long as that is slow, the head row names an id at or below which there is no row and
 * never will be. It is in the database, so that a restore takes it back along with the ids.
 */
export class OutboxFloor {
  value = 0;
  /** Of the last scan from the very start. */
  scanMs = 0;
  private roundTripMs = Infinity;
  private slowScans = 0;
  private nextScanMs = -Infinity;
  private candidate: { head: Head; watch: IdWatch; sinceMs: number } | undefined;

  constructor(
    private readonly database: Database,
    private readonly tables: Tables,
    private readonly clock: Clock,
  ) {}

  get isScanSlow(): boolean {
    return this.slowScans >= SLOW_SCANS_IN_A_ROW;
  }

  async step(signal: AbortSignal): Promise<void> {
    const head = await this.readHead();
    this.value = head.floor;
    const isWorthIt = head.floor > 0 || head.sequencedId >= LEAST_RISE;
    if (isWorthIt && this.clock.nowMs() >= this.nextScanMs) {
      const lowestId = await this.scan();
      // Only ids that began again, as after a TRUNCATE, can put a row under the floor.
      if (lowestId <= head.floor) await this.lower(sql`0`);
      else if (head.floor > 0 && this.slowScans === 0) await this.lower(sql`sequenced_id`);
    } else if (this.isScanSlow) {
      await this.raise(head);
    }
    await sleep(this.clock, this.isScanSlow ? INTERVAL_MS / 2 : INTERVAL_MS, signal);
  }

  private async readHead(): Promise<Head> {
    const [row = {}] = await this.database.query(
      sql`SELECT epoch, version, hash, outbox_floor, sequenced_id FROM ${this.tables.head}`,
    );
    return {
      ...positionIn(row),
      floor: read.integer(row, 'outbox_floor'),
      sequencedId: read.integer(row, 'sequenced_id'),
    };
  }

  private async scan(): Promise<number> {
    const { clock, tables } = this;
    const rows = await this.database.hold(async (session) => {
      const beforeMs = clock.nowMs();
      await session.query(sql`SELECT 1`);
      const startMs = clock.nowMs();
      const found = await session
        .query(sql`SELECT id FROM ${tables.outbox} ORDER BY id LIMIT 1`)
        .catch((error: unknown) => {
          // Too slow to finish is slow.
          if (session.loss?.kind === 'overdue' && hasCode(error, 'DATABASE_UNAVAILABLE')) return [];
          throw error;
        });
      // The least, so that a busy moment never passes for a quick scan.
      this.roundTripMs = Math.min(this.roundTripMs, startMs - beforeMs);
      this.scanMs = Math.max(0, clock.nowMs() - startMs - this.roundTripMs);
      return found;
    });
    this.slowScans =
      this.scanMs < SLOW_SCAN_MS / (this.isScanSlow ? 2 : 1) ? 0 : this.slowScans + 1;
    const restMs = this.isScanSlow ? Math.max(2 * INTERVAL_MS, SCAN_REST * this.scanMs) : 0;
    this.nextScanMs = clock.nowMs() + restMs;
    return rows[0] === undefined ? Infinity : read.integer(rows[0], 'id');
  }

  private async lower(sequencedId: Statement): Promise<void> {
    this.candidate = undefined;
    await this.database.transaction('write', (session) =>
      session.execute(
        sql`UPDATE ${this.tables.head} SET outbox_floor = 0, sequenced_id = ${sequencedId}`,
      ),
    );
    this.value = 0;
  }

  private async raise(now: Head): Promise<void> {
    const { database, tables, clock, candidate } = this;
    if (candidate === undefined) {
      if (now.sequencedId - now.floor < LEAST_RISE) return;
      const watch = await serverOf(database).watchIds(database, tables.outbox);
      this.candidate = { head: now, watch, sinceMs: clock.nowMs() };
      return;
    }
    const lowestId = await candidate.watch(now.floor, clock.nowMs() - candidate.sinceMs);
    if (lowestId === undefined) return;
    this.candidate = undefined;
    const floor = Math.min(candidate.head.sequencedId, lowestId - 1);
    if (floor <= now.floor) return;

    // A restore at any time since the watch began would have taken one of these away.
    const [first, last] = [candidate.head, await this.readHead()].map(
      ({ version, hash }) =>
        sql`EXISTS (SELECT 1 FROM ${tables.journal} AS entry WHERE entry.version = ${version} AND entry.hash = ${hash})`,
    );
    await database.transaction('write', (session) =>
      session.execute(sql`
        UPDATE ${tables.head} SET outbox_floor = ${floor}
        WHERE outbox_floor = ${now.floor} AND ${first ?? false} AND ${last ?? false}`),
    );
  }
}
