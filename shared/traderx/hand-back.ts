import { ControlfeedError } from '../base/index.js';
import type { SourceDefinition } from '../feed/index.js';
import { withMigrationLock } from '../schema/index.js';
import { identifier, list, read, sql, type Database, type Session } from '../sql/index.js';
import { contestedTables } from './contested-tables.js';
import { engineTablesOf, findOldTables, renameTables, type OldTables } from './old-tables.js';

/** What only the owner of a source knows about TraderX's side of it. */
export interface TraderxSide {
  readonly definition: SourceDefinition;
  /** The columns of its outbox, in the order of the definition's own. */
  readonly outboxColumns: readonly string[];
  /** Anything else that it needs. It runs while our tables are there, and may run again. */
  readonly prepare?: (session: Session) => Promise<void>;
}

export interface HandedBack {
  readonly epoch: number;
  /** Starts the new name of each of our tables. */
  readonly retiredPrefix: string;
}

/** Throws what `handBack` would, and changes nothing. */
export async function assertCanHandBack(
  database: Database,
  definition: SourceDefinition,
): Promise<void> {
  await withMigrationLock(database, (session) => findTablesAside(session, definition));
}

/**
 * Undoes a takeover, finished or not. Gives nothing if TraderX has its tables already. Only the last
 * statement touches a table that is in use, so the source belongs wholly to one side at every moment.
 */
export function handBack(database: Database, side: TraderxSide): Promise<HandedBack | undefined> {
  const { definition, outboxColumns, prepare } = side;
  const tables = contestedTables(definition);

  return withMigrationLock(database, async (session) => {
    const old = await findTablesAside(session, definition);
    if (old === undefined) return undefined;
    const ours = await engineTablesOf(session, definition);
    const [head] = ours.includes(tables.epoch.name)
      ? await session.query(sql`SELECT epoch FROM ${identifier(tables.epoch.name)}`)
      : [];
    const epoch = Math.max(old.epoch, head === undefined ? 0 : read.integer(head, 'epoch')) + 1;

    await prepare?.(session);
    await session.transaction('write', async () => {
      const outbox = identifier(tables.outbox.aside);
      await session.execute(sql`DELETE FROM ${identifier(tables.epoch.aside)}`);
      await session.execute(
        sql`INSERT INTO ${identifier(tables.epoch.aside)} (epoch) VALUES (${epoch})`,
      );
      // These are older than the table now, and would bring back a key that was deleted since.
      await session.execute(sql`UPDATE ${outbox} SET published = TRUE WHERE NOT published`);
      // A running subscriber learns of an epoch only from a delta, so TraderX is given one to send.
      await session.execute(sql`
        INSERT INTO ${outbox} (${list(outboxColumns.map(identifier))}, published, created_at)
        SELECT ${list(definition.table.columns.map(({ name }) => identifier(name)))}, FALSE, NOW()
        FROM ${identifier(definition.table.name)} LIMIT 1`);
    });

    // The journal goes too: it will lack TraderX's writes, so another takeover must begin a new one.
    const retiredPrefix = `retired_${epoch}_`;
    await renameTables(session, [
      ...ours.map((name) => [name, retiredPrefix + name] as const),
      ...old.aside.map(({ name, aside }) => [aside, name] as const),
    ]);
    return { epoch, retiredPrefix };
  });
}

async function findTablesAside(
  session: Session,
  definition: SourceDefinition,
): Promise<OldTables | undefined> {
  const old = await findOldTables(session, definition);
  if (old?.aside.length === 0) return undefined;
  if (old?.aside.length === 2) return old;
  const { outbox, epoch } = contestedTables(definition);
  const message = `${definition.name} cannot go back without ${outbox.aside} and ${epoch.aside}`;
  throw new ControlfeedError('NOT_FOUND', message);
}
