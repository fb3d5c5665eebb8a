import { ControlfeedError, systemClock as clock } from '../base/index.js';
import type { Position, SourceDefinition } from '../feed/index.js';
import { raiseEpoch, SqlJournal } from '../journal/index.js';
import {
  ChangeSet,
  keeperOf,
  Sequencer,
  Writer,
  type Change,
  type Written,
} from '../outbox/index.js';
import { silentLog as log } from '../runtime/log.js';
import { lookupOf, migrateTables, tablesOf, withMigrationLock } from '../schema/index.js';
import type { Database } from '../sql/index.js';
import { FirstStart } from '../table/index.js';
import { findOldTables, renameTables } from './old-tables.js';

const CATCH_UP_TIMEOUT_MS = 30_000;

/**
 * Makes a source of tables that TraderX's services owned, and returns its head. Each step may be
 * done again, or by a rival. From the first to the last, an ordinary start sees a takeover that has
 * begun, and stops: it would load the seed, and begin at an epoch that subscribers have already.
 */
export async function takeOver(
  database: Database,
  definition: SourceDefinition,
): Promise<Position> {
  const oldEpoch = await withMigrationLock(database, async (session) => {
    const old = await findOldTables(session, definition);
    if (old === undefined) {
      throw new ControlfeedError('NOT_FOUND', `${definition.name} has no tables of TraderX's`);
    }
    // This is also the fence: a write of TraderX's now fails at its outbox row, and rolls back.
    await renameTables(
      session,
      old.inPlace.map(({ name, aside }) => [name, aside]),
    );
    return old.epoch;
  });
  await migrateTables(database, definition);

  const journal = new SqlJournal(database, definition);
  if (!(await lookupOf(database, definition).isFirstStartFinished())) {
    await journal.withHeadLock(async (locked) => {
      if (locked.head.epoch > oldEpoch) return;
      const reason = `taken over from TraderX, which was at epoch ${oldEpoch}`;
      await raiseEpoch(locked, { actor: 'takeover', reason }, oldEpoch);
    });
    await journalTable(database, definition, journal);
  }
  return (await journal.status()).head;
}

/** A first start with no seed. TraderX's unpublished outbox rows need no replay: the table has them. */
async function journalTable(
  database: Database,
  definition: SourceDefinition,
  journal: SqlJournal,
): Promise<void> {
  const tables = tablesOf(definition);
  const load = (changes: readonly Change[]): Promise<void> => write(changes);
  const keeper = keeperOf({ definition, database, refusesDeletes: false, load, clock, log });
  const changeSet = new ChangeSet(tables, keeper);
  const writer = new Writer<Written>(
    (changes, wait) => changeSet.commit(database, changes, wait),
    clock,
  );
  const onAppended = (): void => undefined;
  const sequencer = new Sequencer({
    definition,
    journal,
    clock,
    log,
    pollIntervalMs: 0,
    onAppended,
  });
  const write = async (changes: readonly Change[]): Promise<void> => {
    await Promise.all(changes.map((change) => writer.write(change)));
    await sequencer.catchUp(CATCH_UP_TIMEOUT_MS);
  };
  await keeper.start();
  const firstStart = new FirstStart({
    database,
    progress: tables.firstStart,
    table: () => keeper.table,
    seed: [],
    write,
  });
  for (let finished = false; !finished;) finished = await firstStart.advance();
}
