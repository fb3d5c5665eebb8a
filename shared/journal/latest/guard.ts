import {
  ControlfeedError,
  faultOf,
  hasCode,
  Wakeup,
  type Clock,
  type Fault,
} from '../../base/index.js';
import type { Position } from '../../feed/index.js';
import type { Log } from '../../runtime/log.js';
import type { LatestPages, LatestStore, LatestView } from './store.js';
import { addUp, sumOf } from './sum.js';

const IDLE_MS = 30_000;
/** A sum that was wrong with no row to blame is the work of an older publisher, which may still be running. */
const DISTRUST_MS = 60_000;

/** Turns one consistent read into bytes. It must read each key once, and end with a chunk that completes it. */
export type SnapshotFormat = (head: Position, pages: LatestPages) => AsyncIterable<Uint8Array>;

export class SumMismatch extends ControlfeedError {
  constructor() {
    super('JOURNAL_INCONSISTENT', 'the table latest does not match the journal; ask again');
  }
}

/** Sees to it that no snapshot is completed from a damaged `latest`, and mends one. */
export class LatestGuard {
  readonly counts = { mismatches: 0, mendedRows: 0 };
  lastMended: { readonly rows: number; readonly atMs: number } | undefined;
  /** Why the journal cannot stand in for `latest`. */
  fault: Fault | undefined;
  private due: 'if-unaudited' | 'audit' | undefined = 'if-unaudited';
  private distrustedUntilMs = -Infinity;
  private readonly wakeup: Wakeup;

  constructor(
    private readonly store: LatestStore,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {
    this.wakeup = new Wakeup(clock);
  }

  /** It may throw `SumMismatch` in place of the last chunk. The next call then reads the journal. */
  async *build(view: LatestView, format: SnapshotFormat): AsyncGenerator<Uint8Array> {
    const { head, runningSum, sumOffset } = view;
    if (sumOffset === undefined) this.suspect('if-unaudited');
    if (sumOffset === undefined || this.clock.nowMs() < this.distrustedUntilMs) {
      yield* format(head, view.folded);
      return;
    }

    let sum = 0;
    const summed: LatestPages = async function* (keyBytes) {
      for await (const page of view.stored(keyBytes)) {
        sum = sumOf(page, sum);
        yield page;
      }
    };
    let held: Uint8Array | undefined;
    for await (const chunk of format(head, summed)) {
      if (held !== undefined) yield held;
      held = chunk;
    }
    if (sum !== addUp(runningSum, sumOffset)) {
      this.counts.mismatches += 1;
      this.distrustedUntilMs = Infinity;
      this.suspect();
      throw new SumMismatch();
    }
    if (held !== undefined) yield held;
  }

  /** Has `latest` compared with the journal. */
  suspect(due: 'if-unaudited' | 'audit' = 'audit'): void {
    if (this.due !== 'audit') this.due = due;
    this.wakeup.wake();
  }

  async step(signal: AbortSignal): Promise<void> {
    const { due } = this;
    this.due = undefined;
    if (due === undefined) {
      await this.wakeup.wait(IDLE_MS, signal);
      return;
    }
    try {
      await this.audit(due === 'audit', signal);
      this.fault = undefined;
    } catch (error) {
      this.due ??= due;
      if (!hasCode(error, 'JOURNAL_INCONSISTENT')) throw error;
      this.fault = faultOf(error);
      this.log.error({ error }, 'latest cannot be compared with the journal');
      await new Wakeup(this.clock).wait(IDLE_MS, signal);
    }
  }

  private async audit(isSuspect: boolean, signal: AbortSignal): Promise<void> {
    const { store, clock, log } = this;
    let rows = 0;
    const offset = await store.read(async (view) => {
      if (!isSuspect && view.sumOffset !== undefined) return undefined;
      let sum = 0;
      for await (const page of view.audit()) {
        signal.throwIfAborted();
        sum = sumOf(page.rows, sum);
        if (page.damaged.length === 0) continue;
        await store.mend(page.range, page.damaged);
        this.counts.mendedRows += page.damaged.length;
        this.lastMended = { rows: (rows += page.damaged.length), atMs: clock.nowMs() };
      }
      return addUp(sum, -view.runningSum);
    });
    if (offset === undefined) return;
    await store.setSumOffset(offset);
    if (rows > 0) log.warn({ rows }, 'rows of latest were damaged, and have been rebuilt');
    if (this.distrustedUntilMs === Infinity)
      this.distrustedUntilMs = clock.nowMs() + (rows > 0 ? 0 : DISTRUST_MS);
  }
}
