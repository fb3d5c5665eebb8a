import {
  hasCode,
  joinKey,
  splitKey,
  type JsonObject,
  type SourceDefinition,
} from '../feed/index.js';
import {
  identifier,
  list,
  read,
  sql,
  tuples,
  type Row,
  type Session,
  type SqlValue,
  type Statement,
} from '../sql/index.js';
import { columnValue, recordIn, rowAsJson } from './columns.js';

const PAGE_ROWS = 1000;

/** A business row, as the record that its columns make. It may not fit the schema. */
export interface TableRow {
  readonly key: string;
  readonly record: JsonObject;
}

/** The table that owns a source's data, read and written by key through the definition's mapping. */
export class BusinessTable {
  private readonly name: Statement;
  private readonly keyColumns: Statement[];
  /** Every column once, with the way to fill it. */
  private readonly columns = new Map<string, (row: TableRow) => SqlValue>();

  constructor(private readonly table: SourceDefinition['table']) {
    this.name = identifier(table.name);
    this.keyColumns = table.keyColumns.map(({ name }) => identifier(name));
    for (const { name } of table.keyColumns) this.columns.set(name, ({ key }) => key);
    for (const column of table.columns) {
      this.columns.set(column.name, ({ record }) => columnValue(column, record));
    }
  }

  async get(session: Session, key: string): Promise<JsonObject | undefined> {
    try {
      const rows = await this.rowsOf(session, [key]);
      return rows.find((row) => row.key === key)?.record;
    } catch (error) {
      // A key that its column could not hold is not in the table.
      if (hasCode(error, 'VALUE_REFUSED')) return undefined;
      throw error;
    }
  }

  /** By each row's own key: a collation may also match rows whose keys differ in case or spaces. */
  async lock(
    session: Session,
    keys: readonly string[],
    wait: boolean,
  ): Promise<Map<string, JsonObject>> {
    const lock = wait ? sql`FOR UPDATE` : sql`FOR UPDATE NOWAIT`;
    const rows = await this.rowsOf(session, keys, lock);
    return new Map(rows.map(({ key, record }) => [key, record]));
  }

  /** A collation may also match rows whose keys differ in case or spaces. Each comes with its own key. */
  rowsOf(session: Session, keys: readonly string[], lock: Statement = sql``): Promise<TableRow[]> {
    const usable = keys.filter((key) => this.partsOf(key).length === this.keyColumns.length);
    return usable.length === 0
      ? Promise.resolve([])
      : this.select(session, sql`WHERE ${this.hasKey(session, usable)} ${lock}`);
  }

  /** Locks a key's rows, or fails at once. `whole` has every column, mapped or not. */
  async lockWhole(
    session: Session,
    key: string,
  ): Promise<{ record: JsonObject; whole: JsonObject }[]> {
    await session.execute(sql`SAVEPOINT lock_whole`);
    const rows = await session
      .query(
        sql`SELECT * FROM ${this.name} WHERE ${this.hasExactly(session, key)} FOR UPDATE NOWAIT`,
      )
      .catch(async (error: unknown) => {
        // A key that its column could not hold is not in the table.
        if (!hasCode(error, 'VALUE_REFUSED')) throw error;
        await session.execute(sql`ROLLBACK TO SAVEPOINT lock_whole`);
        return [];
      });
    return rows.map((row) => ({
      record: recordIn(this.table.columns, row),
      whole: rowAsJson(row),
    }));
  }

  /** The rows after a key, in the table's own order. */
  page(
    session: Session,
    after: string | undefined,
    limit: number = PAGE_ROWS,
  ): Promise<TableRow[]> {
    return this.select(session, this.pageAfter(after, limit));
  }

  /** The same, keys only, and with every key that the collation cannot tell from the last. */
  async keysAfter(session: Session, after: string | undefined, limit: number): Promise<string[]> {
    const keysWhere = async (rest: Statement): Promise<string[]> =>
      (await session.query(sql`SELECT ${list(this.keyColumns)} FROM ${this.name} ${rest}`)).map(
        (row) => this.keyIn(row),
      );
    const keys = await keysWhere(this.pageAfter(after, limit));
    const last = keys.at(-1);
    if (last === undefined) return [];
    return [...new Set([...keys, ...(await keysWhere(sql`WHERE ${this.isKey(last)}`))])];
  }

  /** Rows with a NULL in their key, or with an empty one. */
  async countKeyless(session: Session): Promise<number> {
    const conditions = this.keyColumns.map((column) => sql`${column} IS NULL`);
    const [first, second] = this.table.keyColumns;
    if (first?.type === 'string' && second === undefined)
      conditions.push(this.hasExactly(session, ''));
    const [row = {}] = await session.query(
      sql`SELECT COUNT(*) AS n FROM ${this.name} WHERE ${list(conditions, ' OR ')}`,
    );
    return read.integer(row, 'n');
  }

  /** Each page is a read of its own, so a slow consumer holds no connection. */
  async *pages(session: Session): AsyncGenerator<TableRow[]> {
    let after: string | undefined;
    for (;;) {
      const rows = await this.page(session, after);
      yield rows;
      if (rows.length < PAGE_ROWS) return;
      after = rows.at(-1)?.key;
    }
  }

  async insert(session: Session, rows: readonly TableRow[]): Promise<void> {
    if (rows.length === 0) return;
    const values = rows.map((row) => [...this.columns.values()].map((valueOf) => valueOf(row)));
    await session.execute(
      sql`INSERT INTO ${this.name} (${this.columnList()}) VALUES ${tuples(values)}`,
    );
  }

  /** Not an upsert, which would trip over NOT NULL columns that the mapping leaves out. */
  async update(session: Session, rows: readonly TableRow[]): Promise<void> {
    const assignments = this.valueColumns().map(([name, valueOf]) => {
      const cases = rows.map((row) => sql`WHEN ${this.isKey(row.key)} THEN ${valueOf(row)}`);
      return sql`${identifier(name)} = CASE ${list(cases, ' ')} ELSE ${identifier(name)} END`;
    });
    if (rows.length === 0 || assignments.length === 0) return;
    const keys = rows.map(({ key }) => key);
    await session.execute(
      sql`UPDATE ${this.name} SET ${list(assignments)} WHERE ${this.hasKey(session, keys)}`,
    );
  }

  async delete(session: Session, keys: readonly string[]): Promise<void> {
    if (keys.length === 0) return;
    await session.execute(sql`DELETE FROM ${this.name} WHERE ${this.hasKey(session, keys)}`);
  }

  async deleteExactly(session: Session, key: string): Promise<void> {
    await session.execute(sql`DELETE FROM ${this.name} WHERE ${this.hasExactly(session, key)}`);
  }

  async updateExactly(session: Session, row: TableRow): Promise<void> {
    const assignments = this.valueColumns().map(
      ([name, valueOf]) => sql`${identifier(name)} = ${valueOf(row)}`,
    );
    await session.execute(
      sql`UPDATE ${this.name} SET ${list(assignments)} WHERE ${this.hasExactly(session, row.key)}`,
    );
  }

  /** In a table with no unique key, `a` and `A` can both be there and be equal to the collation. */
  private hasExactly({ dialect }: Session, key: string): Statement {
    const parts = this.partsOf(key);
    const exactly = this.table.keyColumns.flatMap(({ name, type }, at) =>
      type === 'string' ? [sql`${dialect.exact(identifier(name))} = ${parts[at] ?? ''}`] : [],
    );
    return list([this.isKey(key), ...exactly], ' AND ');
  }

  private async select(session: Session, rest: Statement): Promise<TableRow[]> {
    const rows = await session.query(sql`SELECT ${this.columnList()} FROM ${this.name} ${rest}`);
    return rows.map((row) => ({ key: this.keyIn(row), record: recordIn(this.table.columns, row) }));
  }

  private pageAfter(after: string | undefined, limit: number): Statement {
    const conditions = this.keyColumns.map((column) => sql`${column} IS NOT NULL`);
    if (after !== undefined) conditions.push(this.isAfter(this.partsOf(after)));
    return sql`WHERE ${list(conditions, ' AND ')} ORDER BY ${list(this.keyColumns)} LIMIT ${limit}`;
  }

  private valueColumns(): [string, (row: TableRow) => SqlValue][] {
    return [...this.columns].filter(
      ([name]) => !this.table.keyColumns.some((key) => key.name === name),
    );
  }

  private columnList(): Statement {
    return list([...this.columns.keys()].map(identifier));
  }

  private keyIn(row: Row): string {
    return joinKey(this.table.keyColumns.map(({ name }) => String(row[name])));
  }

  private partsOf(key: string): string[] {
    return splitKey(key, this.keyColumns.length);
  }

  private isKey(key: string): Statement {
    return sql`(${list(this.keyColumns)}) = (${list(this.partsOf(key))})`;
  }

  private hasKey({ dialect }: Session, keys: readonly string[]): Statement {
    const [only, second] = this.keyColumns;
    if (only !== undefined && second === undefined) return dialect.isOneOf(only, keys);
    return sql`(${list(this.keyColumns)}) IN (${tuples(keys.map((key) => this.partsOf(key)))})`;
  }

  /** Spelled out, because MariaDB uses no index for `(a, b) > (x, y)`. */
  private isAfter(parts: readonly string[], from = 0): Statement {
    const column = this.keyColumns[from];
    const part = parts[from];
    if (column === undefined || part === undefined) return sql`FALSE`;
    if (from === parts.length - 1) return sql`${column} > ${part}`;
    return sql`${column} >= ${part} AND (${column} > ${part} OR ${this.isAfter(parts, from + 1)})`;
  }
}
