import { batchesOf, behind } from '../base/index.js';
import type { SourceDefinition } from '../feed/index.js';
import {
  list,
  read,
  sql,
  tableName,
  type Session,
  type Statement,
  type Texts,
  type Transaction,
} from '../sql/index.js';
import type { TableColumn, TableDescription } from './catalogue/description.js';
import { describeTable } from './catalogue/index.js';
import { bindFields } from './fields.js';
import { Keys } from './keys.js';
import { Mapping, type TableRow } from './mapping.js';
import { Order, type Page } from './order.js';
import {
  equals,
  isAmong,
  pinning,
  selectList,
  settingsOf,
  skippingRefused,
  type Settings,
} from './queries.js';

const PAGE_ROWS = 1000;

export type Lock = 'none' | 'wait' | 'no-wait';

const LOCKS: Readonly<Record<Lock, Statement>> = {
  none: sql``,
  wait: sql`FOR UPDATE`,
  'no-wait': sql`FOR UPDATE NOWAIT`,
};

export const BARRED = 'row-level security lets the source read the row, and not lock or update it';

/** A key has several rows only in a table with no unique index on it. */
export type RowsByKey = Map<string, TableRow[]>;

export function byKey(rows: readonly TableRow[]): RowsByKey {
  const found: RowsByKey = new Map();
  for (const row of rows) {
    const twins = found.get(row.key);
    if (twins === undefined) found.set(row.key, [row]);
    else twins.push(row);
  }
  return found;
}

/** The table that owns a source's data, bound to its definition. This reads it, and `writes.ts` writes it. */
export class BusinessTable {
  readonly name: Statement;
  readonly mapping: Mapping;
  readonly keys: Keys;
  readonly keyColumns: readonly TableColumn[];
  readonly settings: Settings;
  private readonly order: Order;
  private readonly mapped: readonly Statement[];
  private readonly keyed: readonly Statement[];

  /** Throws `SCHEMA_INCOMPATIBLE` if a field could never be filled. */
  static async bind(session: Session, definition: SourceDefinition): Promise<BusinessTable> {
    return new BusinessTable(definition, await describeTable(session, definition.table.name));
  }

  private constructor(
    readonly definition: SourceDefinition,
    readonly description: TableDescription,
  ) {
    this.name = tableName(definition.table.name);
    const mapping = (this.mapping = new Mapping(bindFields(definition, description)));
    this.keys = new Keys(mapping.key);
    this.keyColumns = mapping.key.map(({ column }) => column);
    this.settings = settingsOf(mapping.all.map(({ column }) => column));
    this.order = new Order(description, this.keyColumns);
    this.keyed = this.keyColumns.map(({ select }) => select);
    this.mapped = mapping.all.map(({ column, isKey }) =>
      isKey ? column.select : column.selectBounded,
    );
  }

  get isUnique(): boolean {
    return this.order.isUnique;
  }

  /** The rows that the database takes for these keys, each under its own. That may be another spelling. */
  async find(session: Session, keys: readonly string[], lock: Lock = 'none'): Promise<RowsByKey> {
    const found = await this.lookUp(session, keys, this.mapped, LOCKS[lock]);
    return byKey(found.map((texts) => this.mapping.rowOf(texts)));
  }

  async findWhere(session: Session, condition: Statement, lock: Lock): Promise<TableRow[]> {
    const found = await this.select(session, this.mapped, sql`WHERE ${condition} ${LOCKS[lock]}`);
    return found.map((texts) => this.mapping.rowOf(texts));
  }

  /** As `find`, and only their keys. */
  async findKeys(session: Session, keys: readonly string[]): Promise<Set<string>> {
    const found = await this.lookUp(session, keys, this.keyed, LOCKS.none);
    return new Set(found.map((texts) => this.mapping.keyOf(texts)));
  }

  /**
   * As `find`, by the keys that were asked for. Where a unique index makes `ibm` and `IBM` one row, either
   * finds it.
   */
  async resolve(
    session: Session,
    keys: readonly string[],
    lock: Lock = 'none',
  ): Promise<RowsByKey> {
    const found = await this.find(session, keys, lock);
    const isLoose =
      this.isUnique && this.keyColumns.some(({ isExactly }) => isExactly !== undefined);
    const missing = keys.filter((key) => !found.has(key));
    const resolved: RowsByKey = new Map();
    for (const key of keys) {
      const rows = found.get(key);
      if (rows !== undefined) resolved.set(key, rows);
    }
    if (!isLoose || found.size === 0 || missing.length === 0) return resolved;
    if (keys.length === 1) return new Map(missing.map((key) => [key, [...found.values()].flat()]));
    for (const some of batchesOf(missing, Math.min(missing.length, Math.ceil(keys.length / 2)))) {
      for (const [key, rows] of await this.resolve(session, some, lock)) resolved.set(key, rows);
    }
    return resolved;
  }

  /**
   * Of keys that a locking read did not find, the rows that are there all the same. Row-level security
   * leaves out of such a read the rows that the login may not update.
   */
  async findBarred(session: Session, keys: readonly string[], lock: Lock): Promise<RowsByKey> {
    if (!this.description.hasRowSecurity) return new Map();
    // A row may also have been inserted since, and deleted again.
    const seen = [...(await this.resolve(session, keys)).keys()];
    const locked = await this.resolve(session, seen, lock);
    return this.resolve(
      session,
      seen.filter((key) => !locked.has(key)),
    );
  }

  async page(session: Session, after: string | undefined, limit: number): Promise<Page<TableRow>> {
    const { items, next } = await this.pageOf(session, this.mapped, after, limit);
    return { items: items.map((texts) => this.mapping.rowOf(texts)), next };
  }

  async pageOfKeys(
    session: Session,
    after: string | undefined,
    limit: number,
  ): Promise<Page<string>> {
    const { items, next } = await this.pageOf(session, this.keyed, after, limit);
    return { items: [...new Set(items.map((texts) => this.mapping.keyOf(texts)))], next };
  }

  /** Each page is a read of its own, so a slow consumer holds no connection. */
  async *pages(
    read: <T>(work: (session: Session) => Promise<T>) => Promise<T>,
  ): AsyncGenerator<TableRow[]> {
    let after: string | undefined;
    do {
      const { items, next } = await read((session) => this.page(session, after, PAGE_ROWS));
      yield items;
      after = next;
    } while (after !== undefined);
  }

  /** Rows with a NULL in their key, or with an empty one. */
  async countKeyless(session: Session): Promise<number> {
    const [{ column, form } = {}, second] = this.mapping.key;
    const empty = second === undefined ? form?.textOf('') : undefined;
    const canBeEmpty = column?.type.kind === 'text' || column?.type.kind === 'bytes';
    const isEmpty = canBeEmpty && empty !== undefined ? this.isRow([empty]) : sql`FALSE`;
    const [row = {}] = await session.query(
      sql`SELECT COUNT(*) AS n FROM ${this.name} WHERE ${this.order.isKeyless} OR ${isEmpty}`,
    );
    return read.integer(row, 'n');
  }

  /** Of the rows whose key's columns have just these texts. A collation could match `a` and `A` alike. */
  isRow(texts: readonly string[]): Statement {
    const exactly = this.keyColumns.flatMap(
      ({ isExactly }, at) => isExactly?.(texts[at] ?? '') ?? [],
    );
    return list([equals(this.keyColumns, texts), ...exactly], ' AND ');
  }

  keyTextsOf({ texts }: TableRow): string[] {
    return this.mapping.key.map(({ at }) => texts[at] ?? '');
  }

  select(
    session: Session,
    expressions: readonly Statement[],
    rest: Statement,
    settings: Settings = this.settings,
  ): Promise<Texts[]> {
    const statement = sql`SELECT ${selectList(expressions)} FROM ${this.name} ${rest}`;
    const [pin] = pinning(settings);
    if (pin === undefined) return session.texts(statement);
    return session.reading((held) => behind(held.query(pin), held.texts(statement)));
  }

  /** A key that its columns could not hold is not in the table. */
  private async lookUp(
    session: Session,
    keys: readonly string[],
    expressions: readonly Statement[],
    lock: Statement,
  ): Promise<Texts[]> {
    const sure: string[][] = [];
    const unsure: string[][] = [];
    for (const key of keys) {
      const texts = this.keys.textsOf(key);
      if (texts === undefined) continue;
      const mayRefuse = this.keyColumns.some((column, at) => column.mayRefuse(texts[at] ?? ''));
      (mayRefuse ? unsure : sure).push(texts);
    }
    const where = (some: readonly string[][]): Statement =>
      sql`WHERE ${isAmong(session, this.keyColumns, some)}`;
    const holdable = (held: Transaction): Promise<string[][]> =>
      skippingRefused(held, unsure, async (some) => {
        await this.select(held, this.keyed, sql`${where(some)} LIMIT 1`);
        return [...some];
      });
    const all = unsure.length === 0 ? sure : [...sure, ...(await session.reading(holdable))];
    return all.length === 0 ? [] : this.select(session, expressions, sql`${where(all)} ${lock}`);
  }

  private pageOf(
    session: Session,
    expressions: readonly Statement[],
    after: string | undefined,
    limit: number,
  ): Promise<Page<Texts>> {
    return this.order.page(
      (places, rest) => this.select(session, [...expressions, ...places], rest),
      after,
      limit,
    );
  }
}
