import { ControlfeedError, Rounds, sleep, Wakeup, type Clock } from '../base/index.js';
import type { Entry } from '../feed/index.js';
import type { Journal, JournalStatus } from '../journal/index.js';
import type { Log } from '../runtime/log.js';
import { Pass, type PassOptions } from './pass.js';

const MAX_BATCH_ROWS = 4000;
const MAX_WAITING_PASSES = 1000;
const CROWDED_PASS_ROWS = 16;
const GATHER_PER_PASS_TIME = 3;
const MAX_GATHER_MS = 40;

export interface SequencerOptions extends PassOptions {
  readonly journal: Journal;
  readonly clock: Clock;
  readonly log: Log;
  readonly pollIntervalMs: number;
  /** Just after a poll has found rows. The simulation leaves it out, to keep rows waiting in the outbox. */
  readonly busyPollIntervalMs?: number;
  readonly batchRows?: number;
  /** Told of the newest entries of a pass, once they have committed. */
  readonly onAppended: (entries: readonly Entry[]) => void;
}

/**
 * Turns outbox rows into journal entries. It keeps no cursor: ids have holes and are not in commit
 * order, so it takes whatever is visible and deletes what it took. A late commit is simply taken later.
 */
export class Sequencer {
  readonly counts = { entries: 0, deadLetters: 0 };
  private readonly wakeup: Wakeup;
  private readonly passes = new Rounds<void, Pass>('passes', MAX_WAITING_PASSES, async () => {
    const pass = await this.pass();
    return () => pass;
  });
  private expectsRows = false;
  /** When a poll last found rows that no one had told it of. */
  private surprisedMs = -Infinity;

  constructor(private readonly options: SequencerOptions) {
    this.wakeup = new Wakeup(options.clock);
  }

  /** Says that rows were just committed, which saves them the wait for the next poll. */
  wake(): void {
    // A quick poll would get ahead of such news again and again, and so keep itself going.
    this.surprisedMs = -Infinity;
    this.wakeup.wake();
  }

  async step(signal: AbortSignal): Promise<void> {
    const { journal, clock } = this.options;
    const startMs = clock.nowMs();
    const hasRows = this.expectsRows || (await journal.hasOutboxRows());
    if (hasRows && !this.expectsRows) this.surprisedMs = startMs;
    const nextPollMs = startMs + pollGapMs(startMs - this.surprisedMs, this.options);
    this.expectsRows = false;
    const hasMore = hasRows && (await this.passThenGather(signal));
    this.expectsRows =
      hasMore || (await this.wakeup.wait(Math.max(0, nextPollMs - clock.nowMs()), signal));
  }

  /** The status, with a head that covers every change committed before the call. */
  async catchUp(timeoutMs: number): Promise<JournalStatus> {
    const { journal, clock } = this.options;
    const deadlineMs = clock.nowMs() + timeoutMs;
    return this.cover(await journal.status(), deadlineMs);
  }

  /** The same for a status that has just been read. It begins no pass after the deadline. */
  async cover(status: JournalStatus, deadlineMs: number): Promise<JournalStatus> {
    if (status.lastOutboxId === undefined) return status;
    for (;;) {
      const { head, coveredId } = await this.passes.ask();
      if (coveredId >= status.lastOutboxId) return { ...status, head };
      if (this.options.clock.nowMs() > deadlineMs) {
        throw new ControlfeedError('TIMEOUT', 'the source is still working through its outbox');
      }
    }
  }

  /**
   * Says whether rows were left. Much of a pass's cost is the same at any size, and is taken from the writers. So when
   * they crowd it, it lets their rows gather before the next. A probe does not wait for that.
   */
  private async passThenGather(signal: AbortSignal): Promise<boolean> {
    const { clock } = this.options;
    const startMs = clock.nowMs();
    const { coveredId, counts } = await this.passes.ask();
    if (coveredId !== Infinity) return true;
    if (counts.entries >= CROWDED_PASS_ROWS) {
      const gatherMs = GATHER_PER_PASS_TIME * (clock.nowMs() - startMs);
      await sleep(clock, Math.min(gatherMs, MAX_GATHER_MS), signal);
    }
    return false;
  }

  private async pass(): Promise<Pass> {
    const { log, onAppended, batchRows = MAX_BATCH_ROWS } = this.options;
    const pass = (await this.takePage(batchRows)) ?? (await this.takeCut(batchRows));
    this.counts.entries += pass.counts.entries;
    this.counts.deadLetters += pass.counts.deadLetters;
    for (const { version, reason } of pass.firstDeadLetters) {
      log.warn({ version, reason }, 'an outbox row became a dead letter');
    }
    const unlogged = pass.counts.deadLetters - pass.firstDeadLetters.length;
    if (unlogged > 0) log.warn({ rows: unlogged }, 'more outbox rows became dead letters');
    if (pass.lastEntries.length > 0) onAppended(pass.lastEntries);
    return pass;
  }

  /** Gives nothing, and changes nothing, where that could split a transaction of an atomic source. */
  private takePage(batchRows: number): Promise<Pass | undefined> {
    const { options } = this;
    return options.journal.withHeadLock(async (journal) => {
      const page = await journal.readOutbox(batchRows);
      if (options.definition.atomic && !page.complete) return undefined;
      return new Pass(journal, options).take(page);
    }, batchRows);
  }

  /**
   * A cut is all that the outbox holds at one moment, which is whole transactions. It is journalled in one
   * commit, so the head of an atomic source, and with it every probe and snapshot, is always at the end of one.
   */
  private takeCut(batchRows: number): Promise<Pass> {
    return this.options.journal.withStillOutbox(async (journal) => {
      const pass = await new Pass(journal, this.options).take(await journal.readOutbox(batchRows));
      while (pass.coveredId !== Infinity)
        await pass.take(await journal.readOutbox(batchRows, pass.coveredId));
      return pass;
    });
  }
}

/** Writes come in runs, so it looks again soon after finding some. The gap then grows with the quiet. */
function pollGapMs(
  quietMs: number,
  { pollIntervalMs, busyPollIntervalMs = pollIntervalMs }: SequencerOptions,
): number {
  return Math.min(pollIntervalMs, Math.max(busyPollIntervalMs, quietMs / 2));
}
