/**
 * Every decision that a subscriber makes. It does no I/O and reads no clock.
 *
 * 1. The consumer exists before the snapshot or the head is asked for, so no delta falls between them.
 * 2. A snapshot is served only after a probe has found its position in the journal.
 * 3. A delta is applied only if it links to the hash before it.
 * 4. A replica is confirmed only by a probe whose head it has reached, as of when that probe was sent.
 * 5. Evidence of a bad feed drops the track at once. A broker or source that is away never does.
 * 6. A snapshot is loaded only when there is no track. So the position goes back only through a quarantine.
 */
import { backoffMs } from '../../../shared/base/index.js';
import {
  describePosition,
  type Delta,
  type Position,
  type ProbeAnswer,
  type Quarantine,
} from '../../../shared/feed/index.js';
import { itemsOf, withBatch } from './batches.js';
import type { SentProbe } from './confirmation.js';
import type { AttemptEvent, DeltaBuffer, Effect, Event, Moment, State, Via } from './state.js';
import { advance, beginTrail, meetHead, revoke, trackAt, type Track } from './track.js';

/** After this long without a consumer, a replica that has no state bootstraps from the source alone. */
const BROKER_PATIENCE_MS = 2000;
/** A consumer that has lasted this long starts the backoff afresh. */
const STABLE_AFTER_MS = 10_000;
/** Behind a backlog it takes a later probe to confirm each one, so they come this much more often. */
const HURRY = 4;
const EMPTY_BUFFER: DeltaBuffer = { deltas: undefined, bytes: 0 };

export function transition(
  state: State,
  event: Event,
  moment: Moment,
): { state: State; effects: Effect[] } {
  const turn = new Turn(state, moment);
  turn.handle(event);
  turn.resumeIfCaughtUp();
  turn.startWhatIsDue();
  return turn;
}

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
class Turn {
  readonly effects: Effect[] = [];

  constructor(
    public state: State,
    private readonly moment: Moment,
  ) {}

  handle(event: Event): void {
    const { probe, journal, track } = this.state;
    switch (event.type) {
      case 'tick':
        break;
      case 'sync':
        this.probeSoon();
        break;
      case 'probe-answered':
        this.set({ probe: { ...probe, inFlight: undefined } });
        if (probe.inFlight !== undefined) this.onAnswer(event.answer, probe.inFlight);
        break;
      case 'probe-failed':
        this.onProbeFailed(track);
        break;
      case 'superseded':
        this.onProbeFailed(track && revoke(track));
        this.set({}, { type: 'confirm', confirmed: {} });
        break;
      case 'journal-read':
        if (event.readId === journal.readId) this.onJournalPage(event.deltas);
        break;
      default:
        if (event.attempt === this.state.attempt) this.onAttemptEvent(event);
    }
  }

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
      const vetting = bootstrap.step === 'vetting';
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

  private onAttemptEvent(event: AttemptEvent): void {
    const { bootstrap, track } = this.state;
    switch (event.type) {
      case 'subscribed':
        if (bootstrap.step !== 'subscribing') break;
        this.set({ brokerAwaySinceMs: undefined });
        if (track === undefined) this.loadSnapshot(EMPTY_BUFFER);
        else this.resume();
        break;
      case 'consumer-failed':
        this.onConsumerFailed();
        break;
      case 'deltas':
        this.onDeltas(event.deltas);
        break;
      case 'snapshot-loaded':
        if (bootstrap.step !== 'loading') break;
        this.set({ bootstrap: { step: 'vetting', buffer: bootstrap.buffer, at: event.at } });
        this.probeSoon();
        break;
      case 'snapshot-failed':
        this.tryAgainLater();
        break;
      case 'bad-feed':
        this.quarantine(event.fault);
        break;
    }
  }

  private onConsumerFailed(): void {
    const { bootstrap, track, brokerAwaySinceMs = this.moment.nowMs } = this.state;
    const outOfPatience = this.moment.nowMs - brokerAwaySinceMs >= BROKER_PATIENCE_MS;
    this.set({ brokerAwaySinceMs });
    if (bootstrap.step === 'loading' || bootstrap.step === 'vetting') {
      this.goOnWithoutConsumer(bootstrap);
    } else if (bootstrap.step === 'subscribing' && track === undefined && outOfPatience) {
      this.loadSnapshot(undefined);
    } else {
      this.tryAgainLater();
    }
  }

  private onDeltas(deltas: readonly Delta[]): void {
    const { bootstrap, limits } = this.state;
    if (bootstrap.step === 'streaming') this.follow(deltas, 'stream');
    // Any that come before the snapshot is asked for are in it.
    if (!('buffer' in bootstrap) || bootstrap.buffer === undefined) return;

    const bytes = deltas.reduce((sum, delta) => sum + delta.bytes, bootstrap.buffer.bytes);
    const buffer = { deltas: withBatch(bootstrap.buffer.deltas, deltas), bytes };
    if (bytes <= limits.maxBufferBytes) this.set({ bootstrap: { ...bootstrap, buffer } });
    else if (bootstrap.step === 'resuming') this.tryAgainLater();
    else this.goOnWithoutConsumer(bootstrap);
  }

  private onProbeFailed(track: Track | undefined): void {
    this.set({
      probe: { ...this.state.probe, inFlight: undefined },
      track: track && { ...track, trail: undefined },
    });
  }

  private onJournalPage(deltas: readonly Delta[]): void {
    this.follow(deltas, 'journal');
    const { journal, track, limits } = this.state;
    if (track === undefined) return;
    // A page that was empty, or was dropped as of an earlier epoch, would only come again.
    const reachedItsEnd = (deltas.at(-1)?.version ?? Infinity) <= track.position.version;
    const notBeforeMs = this.moment.nowMs + (reachedItsEnd ? 0 : limits.probeIntervalMs);
    this.set({ journal: { ...journal, busy: false, notBeforeMs } });
  }

  private onAnswer(answer: ProbeAnswer, probe: SentProbe & { vets: number | undefined }): void {
    const { attempt, bootstrap, track, limits } = this.state;
    if (answer.pending !== undefined && answer.pending.keys === undefined)
      this.probeSoon(probe.sentMs + limits.probeIntervalMs / HURRY);
    if (probe.vets === attempt && bootstrap.step === 'vetting') {
      if (answer.known) this.install(bootstrap.at, bootstrap.buffer, answer, probe);
      else this.quarantine(notInJournal("the snapshot's", bootstrap.at));
    } else if (track !== undefined) {
      if (bootstrap.step === 'resuming' && probe.id >= bootstrap.probeId)
        this.set({ bootstrap: { ...bootstrap, through: bootstrap.through ?? answer.version } });
      if (answer.known) this.hear(track, answer, probe);
      else this.quarantine(notInJournal("the replica's", track.trail?.from ?? track.position));
    }
  }

  private install(
    at: Position,
    buffer: DeltaBuffer | undefined,
    answer: ProbeAnswer,
    probe: SentProbe,
  ): void {
    const { attempt } = this.state;
    const track = beginTrail(trackAt(at, answer.origin));
    this.set({ track }, { type: 'install' });
    this.hear(track, answer, probe);
    if (this.state.attempt !== attempt) return;
    if (buffer === undefined) this.tryAgainLater();
    else this.stream(buffer);
  }

  private hear(track: Track, answer: ProbeAnswer, probe: SentProbe): void {
    const verdict = meetHead(track, answer, probe, this.moment.nowMs);
    if ('fault' in verdict) this.quarantine(verdict.fault);
    else this.moveTo(verdict.track);
  }

  private follow(deltas: readonly Delta[], via: Via): void {
    if (this.state.track === undefined) return;
    const verdict = advance(this.state.track, deltas);
    if ('fault' in verdict) {
      this.quarantine(verdict.fault);
      return;
    }
    if (verdict.applied.length > 0) this.set({}, { type: 'apply', deltas: verdict.applied, via });
    this.moveTo(verdict.track);
  }

  private moveTo(track: Track): void {
    const { confirmed } = track;
    const isNews = confirmed !== undefined && confirmed !== this.state.track?.confirmed;
    if (isNews) this.set({ track, quarantined: false }, { type: 'confirm', confirmed });
    else this.set({ track });
  }

  private quarantine(fault: Quarantine): void {
    const { journal } = this.state;
    const forgotten = { ...journal, readId: journal.readId + 1, busy: false };
    this.set(
      { track: undefined, quarantined: true, journal: forgotten },
      { type: 'quarantine', fault },
    );
    this.tryAgainLater();
    // The source is told at once, in case this process does not last.
    this.probeSoon();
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
  private goOnWithoutConsumer(
    bootstrap: Extract<State['bootstrap'], { step: 'loading' | 'vetting' }>,
  ): void {
    this.set({ bootstrap: { ...bootstrap, buffer: undefined } }, { type: 'unsubscribe' });
  }

  private tryAgainLater(): void {
    const { nowMs, random } = this.moment;
    const { attempt, bootstrap } = this.state;
    const wasStable =
      bootstrap.step === 'streaming' && nowMs - bootstrap.sinceMs >= STABLE_AFTER_MS;
    const failures = wasStable ? 1 : this.state.failures + 1;
    const waiting = { step: 'waiting', untilMs: nowMs + backoffMs(failures, random) } as const;
    this.set({ attempt: attempt + 1, failures, bootstrap: waiting }, { type: 'abandon' });
  }

  private probeSoon(byMs = this.moment.nowMs): void {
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
