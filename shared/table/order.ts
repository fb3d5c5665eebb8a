import { joinKey, splitKey } from '../feed/index.js';
import { list, sql, type Statement, type Texts } from '../sql/index.js';
import type { Access, TableColumn, TableDescription } from './catalogue/description.js';
import { equals } from './queries.js';

export interface Page<T> {
  readonly items: T[];
  /** Where the next page begins. Absent after the last. */
  readonly next: string | undefined;
}

/** Selects the caller's own columns and then `places`, with the rest of a statement after them. */
export type Select = (places: readonly Statement[], rest: Statement) => Promise<Texts[]>;

/**
 * Pages through a table in the server's own order. A cursor holds the server's texts and not a key, so
 * it is exact even for a row that can have no key. Each page begins strictly after the last, so a walk ends.
 */
export class Order {
  /** Whether no two rows are equal in the key's columns. */
  readonly isUnique: boolean;
  private readonly columns: readonly Access[];
  private readonly hasKey: Statement;

  constructor(table: TableDescription, key: readonly TableColumn[]) {
    // An index gives its rows without a sort, but only in its own order.
    const index = table.uniqueKeys
      .map((names) => names.map((name) => table.column(name)))
      .find((columns) => columns.every((column) => column !== undefined && key.includes(column)));
    this.isUnique = index !== undefined;
    this.columns = (index ?? key).flatMap((column) => column?.place ?? column ?? []);
    // MySQL takes a zero date for NULL, if it is asked about a column that cannot hold one.
    const checks = key
      .filter(({ isNullable }) => isNullable)
      .map(({ compared, type }) =>
        // A row of fields is a value even if they are NULL, and `IS NOT NULL` would say otherwise.
        type.kind === 'other'
          ? sql`(${compared} = ${compared}) IS TRUE`
          : sql`${compared} IS NOT NULL`,
      );
    this.hasKey = list([sql`TRUE`, ...checks], ' AND ');
  }

  get isKeyless(): Statement {
    return sql`NOT (${this.hasKey})`;
  }

  /** The rows after a cursor, and with them every row that the order cannot tell from the last. */
  async page(select: Select, after: string | undefined, limit: number): Promise<Page<Texts>> {
    const { columns } = this;
    const places = columns.map((column) => column.select);
    const placeOf = (row: Texts): string[] => row.slice(-columns.length).map((text) => text ?? '');

    let rows: Texts[] = [];
    for (const [where, order] of this.rangesAfter(after)) {
      rows = rows.concat(
        await select(
          places,
          sql`WHERE ${this.hasKey} AND ${where} ORDER BY ${order} LIMIT ${limit - rows.length}`,
        ),
      );
      if (rows.length === limit) break;
    }
    const last = rows.at(-1);
    if (last === undefined || rows.length < limit) return { items: rows, next: undefined };
    const next = joinKey(placeOf(last));
    if (this.isUnique) return { items: rows, next };

    const tied = await select(places, sql`WHERE ${equals(columns, placeOf(last))}`);
    const tiedAt = new Set(tied.map((row) => joinKey(placeOf(row))));
    return { items: [...rows.filter((row) => !tiedAt.has(joinKey(placeOf(row)))), ...tied], next };
  }

  /**
   * After `(a, b)` come the rest of `a`, and then all that is past it. Each is a plain range of an index on
   * every database, which neither `(a, b) > (x, y)` nor its spelling with `OR` is.
   */
  private rangesAfter(cursor: string | undefined): [where: Statement, order: Statement][] {
    const { columns } = this;
    const orderFrom = (at: number): Statement =>
      list(columns.slice(at).map(({ compared }) => compared));
    const texts = cursor === undefined ? [] : splitKey(cursor, columns.length);
    if (texts.length !== columns.length) return [[sql`TRUE`, orderFrom(0)]];
    return columns
      .map(({ compared, bind }, at): [Statement, Statement] => [
        sql`${equals(columns.slice(0, at), texts)} AND ${compared} > ${bind(texts[at] ?? '')}`,
        orderFrom(at),
      ])
      .reverse();
  }
}
