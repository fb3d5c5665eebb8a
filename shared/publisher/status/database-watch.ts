import { sleep, type Clock } from '../../base/index.js';
import type { DatabaseTrouble } from '../../evidence/index.js';
import type { SourceDefinition } from '../../feed/index.js';
import type { OutboxFloor } from '../../outbox/index.js';
import { tablesOf } from '../../schema/index.js';
import { serverOf, tableName, type Database, type Statement } from '../../sql/index.js';

const INTERVAL_MS = 2000;
/** A commit that waits is seen only while there is one. */
const STANDBY_MEMORY_MS = 15_000;
/** A snapshot is worth naming at the first age, or at the second if it is slowing the outbox. */
const OLD_SNAPSHOT_SECONDS = 600;
const HARMFUL_SNAPSHOT_SECONDS = 5;
/** After a bulk load the server takes a while to clear rows away, with no snapshot to blame. */
const UNEXPLAINED_SECONDS = 60;
const HIDDEN = 'a transaction that only a login with the PROCESS privilege can see';

interface Sighting {
  readonly id: string;
  readonly holder: string;
  readonly sinceMs: number;
}

/** Watches for what slows or blocks a database that still answers, so that it can be named. */
export class DatabaseWatch {
  private lock: Sighting | undefined;
  private standby: { readonly sinceMs: number; readonly lastMs: number } | undefined;
  private snapshot: Sighting | undefined;
  private readonly written: readonly Statement[];

  constructor(
    private readonly database: Database,
    definition: SourceDefinition,
    private readonly floor: OutboxFloor,
    private readonly clock: Clock,
  ) {
    const { outbox, journal } = tablesOf(definition);
    this.written = [tableName(definition.table.name), outbox, journal];
  }

  get report(): DatabaseTrouble {
    const { lock, standby, snapshot } = this;
    const age = ({ sinceMs }: { sinceMs: number }): number => (this.clock.nowMs() - sinceMs) / 1000;
    const named = (
      one: Sighting | undefined,
      leastSeconds: number,
    ): DatabaseTrouble['tableLock'] =>
      one && age(one) >= leastSeconds ? { seconds: age(one), holder: one.holder } : undefined;
    const harmful = snapshot?.holder === HIDDEN ? UNEXPLAINED_SECONDS : HARMFUL_SNAPSHOT_SECONDS;
    return {
      // Seen twice, so that a lock which is held for a moment is not reported until the next look.
      tableLock: named(lock, (1.5 * INTERVAL_MS) / 1000),
      standbyWait: standby && { seconds: age(standby) },
      oldSnapshot: named(snapshot, this.floor.isScanSlow ? harmful : OLD_SNAPSHOT_SECONDS),
    };
  }

  async step(signal: AbortSignal): Promise<void> {
    const { database, clock } = this;
    const server = serverOf(database);
    const holder = await server.findTableLock(database, this.written);
    this.lock = holder === undefined ? undefined : this.again(this.lock, { id: 'lock', holder });

    const isWaiting = await server.isWaitingForStandby(database);
    const nowMs = clock.nowMs();
    if (isWaiting) this.standby = { sinceMs: this.standby?.sinceMs ?? nowMs, lastMs: nowMs };
    else if (nowMs - (this.standby?.lastMs ?? 0) > STANDBY_MEMORY_MS) this.standby = undefined;

    const found = await server.findOldestSnapshot(database);
    const unexplained = this.floor.isScanSlow ? { id: HIDDEN, holder: HIDDEN } : undefined;
    const oldest = found === 'hidden' ? unexplained : found;
    this.snapshot = oldest && this.again(this.snapshot, oldest);
    await sleep(clock, INTERVAL_MS, signal);
  }

  private again(
    before: Sighting | undefined,
    { id, holder, seconds = 0 }: { id: string; holder: string; seconds?: number },
  ): Sighting {
    const sinceMs = before?.id === id ? before.sinceMs : this.clock.nowMs() - seconds * 1000;
    return { id, holder, sinceMs };
  }
}
