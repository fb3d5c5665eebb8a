import {
  batchesOf,
  checkRecord,
  conform,
  ControlfeedError,
  quote,
  type JsonObject,
} from '../feed/index.js';
import { together } from '../runtime/together.js';
import { sql, type Database, type Session } from '../sql/index.js';
import {
  announcementOf,
  BARRED,
  cellsToPut,
  deleteRows,
  fieldsToPut,
  insertRows,
  keyRefused,
  lockReached,
  runDeferred,
  sameJson,
  updateRows,
  valueIn,
  whyUnfit,
  type BusinessTable,
  type Cells,
  type Known,
  type Lock,
  type Reread,
  type RowsByKey,
  type Standing,
  type TableRow,
  type Update,
} from '../table/index.js';
import { appendToOutbox, changeAnnouncing, type OutboxChange } from './append.js';
import { readKnown } from './known.js';
import type { Tables } from './tables.js';

const REACHED_AT_ONCE = 500;

interface Content {
  readonly record: JsonObject;
  readonly canonical: string;
}

interface Keyed {
  readonly key: string;
  readonly actor: string;
}

/**
 * `put` writes the row, `create` only if there is none, and `seed` only if there is none and the journal
 * has never heard of the key.
 */
type Put = Keyed &
  Content & { readonly op: 'put' | 'create' | 'seed'; readonly refusesCuts?: boolean };

type PlainChange = Put | (Keyed & { readonly op: 'delete' }) | Reread;

export type Change =
  | PlainChange
  /** A `put` of what is worked out from the row, under its lock. */
  | (Keyed & { readonly op: 'amend'; amend(row: JsonObject | undefined): Content });

/** What a change did to the business row. `conflict` is a `create` that met other content. */
export type Outcome = 'created' | 'updated' | 'unchanged' | 'conflict' | 'deleted' | 'absent';

export interface Written {
  readonly outcome: Outcome;
  /** Of a put or a create that succeeded: what replicas will have. */
  readonly record?: JsonObject;
}

/** A change, with what was found for it under the row locks. */
interface Step<C = PlainChange> {
  readonly change: C;
  /** The row's own, if there is one. */
  readonly key: string;
  readonly rows: readonly TableRow[];
  /** They could be read and not locked, so a writer may be changing them. */
  readonly isBarred?: boolean;
}

/** The table as it is bound just now. */
export interface Binding {
  readonly table: BusinessTable;
  readonly standing: Standing;
}

/** Carries out changes to distinct keys with a fixed number of statements, however many there are. */
export class ChangeSet {
  constructor(
    private readonly tables: Tables,
    private readonly binding: Binding,
  ) {}

  /** With `wait` it queues for row locks, and without it gives way at once. */
  commit(database: Database, changes: readonly Change[], wait: boolean): Promise<Written[]> {
    return database.transaction(wait ? 'write' : 'write-no-wait', (session) =>
      this.apply(session, changes, wait),
    );
  }

  /** Really writes, and then rolls back, so that the database gives its own verdict on each value. */
  async rehearse(
    database: Database,
    changes: readonly Change[],
    wait: boolean,
  ): Promise<Written[]> {
    return database.transaction(wait ? 'write' : 'write-no-wait', async (session) => {
      await session.execute(sql`SAVEPOINT rehearsal`);
      const written = await this.apply(session, changes, wait);
      await session.execute(sql`ROLLBACK TO SAVEPOINT rehearsal`);
      return written;
    });
  }

  private async apply(
    session: Session,
    asked: readonly Change[],
    wait: boolean,
  ): Promise<Written[]> {
    const { table, standing } = this.binding;
    const lock = wait ? 'wait' : 'no-wait';
    const steps = await lockRows(session, table, asked, lock);
    // Read under the row locks, so no writer of these keys is between its two statements.
    const uncertain = steps.filter((step) => needsHistory(table, standing, step));
    const known = await readKnown(session, this.tables, table, keysOf(uncertain));

    const cells = new Map<Step, Cells>();
    for (const step of steps) {
      const toWrite = isPut(step)
        ? cellsFor(table, standing, step, known.get(step.key))
        : undefined;
      if (toWrite !== undefined) cells.set(step, toWrite);
    }
    const writes = writesOf(steps, cells);
    const reached = await lockOthers(session, table, steps, writes, lock);
    const stored = await writeRows(session, table, writes);

    // Only now is it seen that the database made of a value just what the row had.
    const idle = [...cells.keys()].filter((step) => isAsBefore(step, stored.get(step.key)));
    for (const entry of await readKnown(session, this.tables, table, keysOf(idle)))
      known.set(...entry);

    const results = steps.map((step) =>
      conclude(
        table,
        step,
        known.get(step.key),
        cells.has(step) ? (stored.get(step.key) ?? []) : undefined,
      ),
    );
    await appendToOutbox(session, this.tables, [
      ...results.flatMap(({ announce }) => announce ?? []),
      ...(await this.announceReached(session, table, reached, asked[0]?.actor ?? '')),
    ]);
    return results.map(({ outcome, record }) => ({ outcome, record }));
  }

  /** What the table's own foreign keys have done to its other rows. */
  private async announceReached(
    session: Session,
    table: BusinessTable,
    reached: RowsByKey,
    actor: string,
  ): Promise<OutboxChange[]> {
    const changes: OutboxChange[] = [];
    for (const keys of batchesOf([...reached.keys()], REACHED_AT_ONCE)) {
      const after = await table.find(session, keys);
      const known = await readKnown(session, this.tables, table, [...after.keys()]);
      for (const key of keys) {
        const rows = after.get(key) ?? [];
        if (isAsBefore({ rows: reached.get(key) ?? [] }, rows)) continue;
        const announcement = announcementOf(table, rows, known.get(key)?.record);
        changes.push(
          announcement === undefined
            ? { op: 'delete', key, actor }
            : changeAnnouncing(key, actor, announcement),
        );
      }
    }
    return changes;
  }
}

async function lockRows(
  session: Session,
  table: BusinessTable,
  asked: readonly Change[],
  lock: Lock,
): Promise<Step[]> {
  const found = await table.resolve(session, keysOf(asked), lock);
  const missing = keysOf(asked).filter((key) => !found.has(key));
  const barred = await table.findBarred(session, missing, lock);
  const steps = asked.map((change): Step => {
    const unlocked = barred.get(change.key);
    if (unlocked !== undefined) {
      if (change.op !== 'reread' && change.op !== 'seed')
        throw new ControlfeedError('VALUE_REFUSED', BARRED);
      const unfit = new Map([['the key', BARRED]]);
      return {
        change,
        key: change.key,
        rows: unlocked.map((row) => ({ ...row, unfit })),
        isBarred: true,
      };
    }
    const rows = found.get(change.key) ?? [];
    const key = rows[0]?.key ?? change.key;
    if (change.op !== 'amend') return { change, key, rows };
    return { change: { ...change, ...change.amend(rows[0]?.record), op: 'put' }, key, rows };
  });
  if (new Set(keysOf(steps)).size === steps.length) return steps;
  throw new ControlfeedError('DUPLICATE_ROW', 'two writes are to one row, and must take turns');
}

function isPut(step: Step): step is Step<Put> {
  return 'record' in step.change;
}

function holds(
  table: BusinessTable,
  { change: { record }, rows }: Step<Put>,
  fields = fieldsToPut(table, record),
): boolean {
  return (
    rows.length > 0 &&
    rows.every((row) => table.mapping.differing(row, record, fields).length === 0)
  );
}

function needsHistory(table: BusinessTable, standing: Standing, step: Step): boolean {
  if (!isPut(step)) return step.change.op === 'reread';
  return (
    step.change.op === 'seed' || (step.rows.length > 0 && !standing.isSettled) || holds(table, step)
  );
}

/** Nothing if the row is not to be written. */
function cellsFor(
  table: BusinessTable,
  standing: Standing,
  step: Step<Put>,
  known: Known | undefined,
): Cells | undefined {
  const { change, key, rows } = step;
  const [row] = rows;
  if (row === undefined ? change.op === 'seed' && known !== undefined : change.op !== 'put')
    return undefined;
  // A writer that has never been shown a new field does not mean to clear it.
  const isLeftAlone = (field: string): boolean =>
    row !== undefined && standing.mayPredate(field, known?.record);
  const fields = fieldsToPut(table, change.record, isLeftAlone);
  return holds(table, step, fields)
    ? undefined
    : cellsToPut(table, { key, record: change.record }, fields, row);
}

interface Writes {
  readonly inserts: readonly Cells[];
  readonly updates: readonly Update[];
  readonly deleted: readonly TableRow[];
  /** Of all three. */
  readonly keys: readonly string[];
}

function writesOf(steps: readonly Step[], cells: ReadonlyMap<Step, Cells>): Writes {
  const puts = [...cells];
  const deletes = steps.filter(({ change, rows }) => change.op === 'delete' && rows.length > 0);
  return {
    inserts: puts.flatMap(([{ rows }, toWrite]) => (rows.length === 0 ? [toWrite] : [])),
    updates: puts.flatMap(([{ rows }, toWrite]) => rows.map((row) => ({ row, cells: toWrite }))),
    deleted: deletes.flatMap(({ rows }) => rows),
    keys: keysOf([...cells.keys(), ...deletes]),
  };
}

/** The rows that a write reaches are journalled under its actor and after it, so it has a commit to itself. */
async function lockOthers(
  session: Session,
  table: BusinessTable,
  steps: readonly Step[],
  writes: Writes,
  lock: Lock,
): Promise<RowsByKey> {
  const reached = await lockReached(session, table, writes, lock);
  if (reached.size > 0 && steps.length > 1)
    throw new ControlfeedError(
      'DUPLICATE_ROW',
      'a write reaches other rows, and must be made alone',
    );
  for (const { key } of steps) reached.delete(key);
  return reached;
}

/** Returns the rows as the table has them now, by the keys that they were written under. */
async function writeRows(
  session: Session,
  table: BusinessTable,
  { inserts, updates, deleted, keys }: Writes,
): Promise<RowsByKey> {
  if (keys.length === 0) return new Map();
  const [, , , , stored] = await together([
    insertRows(session, table, inserts),
    updateRows(session, table, updates),
    deleteRows(session, table, deleted),
    runDeferred(session, table),
    table.resolve(session, keys),
  ]);
  // Neither a trigger that cancels a delete nor row-level security makes it fail.
  const stays = deleted.some(({ key }) => stored.get(key)?.some((row) => row.key === key));
  if (!stays) return stored;
  throw new ControlfeedError(
    'VALUE_REFUSED',
    'the table would still have the row: a trigger, a rule or row-level security keeps it',
  );
}

function isAsBefore(
  { rows: [before] }: Pick<Step, 'rows'>,
  [after]: readonly TableRow[] = [],
): boolean {
  return before !== undefined && before.texts.every((text, at) => text === after?.texts[at]);
}

/** `stored` is given if the row was written. */
function conclude(
  table: BusinessTable,
  step: Step,
  known: Known | undefined,
  stored: readonly TableRow[] | undefined,
): Written & { readonly announce?: OutboxChange } {
  const { change, key, rows } = step;
  const { actor } = change;
  if (change.op === 'reread') {
    const announcement = change.judge(rows, known);
    return {
      outcome: 'unchanged',
      announce:
        announcement &&
        changeAnnouncing(key, actor, { ...announcement, ...(step.isBarred && { reason: BARRED }) }),
    };
  }
  if (!isPut(step)) {
    // With no row there is no lock, and an outbox row could land after a concurrent insert's.
    return rows.length === 0
      ? { outcome: 'absent' }
      : { outcome: 'deleted', announce: { op: 'delete', key, actor } };
  }
  if (stored === undefined && change.op === 'seed') return { outcome: 'unchanged' };
  if (stored === undefined && change.op === 'create' && !holds(table, step))
    return { outcome: 'conflict' };

  const [row] = stored ?? rows;
  if (row === undefined) throw keyRefused(table, key);
  const { record, canonical } = asStored(table, row, step.change);
  const announce = { op: 'put', key: row.key, record: canonical, actor } as const;
  if (!isAsBefore(step, [row]))
    return { outcome: rows.length === 0 ? 'created' : 'updated', record, announce };
  // The row is right already, but replicas may lack it: its key is withheld, or it was edited by hand.
  const replicated =
    known?.record !== undefined && says(table, known.record, row, record)
      ? known.record
      : undefined;
  return replicated === undefined
    ? { outcome: 'unchanged', record, announce }
    : { outcome: 'unchanged', record: replicated };
}

function asStored({ definition, mapping }: BusinessTable, row: TableRow, put: Put): Content {
  const refused = (reason: string): Error =>
    row.key === put.key
      ? new ControlfeedError(
          'VALUE_REFUSED',
          `the table would hold what cannot be a record: ${reason}`,
        )
      : new ControlfeedError(
          'DUPLICATE_ROW',
          `the table has that key as ${quote(row.key)}, which cannot be a record's: ${reason}`,
        );
  const isCut = ({ field }: { field: string }): boolean => {
    const [given, kept] = [valueIn(put.record, field), valueIn(row.record, field)];
    return (
      typeof given === 'string' &&
      typeof kept === 'string' &&
      given !== kept &&
      given.trimEnd() === kept.trimEnd()
    );
  };
  const cut = put.refusesCuts === true ? mapping.fields.find(isCut) : undefined;
  if (cut !== undefined) {
    const message = `${cut.field}: the column ${cut.column.name} would drop spaces from its end`;
    throw new ControlfeedError('VALUE_REFUSED', message);
  }
  const unfit = whyUnfit(row);
  if (unfit !== undefined) throw refused(unfit);
  const record = mapping.asStored(row, put.record);
  const checked = record === put.record ? undefined : checkRecord(definition, record);
  if (checked?.ok === false) throw refused(checked.reason);
  if ((checked?.value.key ?? definition.keyOf(record)) !== row.key)
    throw refused("its key is not its row's");
  return checked?.value ?? put;
}

/** Whether the journalled record says all that this one does. Another writer's extra fields may stay. */
function says(
  table: BusinessTable,
  journalled: JsonObject,
  row: TableRow,
  record: JsonObject,
): boolean {
  const { definition, mapping } = table;
  const unmapped = [...Object.keys(record), ...definition.fields.map(({ field }) => field)].filter(
    (name) => !mapping.fields.some(({ field }) => field === name),
  );
  const only = (of: JsonObject): JsonObject =>
    Object.fromEntries(unmapped.map((name) => [name, valueIn(of, name)]));
  return (
    mapping.misstated(row, journalled).length === 0 &&
    sameJson(only(record), only(journalled)) &&
    conform(definition, journalled).ok
  );
}

function keysOf(changes: readonly { readonly key: string }[]): string[] {
  return changes.map(({ key }) => key);
}
