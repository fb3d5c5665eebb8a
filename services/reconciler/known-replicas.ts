import { sleep, type Clock } from '../../shared/base/index.js';
import { isLakeWriter, SILENT_AFTER_MS } from '../../shared/publisher/index.js';
import type { Tables } from '../../shared/schema/index.js';
import { read, sql, type Session } from '../../shared/sql/index.js';

const NOTE_DELAY_MS = 2000;
const LOOK_INTERVAL_MS = 250;

/** Which replicas there are, by what the source has noted of their probes. */
export class KnownReplicas {
  constructor(
    private readonly session: Session,
    private readonly tables: Tables,
    private readonly clock: Clock,
  ) {}

  /** When each replica that probed within this time last did, in epoch milliseconds. */
  async seenWithin(ms: number): Promise<Map<string, number>> {
    const { session, tables } = this;
    const nowMs = await this.nowMs();
    const rows = await session.query(
      sql`SELECT id, report, seen_at FROM ${tables.replica} WHERE seen_at > ${new Date(nowMs - ms)} ORDER BY id`,
    );
    return new Map(
      rows
        .filter((row) => !isLakeWriter(row))
        .map((row) => [read.text(row, 'id'), Number(read.instant(row, 'seen_at'))]),
    );
  }

  /** Tells a replica that cannot be reached from one that has stopped, by waiting for its next probe. */
  async stillProbes(id: string, signal: AbortSignal): Promise<boolean> {
    // The last probe before a stop can be noted a moment after it.
    const sinceMs = (await this.nowMs()) + NOTE_DELAY_MS;
    for (let seenMs; (seenMs = (await this.seenWithin(SILENT_AFTER_MS)).get(id)) !== undefined;) {
      if (seenMs > sinceMs) return true;
      await sleep(this.clock, LOOK_INTERVAL_MS, signal);
      signal.throwIfAborted();
    }
    return false;
  }

  /** The database's clock, which is the one that the notes are on. */
  private async nowMs(): Promise<number> {
    const [row = {}] = await this.session.query(sql`SELECT ${this.session.dialect.now} AS now`);
    return Number(read.instant(row, 'now'));
  }
}
