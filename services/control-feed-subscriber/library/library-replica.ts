import {
  ControlfeedError,
  quote,
  type Clock,
  type JsonObject,
  type OptionChecker,
} from '../../../shared/base/index.js';
import { keyText, timeoutOf, WAIT_OPTIONS } from '../../../shared/feed/index.js';
import type { Key, Position, SourceDefinition, WaitOptions } from '../../../shared/feed/public.js';
import type { Log } from '../../../shared/runtime/log.js';
import { recordIn, Replica as Records } from '../replica/replica.js';
import type { ReadonlyTable } from '../replica/table.js';
import { isTerm, type View } from '../replica/view.js';
import { SYNC_TIMEOUT_MS } from '../subscription/barrier.js';
import { Events, type EventName, type Listener } from './events.js';
import type { IndexTypes, LastKnownRecord, Replica, ViewOptions } from './public-shapes.js';
import type { Upstream } from './upstream.js';

const READY_TIMEOUT_MS = 30_000;

/** What an upstream is given to work with. Its updates go through `events`. */
export interface Downstream {
  readonly records: Records;
  readonly view: View<JsonObject>;
  readonly events: Pick<Events, 'apply' | 'prepare'>;
}

export interface LibraryReplicaSetup {
  readonly definition: SourceDefinition;
  readonly options: ViewOptions<JsonObject, IndexTypes>;
  readonly clock: Clock;
  readonly log: Log;
  readonly checker: OptionChecker;
  /** It must apply no update before it has returned. */
  readonly connect: (downstream: Downstream) => Upstream;
}

/** Every rule of reading and listening, so that a test's replica has the same as a real one. */
export class LibraryReplica implements Replica<JsonObject, string, IndexTypes> {
  readonly #definition: SourceDefinition;
  readonly #clock: Clock;
  readonly #checker: OptionChecker;
  readonly #records: Records;
  readonly #events: Events;
  readonly #upstream: Upstream;
  readonly #indexNames: readonly string[];

  constructor({ definition, options, clock, log, checker, connect }: LibraryReplicaSetup) {
    const view = viewOf(options);
    this.#definition = definition;
    this.#clock = clock;
    this.#checker = checker;
    this.#indexNames = view.indexes?.map(({ name }) => name) ?? [];
    this.#records = new Records(definition.name, clock);
    this.#events = new Events(this.#records, () => this.#upstream, clock, log);
    this.#upstream = connect({ records: this.#records, view, events: this.#events });
  }

  get isReady(): boolean {
    return this.#records.isReady;
  }

  get state(): Upstream['phase'] {
    return this.#upstream.phase;
  }

  get position(): Position | undefined {
    const { position } = this.#records.unchecked;
    return position && { ...position };
  }

  get size(): number {
    const { table, staleKeys } = this.#forManyKeys();
    return table.present - [...staleKeys].filter((key) => table.get(key)?.record).length;
  }

  get(key: Key<JsonObject, string>): JsonObject | undefined {
    const text = keyText(this.#definition, key);
    const record = this.#records.get(text);
    if (record !== undefined) return record;
    const spelled = this.#upstream.spellKey(text);
    return spelled === text ? undefined : this.#records.get(spelled);
  }

  has(key: Key<JsonObject, string>): boolean {
    return this.get(key) !== undefined;
  }

  lastKnown(key: Key<JsonObject, string>): LastKnownRecord<JsonObject> {
    const { lastKnown } = this.#upstream;
    const text = keyText(this.#definition, key);
    const asGiven = lastKnown.find(text);
    const spelled = asGiven.held === undefined ? this.#upstream.spellKey(text) : text;
    const { held, ageMs } = spelled === text ? asGiven : lastKnown.find(spelled);
    return { record: recordIn(spelled, held), ageMs: Math.max(ageMs, asGiven.ageMs) };
  }

  entries(): IterableIterator<[string, JsonObject]> {
    return this.#collect((key, record): [string, JsonObject] => [key, record]);
  }

  keys(): IterableIterator<string> {
    const { table, staleKeys } = this.#forManyKeys();
    const withheld = new Set(table.withheldKeys());
    return [...table.keys()].filter((key) => !withheld.has(key) && !staleKeys.has(key)).values();
  }

  values(): IterableIterator<JsonObject> {
    return this.#collect((_, record) => record);
  }

  [Symbol.iterator](): IterableIterator<[string, JsonObject]> {
    return this.entries();
  }

  by(name: string, value: unknown): JsonObject[] {
    const place = this.#indexNames.indexOf(name);
    if (place === -1) {
      const names = this.#indexNames.join(', ') || 'none';
      throw new ControlfeedError('INVALID_INPUT', `${quote(name)} is no index; it has ${names}`);
    }
    // Anything else would pass for a value that no record has.
    if (!isTerm(value))
      throw new ControlfeedError('INVALID_INPUT', 'an index finds by text, a number or a boolean');
    const { table, staleKeys } = this.#forManyKeys();
    const found: JsonObject[] = [];
    for (const key of table.keysBy(place, value)) {
      const record = staleKeys.has(key) ? undefined : table.get(key)?.record;
      if (record !== undefined) found.push(record);
    }
    return found;
  }

  withheldKeys(): string[] {
    const table = this.#records.current();
    return [...new Set([...this.#records.staleKeys, ...table.withheldKeys()])];
  }

  on<Name extends EventName>(event: Name, listener: Listener<Name>): () => void {
    return this.#events.on(event, listener);
  }

  loaded(): Promise<void> {
    return this.#upstream.loaded;
  }

  async ready(options: WaitOptions = {}): Promise<void> {
    this.#checker.check('ready', options, WAIT_OPTIONS);
    const clock = this.#clock;
    const deadlineMs = clock.nowMs() + timeoutOf(options, READY_TIMEOUT_MS);
    await this.#events.told();
    while (!this.isReady) {
      await this.#upstream.sync(Math.max(1, Math.round(deadlineMs - clock.nowMs())), []);
      await this.#events.told();
    }
  }

  async sync(options: WaitOptions = {}): Promise<void> {
    this.#checker.check('sync', options, WAIT_OPTIONS);
    await this.#upstream.sync(timeoutOf(options, SYNC_TIMEOUT_MS));
    await this.#events.told();
  }

  metrics(): Promise<string> {
    return this.#upstream.metrics();
  }

  async close(): Promise<void> {
    await Promise.all([this.#upstream.close(), this.#events.end()]);
  }

  #forManyKeys(): { table: ReadonlyTable<JsonObject>; staleKeys: ReadonlySet<string> } {
    const table = this.#records.current();
    const { staleKeys, source } = this.#records;
    if (staleKeys.size === 0 || !this.#upstream.isAtomic) return { table, staleKeys };
    // With those keys left out, the rest would be a state that no commit left.
    const message = `the atomic source ${source} has changes to ${staleKeys.size} keys that it cannot journal yet`;
    throw new ControlfeedError('REPLICA_NOT_READY', message);
  }

  #collect<T>(pick: (key: string, record: JsonObject) => T): IterableIterator<T> {
    const { table, staleKeys } = this.#forManyKeys();
    const entries = table.copy();
    const walk = (function* () {
      for (const [key, { record }] of entries)
        if (record !== undefined && !staleKeys.has(key)) yield pick(key, record);
    })();
    // As with a Map's, a loop that breaks off must leave the rest to be read. A generator's `return` would end it.
    return Object.defineProperty(walk, 'return', { value: undefined });
  }
}

function viewOf({ where, indexes = {} }: ViewOptions<JsonObject, IndexTypes>): View<JsonObject> {
  if (Object.prototype.toString.call(indexes) !== '[object Object]')
    throw new ControlfeedError('INVALID_INPUT', 'indexes: must be an object of named functions');
  const named = Object.entries(indexes).map(([name, of]) => ({ name, of }));
  const given: [string, unknown][] = named.map(({ name, of }) => [`indexes.${name}`, of]);
  if (where !== undefined) given.push(['where', where]);
  for (const [name, value] of given) {
    if (typeof value !== 'function')
      throw new ControlfeedError('INVALID_INPUT', `${name}: must be a function of a record`);
  }
  return { where, indexes: named.length === 0 ? undefined : named };
}
