import { read, sql, type Database, type Statement } from '../sql/index.js';
import type { BusinessTable } from './business-table.js';
import { announcementOf, PageSize, type Reread } from './reread.js';

const SEED_PAGE_ROWS = 500;

/** Seeds what is in no feed, once the records are in. It may run again, or beside a rival. */
export type AfterSeed = (database: Database) => Promise<void>;

export interface FirstStartOptions<Seed> {
  readonly database: Database;
  /** The engine's table that says how far it has got. */
  readonly progress: Statement;
  readonly table: () => BusinessTable;
  readonly seed: readonly Seed[];
  readonly afterSeed?: AfterSeed;
  /** Resolves once the changes have committed and are in the journal. */
  readonly write: (changes: readonly (Reread | Seed)[]) => Promise<void>;
}

/**
 * What happens once in a database's life: the rows that the table already has are journalled, and
 * then the seed is loaded. Both pass over keys that the journal has heard of, so any page may be done
 * again, after a crash or by a rival, and never undoes a newer write.
 */
export class FirstStart<Seed> {
  private readonly pageSize = new PageSize();
  private hasReadTable = false;
  private seeded = 0;

  constructor(private readonly options: FirstStartOptions<Seed>) {}

  /** Does one page of the work, and says whether all of it is done. */
  async advance(): Promise<boolean> {
    const { database, progress, seed, write } = this.options;
    const [row = {}] = await database.query(sql`SELECT adopted_through, finished FROM ${progress}`);
    if (!read.flag(row, 'finished')) {
      if (!this.hasReadTable) {
        await this.journalPage(read.optionalText(row, 'adopted_through'));
        return false;
      }
      const page = seed.slice(this.seeded, this.seeded + SEED_PAGE_ROWS);
      if (page.length > 0) {
        await write(page);
        this.seeded += page.length;
        return false;
      }
      await this.options.afterSeed?.(database);
      await database.execute(sql`UPDATE ${progress} SET finished = TRUE`);
    }
    // A restore can take the database back to before its first start.
    this.hasReadTable = false;
    this.seeded = 0;
    return true;
  }

  /** The page is read without locks, only for its keys. Each row is read under its lock. */
  private async journalPage(after: string | undefined): Promise<void> {
    const { database, progress, write } = this.options;
    const { pageSize } = this;
    const table = this.options.table();
    const { items, next } = await table.pageOfKeys(database, after, pageSize.rows);
    const lost = new Set<string>();
    const changes = items.map((key) =>
      reread(key, (rows, known) => {
        pageSize.note(rows);
        if (rows.length === 0) lost.add(key);
        return known === undefined ? announcementOf(table, rows) : undefined;
      }),
    );
    await write(changes);
    if (lost.size > 0) await this.withholdUnreachable(table, after, lost);
    pageSize.turn();
    if (next === undefined) this.hasReadTable = true;
    else await database.execute(sql`UPDATE ${progress} SET adopted_through = ${next}`);
  }

  /** A row that was listed and then not found has mostly been deleted. One that is still listed must not pass for absent. */
  private async withholdUnreachable(
    table: BusinessTable,
    after: string | undefined,
    lost: ReadonlySet<string>,
  ): Promise<void> {
    const { database, write } = this.options;
    const unreachable = await database.transaction('snapshot', async (session) => {
      const { items } = await table.pageOfKeys(session, after, this.pageSize.rows);
      const found = await table.findKeys(session, [...lost]);
      return items.filter((key) => lost.has(key) && !found.has(key));
    });
    const reason = 'the database does not find the row by its own key';
    await write(
      unreachable.map((key) =>
        reread(key, (_, known) => (known === undefined ? { record: {}, reason } : undefined)),
      ),
    );
  }
}

function reread(key: string, judge: Reread['judge']): Reread {
  return { op: 'reread', key, actor: 'first start', judge };
}
