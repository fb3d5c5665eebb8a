import {
  batchesOf,
  behind,
  ControlfeedError,
  isRefusedByTable,
  type Queued,
} from '../base/index.js';
import type { Tables } from '../schema/index.js';
import { sql, type Database, type Transaction } from '../sql/index.js';
import {
  announcementOf,
  BARRED,
  cellsToPut,
  cellsToRestore,
  deleting,
  fieldsToPut,
  inserting,
  lockReached,
  runningDeferred,
  updating,
  type BusinessTable,
  type Cells,
  type Known,
  type Lock,
  type RowsByKey,
  type Standing,
  type TableRow,
  type Update,
} from '../table/index.js';
import { appendToOutbox, changeAnnouncing, type OutboxChange } from './append.js';
import { holds, isPut, type Change, type Put, type Step, type Written } from './change.js';
import { readKnown } from './known.js';
import { conclude, isAsBefore } from './outcome.js';
import { assertRevertible, findOvertaken, isReverting } from './reverting.js';

const REACHED_AT_ONCE = 500;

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
      this.applyAhead(session, changes, wait).then(({ written }) => written),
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
      await session.rollBackTo(sql`rehearsal`);
      return written;
    });
  }

  /** A batch that the table refuses is halved until the changes at fault stand alone. The others are made. */
  async applyEach(
    session: Transaction,
    changes: readonly Change[],
  ): Promise<PromiseSettledResult<Written>[]> {
    await session.execute(sql`SAVEPOINT batch`);
    try {
      const written = await this.apply(session, changes, false);
      await session.execute(sql`RELEASE SAVEPOINT batch`);
      return written.map((value) => ({ status: 'fulfilled', value }));
    } catch (reason) {
      if (!isRefusedByTable(reason)) throw reason;
      await session.rollBackTo(sql`batch`);
      await session.execute(sql`RELEASE SAVEPOINT batch`);
      if (changes.length <= 1) return [{ status: 'rejected', reason }];
      const half = changes.length >> 1;
      return [
        ...(await this.applyEach(session, changes.slice(0, half))),
        ...(await this.applyEach(session, changes.slice(half))),
      ];
    }
  }

  private async apply(
    session: Transaction,
    asked: readonly Change[],
    wait: boolean,
  ): Promise<Written[]> {
    const { written, appending } = await this.applyAhead(session, asked, wait);
    await appending;
    return written;
  }

  /** It does not wait for the outbox rows, so that a commit can leave along with them. */
  private async applyAhead(
    session: Transaction,
    asked: readonly Change[],
    wait: boolean,
  ): Promise<{ written: Written[]; appending: Queued<unknown> }> {
    const { table, standing } = this.binding;
    const lock = wait ? 'wait' : 'no-wait';
    const locked = await lockRows(session, table, asked, lock);
    const overtaken = await findOvertaken(session, this.tables, table, locked);
    const steps = locked.filter((step) => !overtaken.has(step));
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
    await assertRevertible(session, table, steps, cells);
    const writes = writesOf(steps, cells);
    const reached = await lockOthers(session, table, steps, writes, lock);
    const stored = await writeRows(session, table, writes);

    // Only now is it seen that the database made of a value just what the row had.
    const idle = [...cells.keys()].filter(
      (step) => !isReverting(step) && isAsBefore(step, stored.get(step.key)),
    );
    for (const entry of await readKnown(session, this.tables, table, keysOf(idle)))
      known.set(...entry);

    const results = locked.map((step): ReturnType<typeof conclude> =>
      overtaken.has(step)
        ? { outcome: 'conflict' }
        : conclude(
            table,
            step,
            known.get(step.key),
            cells.has(step) ? (stored.get(step.key) ?? []) : undefined,
          ),
    );
    const others = await this.announceReached(session, table, reached, asked[0]?.actor ?? '');
    const appending = appendToOutbox(session, table.definition, [
      ...results.flatMap(({ announce }, at) => (announce ? inTraceOf(asked[at], announce) : [])),
      ...others.map((other) => inTraceOf(asked[0], other)),
    ]);
    appending.catch(() => undefined);
    return { written: results.map(({ outcome, record }) => ({ outcome, record })), appending };
  }

  /** What the table's own foreign keys have done to its other rows. */
  private async announceReached(
    session: Transaction,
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

function inTraceOf(cause: Change | undefined, change: OutboxChange): OutboxChange {
  const traceContext = cause?.traceContext;
  return traceContext === undefined ? change : { ...change, traceContext };
}

async function lockRows(
  session: Transaction,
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

function needsHistory(table: BusinessTable, standing: Standing, step: Step): boolean {
  if (!isPut(step)) return step.change.op === 'reread';
  if (isReverting(step)) return false;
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
  const { record } = change;
  if (isReverting(step))
    return cellsToRestore(table, { key, record }, standing.fieldsKnownTo(record), row);
  if (row === undefined ? change.op === 'seed' && known !== undefined : change.op !== 'put')
    return undefined;
  // A writer that has never been shown a new field does not mean to clear it.
  const isLeftAlone = (field: string): boolean =>
    row !== undefined && standing.mayPredate(field, known?.record);
  const fields = fieldsToPut(table, record, isLeftAlone);
  return holds(table, step, fields) ? undefined : cellsToPut(table, { key, record }, fields, row);
}

interface RowWrites {
  readonly inserts: readonly Cells[];
  readonly updates: readonly Update[];
  readonly deleted: readonly TableRow[];
  /** Of all three. */
  readonly keys: readonly string[];
}

function writesOf(steps: readonly Step[], cells: ReadonlyMap<Step, Cells>): RowWrites {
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
  session: Transaction,
  table: BusinessTable,
  steps: readonly Step[],
  writes: RowWrites,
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
  session: Transaction,
  table: BusinessTable,
  { inserts, updates, deleted, keys }: RowWrites,
): Promise<RowsByKey> {
  if (keys.length === 0) return new Map();
  const writing = session.executeAll([
    ...inserting(table, inserts),
    ...updating(session, table, updates),
    ...deleting(session, table, deleted),
    ...runningDeferred(table),
  ]);
  const stored = await behind(writing, table.resolve(session, keys));
  // Neither a trigger that cancels a delete nor row-level security makes it fail.
  const stays = deleted.some(({ key }) => stored.get(key)?.some((row) => row.key === key));
  if (!stays) return stored;
  throw new ControlfeedError(
    'VALUE_REFUSED',
    'the table would still have the row: a trigger, a rule or row-level security keeps it',
  );
}

function keysOf(changes: readonly { readonly key: string }[]): string[] {
  return changes.map(({ key }) => key);
}
