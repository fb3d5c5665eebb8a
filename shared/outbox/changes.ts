import {
  ControlfeedError,
  MAX_RECORD_BYTES,
  parseRecord,
  type JsonObject,
  type SourceDefinition,
} from '../feed/index.js';
import { together } from '../runtime/together.js';
import { list, read, sql, type Database, type Session } from '../sql/index.js';
import { appendToOutbox, type OutboxChange } from './append.js';
import { BusinessTable, type TableRow } from './business-table.js';
import { sameColumns } from './columns.js';
import { tablesOf, type Tables } from './tables.js';

interface Content {
  readonly record: JsonObject;
  readonly canonical: string;
}

type PlainChange = { readonly key: string; readonly actor: string } & (
  | (Content & {
      /**
       * `put` writes the row, `create` only if there is none, and `seed` only if there is none and the
       * journal has never heard of the key.
       */
      readonly op: 'put' | 'create' | 'seed';
    })
  | {
      /** `adopt` journals the row as it stands, if the journal has never heard of its key. */
      readonly op: 'delete' | 'adopt';
    }
);

export type Change =
  | PlainChange
  | {
      /** A `put` of what is worked out from the row, under its lock. */
      readonly op: 'amend';
      readonly key: string;
      readonly actor: string;
      amend(row: JsonObject | undefined): Content;
    };

/** What a change did to the business row. `conflict` is a `create` that met other content. */
export type Outcome = 'created' | 'updated' | 'unchanged' | 'conflict' | 'deleted' | 'absent';

interface Decision {
  readonly outcome: Outcome;
  /** What to put in the outbox, if anything. */
  readonly announce?: { readonly record: string | undefined };
}

/** For each key that the outbox or the journal has heard of: its newest record, if it has a good one. */
type Announced = ReadonlyMap<string, JsonObject | undefined>;

/** Carries out changes to distinct keys with a fixed number of statements, however many there are. */
export class ChangeSet {
  private readonly table: BusinessTable;
  private readonly tables: Tables;

  constructor(private readonly definition: SourceDefinition) {
    this.table = new BusinessTable(definition.table);
    this.tables = tablesOf(definition);
  }

  /** With `wait` it queues for row locks, and without it gives way at once. */
  commit(database: Database, changes: readonly Change[], wait: boolean): Promise<Outcome[]> {
    return database.transaction(wait ? 'write' : 'write-no-wait', (session) =>
      this.apply(session, changes, wait),
    );
  }

  /** Really writes, and then rolls back, so that the database gives its own verdict on each value. */
  async rehearse(
    database: Database,
    changes: readonly Change[],
    wait: boolean,
  ): Promise<Outcome[]> {
    return database.transaction(wait ? 'write' : 'write-no-wait', async (session) => {
      await session.execute(sql`SAVEPOINT rehearsal`);
      const outcomes = await this.apply(session, changes, wait);
      await session.execute(sql`ROLLBACK TO SAVEPOINT rehearsal`);
      return outcomes;
    });
  }

  private async apply(
    session: Session,
    asked: readonly Change[],
    wait: boolean,
  ): Promise<Outcome[]> {
    const { table } = this;
    const rows = await table.lock(session, keysOf(asked), wait);
    const changes = asked.map((change): PlainChange =>
      change.op === 'amend'
        ? { ...change, ...change.amend(rows.get(change.key)), op: 'put' }
        : change,
    );
    // Read under the row locks, so no writer of these keys is between its two statements.
    const uncertain = changes.filter((change) => this.needsHistory(change, rows.get(change.key)));
    const announced = await this.readAnnounced(session, keysOf(uncertain));

    const outcomes: Outcome[] = [];
    const written: Record<'created' | 'updated', TableRow[]> = { created: [], updated: [] };
    const deleted: string[] = [];
    const outbox: OutboxChange[] = [];
    for (const change of changes) {
      const { key, actor } = change;
      const { outcome, announce } = this.decide(change, rows.get(key), announced);
      outcomes.push(outcome);
      if (announce !== undefined) outbox.push({ key, actor, record: announce.record });
      if (outcome === 'deleted') deleted.push(key);
      if ((outcome === 'created' || outcome === 'updated') && 'record' in change) {
        written[outcome].push(change);
      }
    }

    await together([
      table.insert(session, written.created),
      table.update(session, written.updated),
      this.checkSpacesKept(session, [...written.created, ...written.updated]),
      table.delete(session, deleted),
      appendToOutbox(session, this.tables, outbox),
    ]);
    return outcomes;
  }

  /** A database refuses a value that is too long, unless the excess is spaces. Those it drops in silence. */
  private async checkSpacesKept(session: Session, rows: readonly TableRow[]): Promise<void> {
    const { columns } = this.definition.table;
    const padded = rows.flatMap(({ key, record }) =>
      columns.flatMap(({ field, name, type }) => {
        const value = record[field];
        const isPadded = type === 'string' && typeof value === 'string' && value.endsWith(' ');
        return isPadded ? [{ key, field, name, value }] : [];
      }),
    );
    if (padded.length === 0) return;
    const stored = await this.table.lock(session, keysOf(padded), false);
    const cut = padded.find(({ key, field, value }) => {
      const kept = stored.get(key)?.[field];
      return typeof kept === 'string' && kept.length < value.length;
    });
    if (cut === undefined) return;
    const message = `${cut.field}: the column ${cut.name} would drop spaces from its end`;
    throw new ControlfeedError('VALUE_REFUSED', message);
  }

  private needsHistory(change: PlainChange, row: JsonObject | undefined): boolean {
    if (change.op === 'seed' || change.op === 'adopt') return true;
    return 'record' in change && this.holds(row, change.record);
  }

  private decide(change: PlainChange, row: JsonObject | undefined, announced: Announced): Decision {
    if (!('record' in change)) {
      // With no row there is no lock, and an outbox row could land after a concurrent insert's.
      if (row === undefined) return { outcome: 'absent' };
      if (change.op === 'delete') return { outcome: 'deleted', announce: { record: undefined } };
      if (announced.has(change.key)) return { outcome: 'unchanged' };
      return { outcome: 'unchanged', announce: { record: JSON.stringify(row) } };
    }

    const announce = { record: change.canonical };
    if (change.op === 'seed' && (row !== undefined || announced.has(change.key))) {
      return { outcome: 'unchanged' };
    }
    if (row === undefined) return { outcome: 'created', announce };
    if (!this.holds(row, change.record)) {
      return change.op === 'create' ? { outcome: 'conflict' } : { outcome: 'updated', announce };
    }
    // The row is right already, but replicas may lack it: its key is withheld, or it was edited by hand.
    const replicated = this.holds(announced.get(change.key), change.record);
    return replicated ? { outcome: 'unchanged' } : { outcome: 'unchanged', announce };
  }

  private holds(stored: JsonObject | undefined, record: JsonObject): boolean {
    return stored !== undefined && sameColumns(this.definition.table.columns, stored, record);
  }

  /** One statement, so that a row which is being sequenced is seen in one table or the other. */
  private async readAnnounced(session: Session, keys: readonly string[]): Promise<Announced> {
    if (keys.length === 0) return new Map();
    const { outbox, latest } = this.tables;
    const key = session.dialect.exact(sql`record_key`);
    const content = sql`CASE WHEN op = 'put' AND OCTET_LENGTH(record) <= ${MAX_RECORD_BYTES}
      THEN record END AS record`;
    const rows = await session.query(sql`
      SELECT 0 AS pending, record_key, ${content} FROM ${latest}
      WHERE record_key IN (${list(keys)})
      UNION ALL
      SELECT 1, record_key, ${content} FROM ${outbox}
      JOIN (SELECT MAX(id) AS id FROM ${outbox} 
        WHERE ${key} IN (${list(keys)}) AND expected_hash IS NULL GROUP BY ${key})
        AS newest USING (id)
      ORDER BY pending`);

    return new Map(
      rows.map((row) => {
        const recordKey = read.text(row, 'record_key');
        const checked = parseRecord(
          this.definition,
          read.optionalText(row, 'record') ?? '',
          recordKey,
        );
        return [recordKey, checked.ok ? checked.value.record : undefined];
      }),
    );
  }
}

function keysOf(changes: readonly { readonly key: string }[]): string[] {
  return changes.map(({ key }) => key);
}
