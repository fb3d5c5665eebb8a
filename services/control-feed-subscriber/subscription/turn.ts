/** The moves that the machine's table is made of, and the work that falls due between events. */
import { backoffMs } from '../../../shared/base/index.js';
import {
  describePosition,
  presenceIn,
  type Delta,
  type Position,
  type ProbeAnswer,
  type Quarantine,
} from '../../../shared/feed/index.js';
import { itemsOf, withBatch } from './batches.js';
import type { SentProbe } from './confirmation.js';
import { isStuck, objectionsTo, withFailedRead } from './saved-state.js';
import {
  DUE_AT_ONCE,
  type Bootstrap,
  type BootstrapAt,
  type DeltaBuffer,
  type Effect,
  type Moment,
  type SavedState,
  type State,
} from './state.js';
import {
  advance,
  beginTrail,
  meetHead,
  release,
  revoke,
  trackAt,
  type Track,
  type Via,
} from './track.js';

/** After this long without a consumer, a replica that has no state bootstraps from the source alone. */
const BROKER_PATIENCE_MS = 2000;
/** A consumer that has lasted this long starts the backoff afresh. */
const STABLE_AFTER_MS = 10_000;
/** Behind a backlog it takes a later probe to confirm each one, so they come this much more often. */
const HURRY = 4;
const EMPTY_BUFFER: DeltaBuffer = { deltas: undefined, bytes: 0 };

/** When the machine next needs a `tick`. */
export function nextWakeMs(state: State): number {
  return Math.min(bootstrapDueMs(state), probeDueMs(state), journalDueMs(state));
}

function bootstrapDueMs({ bootstrap }: State): number {
  return bootstrap.step === 'waiting' ? bootstrap.untilMs : Infinity;
}

function probeDueMs({ probe }: State): number {
  return probe.inFlight === undefined ? probe.dueMs : Infinity;
}

function journalDueMs({ track, journal, bootstrap, limits }: State): number {
  const target = track?.targets[0];
  if (target === undefined || journal.busy) return Infinity;
  const patienceMs = bootstrap.step === 'streaming' ? limits.probeIntervalMs : 0;
  return Math.max(journal.notBeforeMs, target.heardMs + patienceMs);
}

/** The working copy for one transition. The state that it starts from is never changed. */
export class Turn {
  readonly effects: Effect[] = [];

  constructor(
    public state: State,
    private readonly moment: Moment,
  ) {}

  resumeIfCaughtUp(): void {
    const { bootstrap, track } = this.state;
    if (bootstrap.step !== 'resuming') return;
    if ((track?.position.version ?? 0) >= (bootstrap.through ?? Infinity))
      this.stream(bootstrap.buffer);
  }

  startWhatIsDue(): void {
    const { nowMs } = this.moment;
    const { attempt, bootstrap, track, probe, journal, limits } = this.state;

    if (bootstrapDueMs(this.state) <= nowMs) {
      this.set({ bootstrap: { step: 'subscribing' } }, { type: 'subscribe', attempt });
    }
    if (probeDueMs(this.state) <= nowMs) {
      const vetting = bootstrap.step === 'vetting' || bootstrap.step === 'recalling';
      const inFlight = { id: probe.nextId, sentMs: nowMs, vets: vetting ? attempt : undefined };
      this.set(
        {
          probe: { nextId: probe.nextId + 1, dueMs: nowMs + limits.probeIntervalMs, inFlight },
          track: track && beginTrail(track),
        },
        { type: 'probe', position: vetting ? bootstrap.at : track?.position },
      );
    }
    if (track !== undefined && journalDueMs(this.state) <= nowMs) {
      const readId = journal.readId + 1;
      this.set(
        { journal: { ...journal, readId, busy: true } },
        { type: 'read-journal', readId, after: track.position.version },
      );
    }
  }

  /** With a consumer, a replica that has a track resumes, and one that has none loads a snapshot. */
  useConsumer(): void {
    this.set({ brokerAwaySinceMs: undefined });
    if (this.state.track === undefined) this.loadSnapshot(EMPTY_BUFFER);
    else this.resume();
  }

  noteBrokerAway(): this {
    this.set({ brokerAwaySinceMs: this.state.brokerAwaySinceMs ?? this.moment.nowMs });
    return this;
  }

  waitForBrokerOrGoWithout(): void {
    const { track, brokerAwaySinceMs = Infinity } = this.state;
    const outOfPatience = this.moment.nowMs - brokerAwaySinceMs >= BROKER_PATIENCE_MS;
    if (track === undefined && outOfPatience) this.loadSnapshot(undefined);
    else this.tryAgainLater();
  }

  /** Says whether there was room. A step with no consumer takes none, and needs none. */
  buffer(deltas: readonly Delta[], step: Extract<Bootstrap, { buffer: unknown }>): boolean {
    if (step.buffer === undefined) return true;
    const bytes = deltas.reduce((sum, delta) => sum + delta.bytes, step.buffer.bytes);
    if (bytes > this.state.limits.maxBufferBytes) return false;
    this.set({
      bootstrap: { ...step, buffer: { deltas: withBatch(step.buffer.deltas, deltas), bytes } },
    });
    return true;
  }

  beginVetting(at: Position, buffer: DeltaBuffer | undefined): void {
    this.set({ bootstrap: { step: 'vetting', buffer, at } });
    this.probeSoon();
  }

  beginRecalling(found: SavedState | undefined): void {
    this.set({ bootstrap: found === undefined ? DUE_AT_ONCE : { step: 'recalling', ...found } });
    if (found !== undefined) this.probeSoon();
  }

  forgetProbe(track = this.state.track): void {
    this.set({
      probe: { ...this.state.probe, inFlight: undefined },
      track: track && { ...withFailedRead(track, false), trail: undefined },
    });
  }

  close(): void {
    this.forgetProbe(this.state.track && revoke(this.state.track));
    this.set({}, { type: 'confirm', confirmed: {} });
  }

  followJournal(readId: number, deltas: readonly Delta[]): void {
    if (readId !== this.state.journal.readId) return;
    this.follow(deltas, 'journal');
    const { journal, track, limits } = this.state;
    if (track === undefined) return;
    // A page that was empty, or was dropped as of an earlier epoch, would only come again.
    const reachedItsEnd = (deltas.at(-1)?.version ?? Infinity) <= track.position.version;
    const notBeforeMs = this.moment.nowMs + (reachedItsEnd ? 0 : limits.probeIntervalMs);
    this.set({
      journal: { ...journal, busy: false, notBeforeMs },
      track: withFailedRead(track, deltas.length === 0),
    });
  }

  leaveBehind(readId: number): void {
    if (readId === this.state.journal.readId) this.dropTrack({ type: 'left-behind' });
  }

  /** An answer about the track. Those since a new consumer was made say how far to resume. */
  checkTrack(answer: ProbeAnswer, resuming?: BootstrapAt['resuming']): void {
    const probe = this.endProbe(answer);
    const { track } = this.state;
    if (probe === undefined || track === undefined) return;
    if (resuming !== undefined && probe.id >= resuming.probeId) {
      const through = Math.min(resuming.through ?? Infinity, answer.version);
      this.set({ bootstrap: { ...resuming, through } });
    }
    if (presenceIn(answer) !== 'absent') this.hear(track, answer, probe);
    else this.quarantine(notInJournal("the replica's", track.trail?.from ?? track.position));
    if (this.state.track !== undefined && isStuck(this.state.track))
      this.dropTrack({ type: 'pass-over', reason: 'the journal after it cannot be read' });
  }

  vetSnapshot(answer: ProbeAnswer, { at, buffer }: BootstrapAt['vetting']): void {
    const probe = this.endProbe(answer);
    if (probe?.vets !== this.state.attempt) return;
    if (answer.known) this.install(at, buffer, answer, probe);
    else if (answer.pruned === true) this.tryAgainLater();
    else this.quarantine(notInJournal("the snapshot's", at));
  }

  /** One that fails is no evidence of a bad feed: the history may have changed long before this start. */
  vetSavedState(answer: ProbeAnswer, saved: SavedState): void {
    const probe = this.endProbe(answer);
    if (probe?.vets !== this.state.attempt) return;
    const objections = objectionsTo(saved, answer);
    this.set({ bootstrap: DUE_AT_ONCE }, ...objections);
    if (objections.length === 0)
      this.beginTrack({ ...trackAt(saved.at, answer.origin), failedReads: 0 }, answer, probe);
  }

  private endProbe({ pending }: ProbeAnswer): State['probe']['inFlight'] {
    const { probe, limits } = this.state;
    const { inFlight } = probe;
    this.set({ probe: { ...probe, inFlight: undefined } });
    if (inFlight !== undefined && pending !== undefined && pending.keys === undefined)
      this.probeSoon(inFlight.sentMs + limits.probeIntervalMs / HURRY);
    return inFlight;
  }

  private install(
    at: Position,
    buffer: DeltaBuffer | undefined,
    answer: ProbeAnswer,
    probe: SentProbe,
  ): void {
    const { attempt } = this.state;
    this.beginTrack(trackAt(at, answer.origin), answer, probe);
    if (this.state.attempt !== attempt) return;
    if (buffer === undefined) this.tryAgainLater();
    else this.stream(buffer);
  }

  private beginTrack(fresh: Track, answer: ProbeAnswer, probe: SentProbe): void {
    const track = beginTrail(fresh);
    this.set({ track }, { type: 'install' });
    this.hear(track, answer, probe);
  }

  private hear(track: Track, answer: ProbeAnswer, probe: SentProbe): void {
    const verdict = meetHead(track, answer, probe, this.moment.nowMs);
    if ('fault' in verdict) this.quarantine(verdict.fault);
    else this.moveTo(verdict.track);
  }

  follow(deltas: readonly Delta[], via: Via): void {
    if (this.state.track === undefined) return;
    const verdict = advance(this.state.track, deltas, via);
    if (verdict === 'left-behind') this.dropTrack({ type: verdict });
    else if ('fault' in verdict) this.quarantine(verdict.fault);
    else this.moveTo(verdict.track);
  }

  /** The replica is given the deltas up to a head before it is confirmed by that head. */
  private moveTo(moved: Track): void {
    const released = release(moved);
    if (released !== undefined)
      this.set({}, { type: 'apply', deltas: released.deltas, via: released.via });
    const track = released?.track ?? moved;
    const { confirmed } = track;
    const isNews = confirmed !== undefined && confirmed !== this.state.track?.confirmed;
    if (isNews) this.set({ track, quarantined: false }, { type: 'confirm', confirmed });
    else this.set({ track });
    if ((track.heldBack?.bytes ?? 0) > this.state.limits.maxBufferBytes)
      this.dropTrack({ type: 'overflow' });
  }

  quarantine(fault: Quarantine): void {
    this.set({ quarantined: true });
    this.dropTrack({ type: 'quarantine', fault });
    if (fault.reason === 'fork' || fault.reason === 'epoch-change')
      this.set({}, { type: 'forget', detail: fault.detail });
    // The source is told at once, in case this process does not last.
    this.probeSoon();
  }

  private dropTrack(why: Effect): void {
    const { journal } = this.state;
    const forgotten = { ...journal, readId: journal.readId + 1, busy: false };
    this.set({ track: undefined, journal: forgotten }, why);
    this.tryAgainLater();
  }

  private resume(): void {
    const probeId = this.state.probe.nextId;
    this.set({
      bootstrap: { step: 'resuming', buffer: EMPTY_BUFFER, probeId, through: undefined },
    });
    this.probeSoon();
  }

  private stream(buffer: DeltaBuffer): void {
    this.set({ bootstrap: { step: 'streaming', sinceMs: this.moment.nowMs } });
    this.follow(itemsOf(buffer.deltas), 'stream');
  }

  private loadSnapshot(buffer: DeltaBuffer | undefined): void {
    const { attempt } = this.state;
    this.set({ bootstrap: { step: 'loading', buffer } }, { type: 'load-snapshot', attempt });
  }

  /** The snapshot is still worth having: the journal carries on from it until the next consumer. */
  goOnWithoutConsumer(bootstrap: BootstrapAt['loading' | 'vetting']): void {
    this.set({ bootstrap: { ...bootstrap, buffer: undefined } }, { type: 'unsubscribe' });
  }

  tryAgainLater(): void {
    const { nowMs, random } = this.moment;
    const { attempt, bootstrap } = this.state;
    const wasStable =
      bootstrap.step === 'streaming' && nowMs - bootstrap.sinceMs >= STABLE_AFTER_MS;
    const failures = wasStable ? 1 : this.state.failures + 1;
    const waiting = { step: 'waiting', untilMs: nowMs + backoffMs(failures, random) } as const;
    this.set({ attempt: attempt + 1, failures, bootstrap: waiting }, { type: 'abandon' });
  }

  probeSoon(byMs = this.moment.nowMs): void {
    const { probe } = this.state;
    this.set({ probe: { ...probe, dueMs: Math.min(probe.dueMs, byMs) } });
  }

  private set(changes: Partial<State>, ...effects: Effect[]): void {
    this.state = { ...this.state, ...changes };
    this.effects.push(...effects);
  }
}

function notInJournal(whose: string, position: Position): Quarantine {
  return { reason: 'fork', detail: `the journal lacks ${whose} ${describePosition(position)}` };
}
