import { ControlfeedError, isJsonObject, parseJson, type JsonObject } from '../../base/index.js';
import { digestOfShown, type Finding } from '../../evidence/index.js';
import { digestOf, keyFault } from '../../feed/index.js';
import { inconsistent, readNewestEntry } from '../../journal/index.js';
import { appendToOutbox, changeAnnouncing, readPending } from '../../outbox/index.js';
import { tablesOf, type Tables } from '../../schema/index.js';
import { read, sql, type Transaction } from '../../sql/index.js';
import {
  announcementOf,
  BARRED,
  faultOf,
  GONE_OP,
  meets,
  rewrite,
  ROW_OP,
  rowOfWhole,
  valueIn,
  whyUnfit,
  type BusinessTable,
  type Standing,
  type TableRow,
  type Target,
  type WholeRow,
} from '../../table/index.js';
import { deleteRefused } from '../mixed-fleet.js';
import { readOverwritten } from './overwritten.js';
import { Repairs, type Fence } from './repairs.js';

/** How far back a key's history is searched for a field that its newest record lacks. */
const MAX_EARLIER_ENTRIES = 20;

export const SEVERAL_ROWS = 'the key has several rows; delete all but the right one';

export function hasRowToAdopt({ store, status, overwritten }: Finding): boolean {
  return store === 'table' && (status !== 'repaired' || overwritten !== undefined);
}

/** A dead letter with an unusable key has no row either. Adopting it says that it has been seen. */
export function isKeyless(finding: Finding): boolean {
  return finding.key === '' && finding.class === 'dead-lettered';
}

/** What a repair undid. */
export interface Undone {
  readonly whole: WholeRow[];
  readonly record: JsonObject | null;
}

/**
 * The repairs that touch the business table. A row is written first and checked against the journal
 * after, so that a writer who has not committed yet is met at the row's lock.
 */
export class TableRepairs {
  private readonly tables: Tables;

  constructor(
    private readonly session: Transaction,
    private readonly table: BusinessTable,
    private readonly standing: Standing,
  ) {
    this.tables = tablesOf(table.definition);
  }

  /** Makes the business row what the journal says. Gives nothing if it is that already. */
  async refold(finding: Finding): Promise<Undone | undefined> {
    const { table } = this;
    const { key } = finding;
    const rows = await this.lock(key);
    const { record, isWithheld } = await this.journalled(finding);
    const target = this.targetFor(record);
    // The journal does not know what a withheld key's row should be.
    if (isWithheld || meets(table, rows, target)) return undefined;

    await this.checkNothingMoved(finding);
    if (target !== undefined) await this.checkAbsencesAreNulls(finding, rows, target);
    const whole = await this.rewrite(key, rows, target);
    await this.checkNothingMoved(finding);
    return { whole, record: rows[0]?.record ?? null };
  }

  /**
   * Makes a hand edit the truth: the one in the table, or the one that a repair undid. With `shown`, it is
   * that edit or none: the row is locked by then, and the entry is fenced.
   */
  async adopt(
    finding: Finding,
    actor: string,
    { refusesDeletes, shown }: { readonly refusesDeletes: boolean; readonly shown?: string },
  ): Promise<void> {
    const { session, table, tables } = this;
    const { key, status, overwritten } = finding;
    const fault = keyFault(key);
    if (fault !== undefined) throw new ControlfeedError('VALUE_REFUSED', `${fault}; mend the row`);
    let rows = await this.lock(key);
    if (rows.length > 1) throw new ControlfeedError('CONFLICT', SEVERAL_ROWS);
    const undone = status === 'repaired' ? overwritten : undefined;
    // The row as it stands is newer than any entry. An edit that was undone is only as new as its finding.
    const newest =
      undone === undefined ? await readNewestEntry(session, tables, key) : finding.entry;
    const fence = { key, entry: { version: newest?.version ?? 0, hash: newest?.hash ?? '' } };
    const { record, isWithheld } = await this.journalled(fence);
    const offered = (undone ?? announcementOf(table, rows, record))?.record ?? null;
    if (shown !== undefined && shown !== digestOfShown(offered, { record, isWithheld })) {
      const message = 'the row or its record has changed since it was shown; look at it again';
      throw new ControlfeedError('CONFLICT', message);
    }

    if (undone !== undefined) {
      if (!meets(table, rows, this.targetFor(record))) {
        throw new ControlfeedError(
          'CONFLICT',
          'the row has been edited again; run the reconciler first',
        );
      }
      await this.rewrite(
        key,
        rows,
        undone.record === null ? undefined : await this.editOf(finding, undone.record),
      );
      rows = await this.lock(key);
    }
    const announcement = announcementOf(table, rows, record);
    if (announcement === undefined && refusesDeletes) throw deleteRefused();
    const reason = announcement && faultOf(table, key, announcement);
    if (reason !== undefined) throw notARecord(reason);

    await this.checkNothingMoved(fence);
    // With no row there is no lock to order this after a concurrent insert, so the fence must.
    if (announcement === undefined)
      await new Repairs(session, tables, actor).enqueueFenced('delete', [fence]);
    else
      await appendToOutbox(session, table.definition, [changeAnnouncing(key, actor, announcement)]);
  }

  /**
   * A repair says for itself what the feed is to be told, so it takes back what a trigger has added for it. Those
   * rows are the key's last. Only a writer that inserted and deleted the row can be before them, with another op.
   */
  private async rewrite(
    key: string,
    rows: readonly TableRow[],
    target: Target | undefined,
  ): Promise<WholeRow[]> {
    const { session, table, tables } = this;
    const whole = await rewrite(session, table, key, rows, target);
    const op = target === undefined ? GONE_OP : ROW_OP;
    for (;;) {
      const id = (await readPending(session, tables, table, [key])).get(key);
      if (id === undefined) return whole;
      const withdrawing = sql`DELETE FROM ${tables.outbox} WHERE id = ${id} AND op = ${op}`;
      if ((await session.execute(withdrawing)) === 0) return whole;
    }
  }

  private async lock(key: string): Promise<TableRow[]> {
    const { session, table } = this;
    const rows = (await table.find(session, [key], 'no-wait')).get(key);
    if (rows !== undefined) return rows;
    if ((await table.findBarred(session, [key], 'no-wait')).size === 0) return [];
    throw new ControlfeedError('VALUE_REFUSED', BARRED);
  }

  private targetFor(record: JsonObject | undefined): Target | undefined {
    return record && { record, fields: this.standing.fieldsKnownTo(record) };
  }

  /** From the whole row that was kept. A repair that 0.1.0 made kept only the record, as it had read it. */
  private async editOf({ id }: Finding, record: JsonObject): Promise<Target | undefined> {
    const { session, table, tables, standing } = this;
    const [whole] = (await readOverwritten(session, tables, { finding: id }))?.rows ?? [];
    if (whole === undefined) {
      if (standing.refusal !== undefined) throw new ControlfeedError('CONFLICT', standing.refusal);
      return this.targetFor(record);
    }
    const row = rowOfWhole(table, whole);
    const unfit = whyUnfit(row);
    if (unfit !== undefined) throw notARecord(unfit);
    const fields = table.mapping.fields.filter(({ column }) => Object.hasOwn(whole, column.name));
    return { record: row.record, fields, whole };
  }

  /**
   * A writer that does not know of a column leaves its field out, and the row keeps its value or gets the
   * default. That is no hand edit, and must not be cleared as one.
   */
  private async checkAbsencesAreNulls(
    { key }: Fence,
    rows: readonly TableRow[],
    target: Target,
  ): Promise<void> {
    const { session, table, tables } = this;
    const [row] = rows;
    if (row === undefined) return;
    const absent = table.mapping
      .differing(row, target.record, target.fields)
      .filter(({ field }) => valueIn(target.record, field) === undefined);
    if (absent.length === 0) return;

    const history = await session.query(sql`
      SELECT record FROM ${tables.journal} WHERE record_key = ${key}
      ORDER BY version DESC LIMIT ${MAX_EARLIER_ENTRIES}`);
    const records = history.flatMap((entry) => {
      const json = parseJson(read.optionalText(entry, 'record') ?? '');
      return json.ok && isJsonObject(json.value) ? [json.value] : [];
    });
    const doubted = absent.find((bound) => {
      const last = records.find((record) => valueIn(record, bound.field) !== undefined);
      return (
        bound.column.filling !== 'null' ||
        (last !== undefined && table.mapping.holds(row, bound, last))
      );
    });
    if (doubted === undefined) return;
    const message = `the journal says nothing of ${doubted.field}, and its writer may not know of the column ${doubted.column.name}; adopt the row, or write it again`;
    throw new ControlfeedError('VALUE_REFUSED', message);
  }

  /** The content comes from the journal, and never from the report. */
  private async journalled({
    key,
    entry: expected,
  }: Fence): Promise<{ record?: JsonObject; isWithheld: boolean }> {
    const entry = await readNewestEntry(this.session, this.tables, key);
    if ((entry?.hash ?? '') !== expected.hash) throw moved();
    if (entry?.record === undefined) return { isWithheld: entry?.op === 'skip' };
    const record: unknown = digestOf(entry.record) === entry.digest && JSON.parse(entry.record);
    if (isJsonObject(record)) return { record, isWithheld: false };
    throw inconsistent(`the record at version ${entry.version} does not match its digest`);
  }

  /** The outbox first, so that a row which is being sequenced is seen in one table or the other. */
  private async checkNothingMoved({ key, entry }: Fence): Promise<void> {
    const { session, table, tables } = this;
    const pending = await readPending(session, tables, table, [key], { repairs: true });
    const [row] = await session.query(
      sql`SELECT version FROM ${tables.latest} WHERE record_key = ${key}`,
    );
    const version = row === undefined ? 0 : read.integer(row, 'version');
    if (version !== entry.version || pending.size > 0) throw moved();
  }
}

export function notARecord(reason: string): ControlfeedError {
  return new ControlfeedError('VALUE_REFUSED', `the row cannot be a record: ${reason}`);
}

function moved(): ControlfeedError {
  return new ControlfeedError(
    'CONFLICT',
    'the key has been written since; run the reconciler again',
  );
}
