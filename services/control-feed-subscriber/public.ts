/** `controlfeed/subscriber`: a replica in the caller's own process. It loads no database code. */
import { ControlfeedError, hasCode } from '../../shared/base/index.js';
import { keyText, timeoutOf } from '../../shared/feed/index.js';
import type {
  ConnectionOptions,
  DeepReadonly,
  JsonObject,
  Key,
  Position,
  SourceDefinition,
  WaitOptions,
} from '../../shared/feed/public.js';
import { connectBroker } from '../../shared/jetstream/index.js';
import { createHost, type OwnedHost } from '../../shared/runtime/host.js';
import { embeddedLog } from '../../shared/runtime/log.js';
import { overlay, Settings } from '../../shared/runtime/settings.js';
import { Warnings } from '../../shared/runtime/warnings.js';
import { Feeds } from './feeds.js';
import { Changes, type Transition } from './replica/change-events.js';
import { Replica as Records } from './replica/replica.js';
import { SYNC_TIMEOUT_MS, type ControlFeedSubscriber } from './subscription/subscriber.js';

const READY_TIMEOUT_MS = 30_000;

export interface SubscribeOptions extends ConnectionOptions {
  /** Of the source's service: the definition's own URL setting. */
  readonly url?: string;
  /** `CONTROLFEED_TOKEN`. */
  readonly token?: string;
  /** `REPLICA_ID`. */
  readonly id?: string;
  /** `MAX_STALENESS_MS`. */
  readonly maxStalenessMs?: number;
}

export type ChangeEvent<R> = {
  readonly key: string;
  /** Absent if the key was absent or withheld. */
  readonly previous: DeepReadonly<R> | undefined;
} & (
  | { readonly op: 'put'; readonly record: DeepReadonly<R> }
  | { readonly op: 'delete' | 'withhold'; readonly record: undefined }
);

/**
 * A source's records, in memory. Every read throws `REPLICA_NOT_READY` unless the replica has been
 * confirmed current within its bound, so an answer is never silently old. Records are frozen.
 */
export interface Replica<R, K extends string = never> extends Iterable<[string, DeepReadonly<R>]> {
  readonly isReady: boolean;
  readonly state: 'bootstrapping' | 'live' | 'stale' | 'quarantined' | 'closed';
  /** Of what it holds, ready or not. */
  readonly position: Position | undefined;
  /** How many keys are present. */
  readonly size: number;
  /**
   * `undefined` means that the key does not exist. Throws `RECORD_WITHHELD` if that cannot be told, and
   * `REPLICA_NOT_READY` while the key has a change, older than the bound, that the source cannot journal.
   */
  get(key: Key<R, K>): DeepReadonly<R> | undefined;
  has(key: Key<R, K>): boolean;
  /** These give what is present at the moment of the call, however slowly they are then read. */
  entries(): IterableIterator<[string, DeepReadonly<R>]>;
  keys(): IterableIterator<string>;
  values(): IterableIterator<DeepReadonly<R>>;
  /** The keys that iteration leaves out, because their newest change could not be read, or is overdue. */
  withheldKeys(): string[];
  /** Tells of each change to a key, a bootstrap's too. Returns the way to stop. */
  on(event: 'change', listener: (change: ChangeEvent<R>) => unknown): () => void;
  /** Resolves once reads are answered, and rejects with the reason if they are not in 30 seconds. */
  ready(options?: WaitOptions): Promise<void>;
  /** Resolves once it holds all that was committed before the call, and rejects after 5 seconds. */
  sync(options?: WaitOptions): Promise<void>;
  /** Prometheus text. */
  metrics(): Promise<string>;
  close(): Promise<void>;
}

/** Starts a replica. It waits for its servers by itself, and keeps the process alive until it is closed. */
export function subscribe<R extends JsonObject, K extends string>(
  definition: SourceDefinition<R, K>,
  options?: SubscribeOptions,
): Replica<R, K>;
// The records are frozen all the way down, which the compiler cannot see in an R that it does not know.
export function subscribe(
  definition: SourceDefinition,
  options: SubscribeOptions = {},
): Replica<JsonObject, string> {
  const settings = new Settings(
    overlay(options.env ?? process.env, {
      [definition.settings.serviceUrl]: options.url,
      CONTROLFEED_TOKEN: options.token,
      REPLICA_ID: options.id,
      MAX_STALENESS_MS: options.maxStalenessMs,
      NATS_ADDRESS: options.nats,
      CONTROLFEED_NAMESPACE: options.namespace,
    }),
  );
  const host = createHost(settings, embeddedLog(settings, options.logTo));
  return host.orStop(() => new EmbeddedReplica(definition, host));
}

type Listener = (change: ChangeEvent<JsonObject>) => unknown;

class EmbeddedReplica implements Replica<JsonObject, string> {
  readonly #definition: SourceDefinition;
  readonly #host: OwnedHost;
  readonly #records: Records;
  readonly #changes: Changes<JsonObject>;
  readonly #subscriber: ControlFeedSubscriber;
  readonly #warnings: Warnings;
  #listeners: readonly { readonly listener: Listener }[] = [];

  constructor(definition: SourceDefinition, host: OwnedHost) {
    this.#definition = definition;
    this.#host = host;
    this.#records = new Records(definition.name, host.clock);
    this.#changes = new Changes(this.#records);
    this.#warnings = new Warnings(host.log.child({ source: definition.name }), host.clock);
    this.#subscriber = new Feeds(host, connectBroker(host)).follow(definition, this.#records, {
      apply: (update) => this.#changes.apply(update),
    });
    this.#subscriber.start();
  }

  get isReady(): boolean {
    return this.#records.isReady;
  }

  get state(): Replica<JsonObject>['state'] {
    return this.#host.supervisor.signal.aborted ? 'closed' : this.#subscriber.phase;
  }

  get position(): Position | undefined {
    const { position } = this.#records.unchecked;
    return position && { ...position };
  }

  get size(): number {
    const table = this.#records.current();
    const stale = [...this.#records.staleKeys].filter((key) => table.get(key)?.record);
    return table.present - stale.length;
  }

  get(key: Key<JsonObject, string>): JsonObject | undefined {
    const text = keyText(this.#definition, key);
    const record = this.#records.get(text);
    if (record !== undefined) return record;
    const spelled = this.#subscriber.spellKey(text);
    return spelled === text ? undefined : this.#records.get(spelled);
  }

  has(key: Key<JsonObject, string>): boolean {
    return this.get(key) !== undefined;
  }

  entries(): IterableIterator<[string, JsonObject]> {
    return this.#collect((key, record): [string, JsonObject] => [key, record]).values();
  }

  keys(): IterableIterator<string> {
    return this.#collect((key) => key).values();
  }

  values(): IterableIterator<JsonObject> {
    return this.#collect((_, record) => record).values();
  }

  [Symbol.iterator](): IterableIterator<[string, JsonObject]> {
    return this.entries();
  }

  withheldKeys(): string[] {
    const table = this.#records.current();
    const keys = new Set(this.#records.staleKeys);
    if (table.withheld > 0)
      for (const [key, { record }] of table.entries()) if (record === undefined) keys.add(key);
    return [...keys];
  }

  on(event: string, listener: Listener): () => void {
    if (event !== 'change')
      throw new ControlfeedError('INVALID_INPUT', "the only event is 'change'");
    const entry = { listener };
    this.#listen([...this.#listeners, entry]);
    return () => this.#listen(this.#listeners.filter((other) => other !== entry));
  }

  async ready(options: WaitOptions = {}): Promise<void> {
    const { clock } = this.#host;
    const deadlineMs = clock.nowMs() + timeoutOf(options, READY_TIMEOUT_MS);
    while (!this.isReady) await this.#sync(Math.max(1, Math.round(deadlineMs - clock.nowMs())), []);
  }

  async sync(options: WaitOptions = {}): Promise<void> {
    await this.#sync(timeoutOf(options, SYNC_TIMEOUT_MS));
  }

  metrics(): Promise<string> {
    return this.#host.metrics.scrape();
  }

  close(): Promise<void> {
    this.#subscriber.stop();
    this.#listen([]);
    return this.#host.stop();
  }

  async #sync(timeoutMs: number, keys?: readonly string[]): Promise<void> {
    try {
      await this.#subscriber.sync(timeoutMs, keys);
    } catch (error) {
      const { fault } = this.#subscriber;
      if (!hasCode(error, 'REPLICA_NOT_READY') || fault === undefined) throw error;
      throw new ControlfeedError(error.code, `${error.message}: ${fault.message}`);
    }
  }

  #collect<T>(pick: (key: string, record: JsonObject) => T): T[] {
    const picked: T[] = [];
    const { staleKeys } = this.#records;
    for (const [key, { record }] of this.#records.current().entries()) {
      if (record !== undefined && !staleKeys.has(key)) picked.push(pick(key, record));
    }
    return picked;
  }

  #listen(listeners: readonly { readonly listener: Listener }[]): void {
    this.#listeners = listeners;
    this.#changes.tell =
      listeners.length === 0 ? undefined : (transition) => this.#tell(transition);
  }

  #tell({ key, before, after }: Transition<JsonObject>): void {
    const common = { key, previous: before?.record };
    const change: ChangeEvent<JsonObject> = Object.freeze(
      after?.record === undefined
        ? { ...common, op: after === undefined ? 'delete' : 'withhold', record: undefined }
        : { ...common, op: 'put', record: after.record },
    );
    const onError = (error: unknown): void =>
      this.#warnings.warn({ key, error }, 'a change listener failed');
    for (const { listener } of this.#listeners) {
      try {
        const result = listener(change);
        if (result instanceof Promise) result.catch(onError);
      } catch (error) {
        onError(error);
      }
    }
  }
}
