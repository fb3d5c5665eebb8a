import {
  ControlfeedError,
  faultOf,
  hasCode,
  invariant,
  type Fault,
  type JsonObject,
} from '../../../shared/base/index.js';
import {
  decodeDelta,
  MAX_EVIDENCE_CHARACTERS,
  presenceIn,
  type Delta,
  type Position,
  type Presence,
  type ProbeAnswer,
  type Quarantine,
  type ReplicaState,
} from '../../../shared/feed/index.js';
import { Warnings } from '../../../shared/runtime/warnings.js';
import type { LastKnown } from '../replica/last-known.js';
import { Records } from '../replica/records.js';
import { Barrier, SYNC_TIMEOUT_MS } from './barrier.js';
import type { Confirmation, SentProbe } from './confirmation.js';
import { discard, Holdings, type Candidate } from './holdings.js';
import { transition } from './machine.js';
import type { SubscriberOptions } from './options.js';
import { Prober } from './prober.js';
import { initialState, type Effect, type Event, type State } from './state.js';
import { nextWakeMs } from './turn.js';

const PROBE_INTERVAL_MS = 1000;
/** A replica that lives on the journal is up to three intervals behind, and must still be in its bound. */
const MIN_PROBES_PER_BOUND = 5;
const MAX_BUFFER_BYTES = 32 * 1024 * 1024;

/** Follows one source. It does the I/O that the machine asks for, and decides nothing. */
export class ControlFeedSubscriber<R extends JsonObject = JsonObject> {
  /** The source says this with each probe. */
  isAtomic = false;
  readonly counts = {
    bootstraps: 0,
    warmStarts: 0,
    resumes: 0,
    overflows: 0,
    leftBehind: 0,
    quarantines: { gap: 0, 'epoch-change': 0, fork: 0, malformed: 0, 'snapshot-invalid': 0 },
    deltas: { stream: 0, journal: 0 },
    refusedRecords: 0,
  };
  lastQuarantine: Quarantine | undefined;
  /** The last failure to get something from the source, since the replica was last confirmed. */
  fault: Fault | undefined;
  /** Resolves once the saved state has been read, or found wanting. */
  loaded: Promise<void> = Promise.resolve();

  private state: State;
  private readonly inbox: Event[] = [];
  private readonly holdings: Holdings<R>;
  private readonly prober: Prober<R>;
  private readonly barrier: Barrier;
  private readonly warnings: Warnings;
  private readonly stopping = new AbortController();
  private consumer: AbortController | undefined;
  private download: AbortController | undefined;
  private candidate: Candidate<R> | undefined;
  private timer: { readonly atMs: number; cancel(): void } | undefined;
  private confirmedMs: number;
  private vouchedUntilMs = -Infinity;

  constructor(private readonly options: SubscriberOptions<R>) {
    const { definition, clock, log, maxStalenessMs, maxBufferBytes = MAX_BUFFER_BYTES } = options;
    const probeIntervalMs = Math.min(PROBE_INTERVAL_MS, maxStalenessMs / MIN_PROBES_PER_BOUND);
    this.state = initialState({ probeIntervalMs, maxBufferBytes }, options.cache !== undefined);
    this.barrier = new Barrier(definition.name, clock);
    this.warnings = new Warnings(log, clock);
    this.confirmedMs = clock.nowMs();
    const records = new Records(definition, options.view ?? {}, (key, refusal) => {
      this.counts.refusedRecords += 1;
      this.warnings.warn({ key, refusal }, 'a record was refused, so its key is withheld');
    });
    this.holdings = new Holdings(options, records);
    this.prober = new Prober(options);
  }

  get lastKnown(): Pick<LastKnown<R>, 'find'> {
    return this.holdings.lastKnown;
  }

  get phase(): ReplicaState {
    const { quarantined, track } = this.state;
    if (quarantined) return 'quarantined';
    if (track?.confirmed === undefined) return 'bootstrapping';
    return this.options.clock.nowMs() < this.vouchedUntilMs ? 'live' : 'stale';
  }

  /** Since the replica was last known to be current, or since the start if it never was. */
  get stalenessMs(): number {
    return this.options.clock.nowMs() - this.confirmedMs;
  }

  get isPastBound(): boolean {
    return this.stalenessMs >= this.options.maxStalenessMs;
  }

  /** It holds a saved state, which may be of any age, and has yet to reach a head. */
  get isCatchingUp(): boolean {
    const { track } = this.state;
    return track?.failedReads !== undefined && track.confirmed === undefined;
  }

  get isStreaming(): boolean {
    return this.state.bootstrap.step === 'streaming';
  }

  get quarantines(): number {
    return Object.values(this.counts.quarantines).reduce((sum, count) => sum + count);
  }

  /** A key's one spelling. The source says which with each probe, and so before any read is answered. */
  spellKey(key: string): string {
    return this.holdings.spellKey(key);
  }

  start(): void {
    if (this.state.bootstrap.step === 'opening') this.loaded = this.recall();
    this.dispatch({ type: 'tick' });
  }

  /** Resolves once the replica holds everything that was committed before the call, or all of some keys. */
  async sync(timeoutMs: number = SYNC_TIMEOUT_MS, keys?: readonly string[]): Promise<void> {
    this.stopping.signal.throwIfAborted();
    const confirmed = this.barrier.wait(this.state.probe.nextId, timeoutMs, keys);
    this.dispatch({ type: 'sync' });
    await confirmed;
  }

  /** Asks the source. The answer is not the machine's to hear, so it confirms nothing. */
  async presenceOf(position: Position): Promise<Presence> {
    return presenceIn(await this.sendProbe(position));
  }

  stop(): void {
    const reason = new ControlfeedError('STOPPING', 'the subscriber has stopped');
    this.stopping.abort(reason);
    this.timer?.cancel();
    this.perform({ type: 'abandon' });
    this.vouch({});
    this.barrier.fail(reason);
  }

  private dispatch(event: Event): void {
    const { clock } = this.options;
    // An effect may raise an event at once. That waits until the other effects have begun.
    if (this.stopping.signal.aborted || this.inbox.push(event) > 1) return;
    for (let next: Event | undefined = event; next !== undefined; next = this.inbox[0]) {
      const moment = { nowMs: clock.nowMs(), random: clock.random() };
      const { state, effects } = transition(this.state, next, moment);
      if (this.state.bootstrap.step === 'resuming' && state.bootstrap.step === 'streaming')
        this.counts.resumes += 1;
      this.state = state;
      for (const effect of effects) this.perform(effect);
      this.inbox.shift();
    }

    const atMs = nextWakeMs(this.state);
    if (atMs === this.timer?.atMs) return;
    this.timer?.cancel();
    this.timer = undefined;
    if (atMs === Infinity) return;
    const cancel = clock.after(Math.max(0, atMs - clock.nowMs()), () => {
      this.timer = undefined;
      this.dispatch({ type: 'tick' });
    });
    this.timer = { atMs, cancel };
  }

  private perform(effect: Effect): void {
    const { cache, log } = this.options;
    switch (effect.type) {
      case 'subscribe':
        this.subscribe(effect.attempt);
        break;
      case 'unsubscribe':
        this.consumer?.abort();
        break;
      case 'load-snapshot':
        this.loadSnapshot(effect.attempt);
        break;
      case 'abandon':
        this.consumer?.abort();
        this.download?.abort();
        discard(this.takeCandidate());
        break;
      case 'probe':
        this.probe(effect.position);
        break;
      case 'read-journal':
        this.readJournal(effect.readId, effect.after);
        break;
      case 'install':
        this.install();
        break;
      case 'pass-over':
        discard(this.takeCandidate());
        cache?.refuse(effect.reason);
        break;
      case 'forget':
        this.holdings.forget(effect.detail);
        break;
      case 'apply':
        this.holdings.advance(effect.deltas);
        this.counts.deltas[effect.via] += effect.deltas.length;
        break;
      case 'confirm':
        this.holdings.confirm(effect.confirmed);
        this.vouch(effect.confirmed);
        this.barrier.confirm(effect.confirmed);
        break;
      case 'quarantine':
        this.counts.quarantines[effect.fault.reason] += 1;
        this.lastQuarantine = effect.fault;
        this.vouch({});
        log.warn({ quarantine: effect.fault }, `quarantined for ${effect.fault.reason}`);
        break;
      case 'overflow':
        this.counts.overflows += 1;
        log.info({}, 'a cut is too large to hold back, so a snapshot is fetched in its place');
        break;
      case 'left-behind':
        this.counts.leftBehind += 1;
        log.info({}, 'the entries that it lacks are pruned or erased, so a snapshot is fetched');
        break;
    }
  }

  private takeCandidate(): Candidate<R> | undefined {
    const { candidate } = this;
    this.candidate = undefined;
    return candidate;
  }

  private install(): void {
    const candidate = this.takeCandidate();
    invariant(candidate !== undefined, 'a snapshot is loaded before it is installed');
    // After an overflow the old records are still being served, and these may be older.
    if (this.vouchedUntilMs > -Infinity) this.vouch({});
    this.holdings.install(candidate, this.stopping.signal);
    const { position, table } = candidate.snapshot;
    const isWarm = candidate.base?.isSaved === true;
    this.counts[isWarm ? 'warmStarts' : 'bootstraps'] += 1;
    const message = isWarm ? 'started from the saved state' : 'bootstrapped';
    this.options.log.info({ ...position, count: table.present }, message);
  }

  private vouch({ whole, partial }: Confirmation): void {
    const { apply, maxStalenessMs } = this.options;
    const endOf = (probe?: SentProbe): number => (probe?.sentMs ?? -Infinity) + maxStalenessMs;
    const newest = partial?.probe ?? whole;
    if (newest !== undefined) {
      this.confirmedMs = newest.sentMs;
      this.fault = undefined;
    }
    const doubt = partial && { keys: new Set(partial.keys), untilMs: endOf(whole) };
    this.vouchedUntilMs = endOf(newest);
    apply({ type: 'vouch', untilMs: this.vouchedUntilMs, doubt });
  }

  private subscribe(attempt: number): void {
    const { signal } = (this.consumer = new AbortController());
    const onLost = (error: unknown): void => {
      if (!signal.aborted) this.warn('there is no consumer on the stream', error);
      this.dispatch({ type: 'consumer-failed', attempt });
    };
    const onMessages = (messages: readonly Uint8Array[]): void => this.receive(attempt, messages);
    this.options.stream
      .subscribe({ onMessages, onLost }, signal)
      .then(() => this.dispatch({ type: 'subscribed', attempt }), onLost);
  }

  private receive(attempt: number, messages: readonly Uint8Array[]): void {
    const deltas: Delta[] = [];
    for (const bytes of messages) {
      const delta = decodeDelta(bytes);
      if (!delta.ok) {
        const message = new TextDecoder().decode(bytes.subarray(0, MAX_EVIDENCE_CHARACTERS));
        const fault = { reason: 'malformed', detail: excerpt(delta.reason), message } as const;
        this.dispatch({ type: 'bad-feed', attempt, fault });
        return;
      }
      deltas.push(delta.value);
    }
    this.dispatch({ type: 'deltas', attempt, deltas });
  }

  private async recall(): Promise<void> {
    const { signal } = this.stopping;
    const saved = await this.holdings.recall(signal);
    if (signal.aborted) discard(saved);
    else this.candidate = saved;
    const found = saved && { at: saved.snapshot.position, maxBehind: saved.maxBehind };
    this.dispatch({ type: 'cache-read', found });
  }

  private loadSnapshot(attempt: number): void {
    const download = (this.download = new AbortController());
    const finish = (event: Event, candidate?: Candidate<R>): void => {
      if (download.signal.aborted) {
        discard(candidate);
        return;
      }
      download.abort();
      this.candidate = candidate;
      this.dispatch(event);
    };
    this.holdings.download(download.signal).then(
      (loaded) =>
        finish({ type: 'snapshot-loaded', attempt, at: loaded.snapshot.position }, loaded),
      (error: unknown) => {
        if (hasCode(error, 'SNAPSHOT_INVALID')) {
          const fault = { reason: 'snapshot-invalid', detail: excerpt(error.message) } as const;
          finish({ type: 'bad-feed', attempt, fault });
        } else {
          if (!download.signal.aborted) this.noteFault('the snapshot could not be loaded', error);
          finish({ type: 'snapshot-failed', attempt });
        }
      },
    );
  }

  private sendProbe(position: Position | undefined): Promise<ProbeAnswer> {
    const { phase: state, isStreaming: streaming, quarantines, lastQuarantine } = this;
    const report = { position, state, streaming, quarantines, lastQuarantine };
    return this.prober.send(report, this.stopping.signal);
  }

  private probe(position: Position | undefined): void {
    this.sendProbe(position).then(
      (answer) => {
        this.holdings.spellAs(answer.keySpelling ?? []);
        this.isAtomic = answer.atomic === true;
        this.dispatch({ type: 'probe-answered', answer });
      },
      (error: unknown) => {
        this.noteFault('the probe failed', error);
        this.dispatch({ type: hasCode(error, 'SUPERSEDED') ? 'superseded' : 'probe-failed' });
      },
    );
  }

  private readJournal(readId: number, after: number): void {
    this.options.feed.journal(after, this.stopping.signal).then(
      (deltas) => this.dispatch({ type: 'journal-read', readId, deltas }),
      (error: unknown) => {
        if (hasCode(error, 'HISTORY_GONE')) {
          this.dispatch({ type: 'journal-gone', readId });
          return;
        }
        this.noteFault('the journal could not be read', error);
        this.dispatch({ type: 'journal-read', readId, deltas: [] });
      },
    );
  }

  private noteFault(message: string, error: unknown): void {
    this.fault = faultOf(error);
    this.warn(message, error);
  }

  private warn(message: string, error: unknown): void {
    if (!this.stopping.signal.aborted) this.warnings.warn({ error }, message);
  }
}

function excerpt(text: string): string {
  return text.slice(0, MAX_EVIDENCE_CHARACTERS);
}
