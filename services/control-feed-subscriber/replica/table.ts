import { deepFreeze } from '../../../shared/base/index.js';
import type { UsualRow } from '../../../shared/feed/index.js';
import { isWithheld, type Held, type Term, type Terms } from './held.js';
import { HotKeys } from './packed/hot-keys.js';
import { PackedRows } from './packed/packed-rows.js';
import type { Row } from './packed/row.js';
import { Unread, type Judge } from './packed/unread.js';
import { RangeMap } from './range-map.js';

/** A source that is no larger costs a few megabytes as objects, and never has to be parsed again. */
const MAX_OBJECTS = 2 ** 14;

export interface TableLimits {
  /** The keys after so many are packed. */
  readonly maxObjects?: number;
  readonly maxHotKeys?: number;
}

/**
 * A source's keys at one position, in no order. The first few thousand are objects, as is any that is withheld or
 * indexed. The rest are packed as JSON, and parsed when they are read.
 */
export class Table<R> {
  private readonly objects = new RangeMap<Held<R>>();
  private readonly packed = new PackedRows();
  private readonly hot: HotKeys<Held<R>>;
  private readonly maxObjects: number;
  /** Most terms have one key, for which a set would take several times the memory. */
  private readonly indexes: Map<Term, string | Set<string>>[] = [];
  private objectCount = 0;
  private withheldCount = 0;
  private unread: Unread<R> | undefined;

  constructor({ maxObjects = MAX_OBJECTS, maxHotKeys }: TableLimits = {}) {
    this.maxObjects = maxObjects;
    this.hot = new HotKeys(maxHotKeys);
  }

  /** A row that is unread counts as present. */
  get present(): number {
    return this.objectCount + this.packed.size - this.withheldCount;
  }

  get withheld(): number {
    return this.withheldCount;
  }

  /** It may give another object for the same record each time. */
  get(key: string): Held<R> | undefined {
    return this.hot.get(key) ?? this.objects.get(key) ?? this.warm(key);
  }

  has(key: string): boolean {
    return this.objects.get(key) !== undefined || this.packed.has(key);
  }

  /** If the table changes meanwhile, a key may come twice. None that was there throughout is missed. */
  keys(): IterableIterator<string> {
    return joined(this.objects.keys(), this.packed.keys(), (key) => key);
  }

  /** For a walk during which the table does not change. */
  entries(): IterableIterator<[string, Held<R>]> {
    return joined(this.objects.entries(), this.packed.rows(), entryOf(this.unread));
  }

  /** The entries at the call, however the table changes and however slowly they are read. */
  copy(): IterableIterator<[string, Held<R>]> {
    return joined([...this.objects.entries()], this.packed.rows(), entryOf(this.unread));
  }

  withheldKeys(): string[] {
    this.checkUnread();
    const keys: string[] = [];
    if (this.withheldCount > 0)
      for (const [key, held] of this.objects.entries()) if (isWithheld(held)) keys.push(key);
    return keys;
  }

  /** The keys that have this term in the index at that place. */
  keysBy(place: number, term: Term): Iterable<string> {
    const found = this.indexes[place]?.get(term) ?? [];
    return typeof found === 'string' ? [found] : found;
  }

  /** `undefined` deletes the key. A key that is an object stays one, so that a walk cannot miss it. */
  set(key: string, held: Held<R> | undefined): void {
    const was = this.objects.get(key);
    if (was === undefined) {
      this.hot.delete(key);
      if (this.isPackable(held) && this.packed.set(rowOf(key, held))) return;
      this.packed.delete(key);
    }
    this.objectCount += Number(held !== undefined) - Number(was !== undefined);
    this.withheldCount += Number(isWithheld(held)) - Number(isWithheld(was));
    if (was?.terms !== undefined) this.unlist(key, was.terms);
    if (held?.terms !== undefined) this.list(key, held.terms);
    if (held === undefined) this.objects.delete(key);
    else this.objects.set(key, held);
  }

  /** For a key that it does not have. It freezes a record that it keeps. */
  add(key: string, held: Held<R>): void {
    if (this.isPackable(held) && this.packed.set(rowOf(key, held))) return;
    deepFreeze(held.record);
    this.set(key, held);
  }

  /** The same for a record that has not been parsed, if it would be packed. `judgeUnread` must follow the last. */
  addUnread(row: UsualRow): boolean {
    return this.objectCount >= this.maxObjects && this.packed.copy(row);
  }

  /** From now on each read of those rows goes by the judge, until `checkUnread` has been through them all. */
  judgeUnread(judge: Judge<R>): void {
    this.unread = new Unread(this.packed, judge);
  }

  /** Withholds those that are refused, among so many. Says whether there may be more. */
  checkUnread(limit = Infinity): boolean {
    const isMore = this.unread?.check(limit, (key, held) => this.set(key, held)) ?? false;
    if (!isMore) this.unread = undefined;
    return isMore;
  }

  private isPackable(held: Held<R> | undefined): held is Held<R> {
    return (
      this.objectCount >= this.maxObjects && held?.record !== undefined && held.terms === undefined
    );
  }

  private warm(key: string): Held<R> | undefined {
    const row = this.packed.get(key);
    if (row === undefined) return undefined;
    const held = unpack(row, this.unread);
    if (!isWithheld(held)) this.hot.add(key, held, row.json.length);
    return held;
  }

  private list(key: string, terms: Terms): void {
    for (const [place, some] of terms.entries()) {
      const index = (this.indexes[place] ??= new Map<Term, string | Set<string>>());
      for (const term of listOf(some)) {
        const keys = index.get(term);
        if (typeof keys === 'object') keys.add(key);
        else index.set(term, keys === undefined ? key : new Set([keys, key]));
      }
    }
  }

  private unlist(key: string, terms: Terms): void {
    for (const [place, index] of this.indexes.entries()) {
      for (const term of listOf(terms[place])) {
        const keys = index.get(term);
        if (typeof keys === 'object') keys.delete(key);
        if (typeof keys === 'object' ? keys.size === 0 : keys === key) index.delete(term);
      }
    }
  }
}

export type ReadonlyTable<R> = Omit<Table<R>, 'set' | 'add' | 'addUnread' | 'judgeUnread'>;

function listOf(some: Terms[number]): readonly Term[] {
  if (some === undefined) return [];
  return typeof some === 'object' ? some : [some];
}

function rowOf(key: string, { version, record }: Held<unknown>): Row {
  return { key, version, json: JSON.stringify(record) };
}

function unpack<R>(row: Row, unread: Unread<R> | undefined): Held<R> {
  const judged = unread?.read(row);
  if (judged !== undefined) return judged;
  // It is the text of a record that has passed the schema.
  // eslint-disable-next-line @typescript-eslint/consistent-type-assertions
  return { version: row.version, record: deepFreeze(JSON.parse(row.json) as R) };
}

function entryOf<R>(unread: Unread<R> | undefined): (row: Row) => [string, Held<R>] {
  return (row) => [row.key, unpack(row, unread)];
}

function* joined<T, U>(
  first: Iterable<T>,
  rest: Iterable<U>,
  convert: (one: U) => T,
): IterableIterator<T> {
  yield* first;
  for (const one of rest) yield convert(one);
}
