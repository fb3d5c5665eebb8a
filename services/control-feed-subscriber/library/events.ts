import { setImmediate as nextTurn } from 'node:timers/promises';
import {
  ControlfeedError,
  quote,
  type Clock,
  type JsonObject,
} from '../../../shared/base/index.js';
import { describePosition, GENESIS } from '../../../shared/feed/index.js';
import type { Log } from '../../../shared/runtime/log.js';
import { inTrace } from '../../../shared/runtime/trace.js';
import { Warnings } from '../../../shared/runtime/warnings.js';
import { checkUnread, type LoadedSnapshot } from '../replica/records.js';
import type { Replica, ReplicaUpdate } from '../replica/replica.js';
import { UntoldChanges, type Transition } from './changes.js';
import type { ChangeEvent, ReadyEvent, UnreadyEvent } from './public-shapes.js';
import type { Upstream } from './upstream.js';

const MAX_CHECKED_AT_START = 250_000;

interface EventByName {
  readonly change: ChangeEvent<JsonObject>;
  readonly ready: ReadyEvent;
  readonly unready: UnreadyEvent;
}
export type EventName = keyof EventByName;
export type Listener<Name extends EventName> = (event: EventByName[Name]) => unknown;
type Untold = UntoldChanges<JsonObject>;

/** One function can listen twice. */
interface Listening<Name extends EventName> {
  readonly call: Listener<Name>;
  /** For a listener to changes. */
  untold: Untold | undefined;
}

/**
 * Applies updates to a replica, and tells its listeners. It does so outside the subscriber's own turn, so
 * that they can read the replica, or close it. Changes are told only while it is ready, and those of an
 * atomic source all in one turn.
 */
export class Events {
  private readonly listeners: { [Name in EventName]: Set<Listening<Name>> } = {
    change: new Set(),
    ready: new Set(),
    unready: new Set(),
  };
  private readonly warnings: Warnings;
  /** Listeners that are owed the same share one, so there is seldom more, and none while no one listens. */
  private readonly untold = new Set<Untold>();
  /** Until then no one can have read it, so whoever listens by then is told of all that it holds. */
  private hasBeenReady = false;
  private isToldReady = false;
  /** Why it stopped being ready, if that has yet to be told. It may be ready again by now. */
  private lapse: UnreadyEvent | undefined;
  private readyReason: ReadyEvent['reason'] = 'confirmed';
  private telling: Promise<void> | undefined;
  private cancelExpiry: (() => void) | undefined;

  constructor(
    private readonly replica: Replica,
    private readonly upstream: () => Upstream,
    private readonly clock: Clock,
    log: Log,
  ) {
    this.warnings = new Warnings(log, clock);
  }

  on<Name extends EventName>(name: Name, call: Listener<Name>): () => void {
    if (!Object.hasOwn(this.listeners, name)) {
      const message = `${quote(name)} is no event; there are 'change', 'ready' and 'unready'`;
      throw new ControlfeedError('INVALID_INPUT', message);
    }
    if (typeof call !== 'function')
      throw new ControlfeedError('INVALID_INPUT', 'a listener must be a function');
    const listener = { call, untold: name === 'change' ? this.untoldFromNow() : undefined };
    this.listeners[name].add(listener);
    return () => {
      this.listeners[name].delete(listener);
      const { untold } = listener;
      if (untold && ![...this.listeners.change].some((other) => other.untold === untold))
        this.untold.delete(untold);
    };
  }

  async prepare(snapshot: LoadedSnapshot<JsonObject>, signal: AbortSignal): Promise<void> {
    // Until then `size` may be too high, and `withheldKeys` takes long. Only a large source's first start is worth that.
    if (this.hasBeenReady || snapshot.table.present <= MAX_CHECKED_AT_START)
      await checkUnread(snapshot.table, () => !signal.aborted);
    for (const untold of this.untold) await untold.prepare(snapshot);
  }

  apply(update: ReplicaUpdate<JsonObject>): void {
    const { replica } = this;
    this.noteLapse();
    for (const untold of this.untold) untold.note(update);
    replica.apply(update);
    this.hasBeenReady ||= replica.isReady;
    if (update.type === 'replace')
      this.readyReason = update.isSaved === true ? 'warm-started' : 'bootstrapped';
    if (update.type === 'vouch') {
      this.cancelExpiry?.();
      this.tellAt(update.untilMs);
    }
    this.tellSoon();
  }

  /** Resolves once all that can be told has been. */
  told(): Promise<void> {
    return this.telling ?? Promise.resolve();
  }

  /** The replica has been closed. */
  async end(): Promise<void> {
    this.untold.clear();
    this.listeners.change.clear();
    await this.told();
    for (const listeners of Object.values(this.listeners)) listeners.clear();
  }

  /** A newcomer may have read the replica, so it must not hear what others are still owed, such as half a cut. */
  private untoldFromNow(): Untold {
    const [first] = this.untold;
    const isLevel = !this.hasBeenReady || (this.telling === undefined && this.isAllTold);
    if (first !== undefined && isLevel) return first;
    const untold = new UntoldChanges(() => this.replica.unchecked.table);
    if (!this.hasBeenReady) untold.noteAll();
    this.untold.add(untold);
    return untold;
  }

  private shareIfLevel(): void {
    if (this.untold.size < 2 || !this.isAllTold) return;
    const [first, ...others] = this.untold;
    for (const listener of this.listeners.change) listener.untold = first;
    for (const untold of others) this.untold.delete(untold);
  }

  private get isAllTold(): boolean {
    return [...this.untold].every(({ isEmpty }) => isEmpty);
  }

  private tellAt(untilMs: number): void {
    const { clock } = this;
    const leftMs = untilMs - clock.nowMs();
    if (leftMs <= 0 || leftMs === Infinity) return;
    this.cancelExpiry = clock.after(leftMs, () => {
      // A timer can be a little early.
      this.tellAt(untilMs);
      this.tellSoon();
    });
  }

  private noteLapse(): void {
    if (this.isToldReady && !this.replica.isReady) this.lapse ??= this.upstream().whyUnready();
  }

  private tellSoon(): void {
    if (this.telling !== undefined) return;
    // With no one to tell it is over at once, and whoever listens next hears only of what comes next.
    if (Object.values(this.listeners).every(({ size }) => size === 0)) {
      this.tellSome();
      return;
    }
    this.telling = Promise.resolve().then(async () => {
      // The global `setImmediate` would never call back under a test's fake timers.
      while (this.tellSome()) await nextTurn();
    });
  }

  /** Says whether there is more, for a later turn. */
  private tellSome(): boolean {
    const { replica } = this;
    do {
      this.noteLapse();
      const { lapse } = this;
      if (lapse !== undefined) {
        [this.lapse, this.isToldReady] = [undefined, false];
        this.tell('unready', lapse);
      }
      if (!replica.isReady) {
        for (const untold of this.untold) untold.merge();
        break;
      }
      this.tellChanges();
      if (!this.isAllTold) return true;
      this.tellReady();
      // A listener may have closed it or, in a test, changed it.
    } while (this.isBehind);
    this.shareIfLevel();
    this.telling = undefined;
    return false;
  }

  private get isBehind(): boolean {
    const { isReady } = this.replica;
    return this.lapse !== undefined || isReady !== this.isToldReady || !this.isAllTold;
  }

  private tellReady(): void {
    if (this.isToldReady || !this.replica.isReady) return;
    const { readyReason: reason } = this;
    [this.isToldReady, this.readyReason] = [true, 'confirmed'];
    const detail = `it is at ${describePosition(this.replica.unchecked.position ?? GENESIS)}`;
    this.tell('ready', { reason, detail });
  }

  private tellChanges(): void {
    const { isAtomic } = this.upstream();
    for (const untold of [...this.untold])
      for (const transition of untold.take(isAtomic)) this.tellChange(transition, untold);
  }

  private tellChange({ key, before, after, cause }: Transition<JsonObject>, untold: Untold): void {
    const { version, time, actor, traceContext } = cause;
    const previous = before?.record;
    const record = after?.record;
    const change: ChangeEvent<JsonObject> =
      record === undefined
        ? {
            key,
            previous,
            op: after === undefined ? 'delete' : 'withhold',
            record,
            version,
            time,
            actor,
          }
        : { key, previous, op: 'put', record, version, time, actor };
    inTrace(traceContext, () => this.tell('change', change, key, untold));
  }

  private tell<Name extends EventName>(
    name: Name,
    event: EventByName[Name],
    key?: string,
    untold?: Untold,
  ): void {
    Object.freeze(event);
    const onError = (error: unknown): void =>
      this.warnings.warn({ key, error }, `a ${name} listener failed`);
    const listeners = this.listeners[name];
    for (const listener of [...listeners]) {
      // An earlier one may have stopped it.
      if (listener.untold !== untold || !listeners.has(listener)) continue;
      const { call } = listener;
      try {
        const result = call(event);
        if (result instanceof Promise) result.catch(onError);
      } catch (error) {
        onError(error);
      }
    }
  }
}
