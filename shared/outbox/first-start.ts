import { read, sql, type Database } from '../sql/index.js';
import type { BusinessTable } from './business-table.js';
import type { Change } from './changes.js';
import type { Tables } from './tables.js';
import { MAX_MERGED_CHANGES } from './writer.js';

/** Seeds what is in no feed, once the records are in. It may run again, or beside a rival. */
export type AfterSeed = (database: Database) => Promise<void>;

export interface FirstStartOptions {
  readonly database: Database;
  readonly tables: Tables;
  readonly table: BusinessTable;
  readonly seed: readonly Change[];
  readonly afterSeed?: AfterSeed;
  /** Resolves once the changes have committed and are in the journal. */
  readonly write: (changes: readonly Change[]) => Promise<void>;
}

/**
 * What happens once in a database's life: the rows that the table already has are journalled, and
 * then the seed is loaded. Both pass over keys that the journal has heard of, so any page may be done
 * again, after a crash or by a rival, and never undoes a newer write.
 */
export class FirstStart {
  private seeded = 0;

  constructor(private readonly options: FirstStartOptions) {}

  /** Does one page of the work, and says whether all of it is done. */
  async advance(): Promise<boolean> {
    const { database, tables, table, seed, write } = this.options;
    const [progress = {}] = await database.query(
      sql`SELECT adopted_through, finished FROM ${tables.firstStart}`,
    );
    if (read.flag(progress, 'finished')) return true;

    // The page is read without locks, only for its keys. Each row is read again under its lock.
    const cursor = read.optionalText(progress, 'adopted_through');
    const rows = this.seeded > 0 ? [] : await table.page(database, cursor, MAX_MERGED_CHANGES);
    const last = rows.at(-1);
    if (last !== undefined) {
      await write(rows.map(({ key }) => ({ op: 'adopt', key, actor: 'first start' })));
      await database.execute(sql`UPDATE ${tables.firstStart} SET adopted_through = ${last.key}`);
      return false;
    }

    const page = seed.slice(this.seeded, this.seeded + MAX_MERGED_CHANGES);
    if (page.length > 0) {
      await write(page);
      this.seeded += page.length;
      return false;
    }

    await this.options.afterSeed?.(database);
    await database.execute(sql`UPDATE ${tables.firstStart} SET finished = TRUE`);
    this.seeded = 0;
    return true;
  }
}
