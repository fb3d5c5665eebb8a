import { ControlfeedError, Wakeup, type Clock } from '../base/index.js';
import {
  decodeDelta,
  describePosition,
  emptyFieldsOf,
  encodeDelta,
  FLOOR_MARK,
  follows,
  GENESIS,
  positionOf,
  samePosition,
  type Delta,
  type Entry,
  type ForeignCause,
  type Position,
  type SourceDefinition,
  type StreamWriter,
} from '../feed/index.js';
import {
  lookUp,
  presenceOf,
  raiseEpoch,
  type Journal,
  type JournalStatus,
} from '../journal/index.js';
import type { Log } from '../runtime/log.js';
import { actionFor, type LastMessage, type RelayMemory, type TailAction } from './tail.js';

const MAX_BATCH_ENTRIES = 4000;
const MAX_OFFERS = 3;
const TAIL_CHECK_INTERVAL_MS = 1000;

export interface RelayOptions {
  readonly definition: SourceDefinition;
  readonly journal: Journal;
  readonly stream: StreamWriter;
  readonly clock: Clock;
  readonly log: Log;
  readonly batchEntries?: number;
}

/** The entry after `position` goes to the stream sequence after `sequence`. */
interface Cursor {
  readonly sequence: number;
  readonly position: Position;
  /**
   * Whether the stream itself shows this pairing. If not, a rival may have chosen another, so one
   * entry goes alone and the loser reads the tail. Two pipelines would interleave.
   */
  readonly agreed: boolean;
  readonly origin: string;
  /** The position is the replay floor, and the stream may end before it. */
  readonly isAtFloor?: boolean;
}

/**
 * Copies the journal to the stream. Its cursor is the stream's last message, so there is nothing of its
 * own to go stale, and any number of relays may run: the expected sequence lets one of them win each place.
 */
export class Relay {
  readonly counts = {
    published: 0,
    restores: 0,
    refills: 0,
    foreign: { junk: 0, 'other-database': 0, 'other-history': 0 },
  };
  /** The newest entry that is known to have reached the stream. */
  published: Position | undefined;
  /** When a message that is not in the journal was last seen, which is every second if it is the tail. */
  lastForeign: { readonly cause: ForeignCause; readonly atMs: number } | undefined;

  private readonly wakeup: Wakeup;
  private cursor: Cursor | undefined;
  /** Oldest first. Each goes on from the one before, so the journal has them all if it has the last. */
  private offers: (readonly Entry[])[] = [];
  private mayBeBehind = true;
  private nextTailCheckMs = 0;
  /** It gives way only to an entry that comes after it, or the proof of a restore would be lost. */
  private witnessed: Position | undefined;
  private phase: 'starting' | 'running' = 'starting';
  private lastForeignSequence: number | undefined;

  constructor(private readonly options: RelayOptions) {
    this.wakeup = new Wakeup(options.clock);
  }

  /** Hands over entries that this process has just committed, which saves reading them back. */
  offer(entries: readonly Entry[]): void {
    const [last, first] = [this.offers.at(-1)?.at(-1), entries[0]];
    const goesOn = last === undefined || (first !== undefined && follows(last, first));
    if (goesOn && this.offers.length < MAX_OFFERS) this.offers.push(entries);
    else this.mayBeBehind = true;
    this.wakeup.wake();
  }

  async step(signal: AbortSignal): Promise<void> {
    // Whatever fails below leaves no cursor, so the next step reads the tail. So does a busy relay from
    // time to time: a rebuilt database can continue the chain, and only its status has the new origin.
    const known = this.options.clock.nowMs() < this.nextTailCheckMs ? this.cursor : undefined;
    this.cursor = undefined;
    const cursor = known ?? (await this.locate());
    const entries = await this.nextEntries(cursor);
    const [first] = entries;

    if (first === undefined) {
      const untilCheckMs = this.nextTailCheckMs - this.options.clock.nowMs();
      if (await this.wakeup.wait(Math.max(0, untilCheckMs), signal)) this.cursor = cursor;
    } else if (follows(cursor.position, first)) {
      this.cursor = await this.publish(cursor, cursor.agreed ? entries : [first]);
    } else if (known === undefined) {
      // The cursor is fresh, so reading the tail once more at full speed would not help.
      const message = `the entry after ${describePosition(cursor.position)} does not link to it`;
      throw new ControlfeedError('JOURNAL_INCONSISTENT', message);
    }
  }

  private async nextEntries(cursor: Cursor): Promise<readonly Entry[]> {
    // An offer that does not follow shows that a rival has been at work, or a restore.
    if (!this.mayBeBehind) return this.offers.shift() ?? [];
    const { version } = cursor.position;
    this.offers = this.offers.filter(([first]) => (first?.version ?? 0) > version);
    const next = this.offers[0]?.[0];
    if (next !== undefined && follows(cursor.position, next)) return this.offers.shift() ?? [];
    if (next?.version === version + 1) this.offers = [];

    const { journal, batchEntries = MAX_BATCH_ENTRIES } = this.options;
    this.mayBeBehind = false;
    const missing = (this.offers[0]?.[0]?.version ?? Infinity) - version - 1;
    const entries = await journal.entriesAfter(version, Math.min(batchEntries, missing));
    this.mayBeBehind ||= entries.length > 0;
    return entries;
  }

  private async publish(cursor: Cursor, entries: readonly Entry[]): Promise<Cursor | undefined> {
    const { definition, stream } = this.options;
    const { sequence, origin } = cursor;
    const position = positionOf(entries.at(-1) ?? cursor.position);
    if (await this.passesLostEntry([cursor.position, ...entries], position)) return undefined;
    this.witness(position);

    const usual = { origin, ...(cursor.isAtFloor === true && FLOOR_MARK) };
    const ofEpoch = { ...usual, ...emptyFieldsOf(definition) };
    const messages = {
      length: entries.length,
      *[Symbol.iterator]() {
        for (const entry of entries)
          yield encodeDelta(definition, entry, entry.op === 'epoch' ? ofEpoch : usual);
      },
    };
    const outcome = await stream.publish(sequence, messages);
    if (!outcome.last) return undefined;
    this.published = position;
    this.counts.published += entries.length;
    this.mayBeBehind ||= !cursor.agreed;

    if (!outcome.first) {
      // Someone took the first place, and the rest fitted after it: a rival, or a foreign writer.
      const delta = deltaIn(await stream.read(sequence + 1));
      if (delta === undefined || !follows(cursor.position, delta)) {
        this.countForeign(sequence + 1, delta, origin);
      }
    }
    return { sequence: sequence + entries.length, position, agreed: true, origin };
  }

  /** A batch that starts behind the witnessed entry, as a refill does, may be of another history. */
  private async passesLostEntry(batch: readonly Position[], last: Position): Promise<boolean> {
    const { witnessed } = this;
    if (witnessed === undefined || last.version <= witnessed.version) return false;
    if (batch.some((position) => samePosition(position, witnessed))) return false;
    return (await presenceOf(this.options.journal, witnessed)) === 'absent';
  }

  /** Works out from the stream's tail where to go on. */
  private async locate(): Promise<Cursor> {
    const { definition, journal, stream, clock } = this.options;
    const offered = this.offers.at(-1)?.at(-1);
    this.mayBeBehind = true;
    const { sequence, message } = await stream.tail();
    let status = await journal.status();
    const delta = deltaIn(message);
    const tail = lastMessageOf(definition, message, delta, status.origin);
    // One read, so that a restore cannot come between the answers.
    const asked = [delta, this.witnessed, this.published, offered].filter(
      (one) => one !== undefined,
    );
    const found = await lookUp(journal, asked);
    if (offered !== undefined && found(offered) !== 'present') this.offers = [];
    if (this.published !== undefined && found(this.published) === 'absent')
      this.published = undefined;

    const decide = (phase: RelayMemory['phase']): TailAction =>
      actionFor(
        tail,
        { ...status, presenceOf: found },
        { phase, witnessed: this.witnessed, published: this.published },
      );
    let action = decide(this.phase);
    while (action.type === 'begin-epoch') {
      status = await this.startNewEpoch(action.lost);
      action = decide('restored');
    }
    this.phase = 'running';
    this.nextTailCheckMs = clock.nowMs() + TAIL_CHECK_INTERVAL_MS;

    const { origin, head, replayFloor } = status;
    switch (action.type) {
      case 'continue':
        this.published = action.after;
        this.witness(action.after);
        return { sequence, position: action.after, agreed: true, origin };
      case 'refill': {
        if (action.cause === 'empty' && head.version > 0) this.counts.refills += 1;
        const position = await this.positionAt(action.from - 1);
        if (action.cause === 'restore') {
          this.published = position;
          this.lastForeignSequence = sequence;
        }
        const isAtFloor = replayFloor > 0 && position.version === replayFloor;
        return { sequence, position, agreed: false, origin, isAtFloor };
      }
      case 'pass-over': {
        this.countForeign(sequence, delta, origin);
        const position = action.after ?? (await this.positionAt(Math.max(0, head.version - 1)));
        return { sequence, position, agreed: false, origin };
      }
    }
  }

  private async startNewEpoch(lost: Position): Promise<JournalStatus> {
    const { journal, log } = this.options;
    const reason = `the journal lacks ${describePosition(lost)}, which was published`;
    // A rival that noticed first has already left the lost epoch behind.
    const { head, raised } = await journal.withHeadLock(async (locked) =>
      locked.head.epoch > lost.epoch
        ? { head: locked.head, raised: false }
        : { head: await raiseEpoch(locked, { actor: 'relay', reason, lost }), raised: true },
    );
    if (raised) {
      this.counts.restores += 1;
      log.warn({ lost, epoch: head.epoch }, 'the database was restored, so a new epoch begins');
    }
    // A second restore can undo the new epoch before anything of it has been published.
    this.witnessed = positionOf(head);
    this.published = undefined;
    return journal.status();
  }

  private async positionAt(version: number): Promise<Position> {
    const [position] =
      version === 0 ? [GENESIS] : await this.options.journal.positionsAt([version]);
    if (position !== undefined) return position;
    throw new ControlfeedError('JOURNAL_INCONSISTENT', `the journal has no version ${version}`);
  }

  private witness(position: Position): void {
    if (position.version > (this.witnessed?.version ?? 0)) this.witnessed = position;
  }

  private countForeign(sequence: number, delta: Delta | undefined, origin: string): void {
    let cause: ForeignCause = 'junk';
    if (delta?.origin !== undefined) {
      cause = delta.origin === origin ? 'other-history' : 'other-database';
    }
    this.lastForeign = { cause, atMs: this.options.clock.nowMs() };
    if (sequence === this.lastForeignSequence) return;
    this.lastForeignSequence = sequence;
    this.counts.foreign[cause] += 1;
    this.options.log.warn(
      { sequence, cause },
      'the stream has a message that is not in the journal',
    );
  }
}

function deltaIn(message: Uint8Array | undefined): Delta | undefined {
  const delta = message && decodeDelta(message);
  return delta?.ok ? delta.value : undefined;
}

function lastMessageOf(
  { predecessor }: SourceDefinition,
  message: Uint8Array | undefined,
  delta: Delta | undefined,
  origin: string,
): LastMessage {
  if (message === undefined) return { kind: 'none' };
  if (delta !== undefined)
    return { kind: 'delta', position: delta, isOwn: (delta.origin ?? origin) === origin };
  const epoch = predecessor?.epochOf(message);
  return epoch === undefined ? { kind: 'junk' } : { kind: 'predecessor', epoch };
}
