import { quote } from '../../base/index.js';
import type { Resync } from '../../evidence/index.js';
import { keyFault } from '../../feed/index.js';
import type { Database, Session } from '../../sql/index.js';
import { byKey, type BusinessTable } from '../business-table.js';
import { PageSize, type Known, type Reread } from '../reread.js';
import type { Owed, Walk } from './state.js';
import { backfillVerdict, resyncVerdict, signOfMisreading, type Verdict } from './verdict.js';

const KEYS_AT_ONCE = 500;
const EXAMPLES_OF_EACH = 5;
const COUNTS = {
  add: 'added',
  change: 'changed',
  withhold: 'withheld',
  delete: 'deleted',
} as const;

/** A key that is present or withheld, with the version of its newest entry. */
export interface LiveKey {
  readonly key: string;
  readonly version: number;
  readonly isWithheld: boolean;
}

/** The source's journal and outbox, as a walk needs them. */
export interface Feed {
  readonly refusesDeletes: boolean;
  /** In byte order. */
  keysAfter(session: Session, after: string | undefined, limit: number): Promise<LiveKey[]>;
  /** Those that have a change in the outbox. */
  pending(
    session: Session,
    table: BusinessTable,
    keys: readonly string[],
  ): Promise<ReadonlyMap<string, unknown>>;
  known(
    session: Session,
    table: BusinessTable,
    keys: readonly string[],
  ): Promise<ReadonlyMap<string, Known>>;
  /** Each resolves once its changes are in the journal. */
  reread(changes: readonly Reread[]): Promise<void>;
  /** Deletes each key, unless it has had a newer entry by then. */
  forget(keys: readonly LiveKey[], actor: string): Promise<void>;
}

type Judge = (...seen: Parameters<Reread['judge']>) => Verdict | undefined;

/** A page of the journal's keys, sorted by what the table has for them. */
interface Survey {
  readonly count: number;
  readonly gone: LiveKey[];
  readonly misspelled: (LiveKey & { readonly spelled: string })[];
  readonly next: string | undefined;
}

/** 5% of the keys. In a small source it is 10, or half of them if that is less. */
export function usualMaxDelete(keys: number): number {
  return Math.min(Math.max(10, Math.floor(keys / 20)), Math.ceil(keys / 2));
}

/**
 * Reads a table again, a page at a time, and journals what differs. It compares without locks, and then
 * judges each row that differs once more under its lock, so it never undoes a newer write. Any page may
 * be done twice.
 *
 * keys     counts the journal's keys that have no row, before anything is changed
 * moves    gives the keys that the journal has misspelled their one spelling
 * rows     journals the rows that differ
 * deletes  deletes the keys that have no row, in a resync alone
 */
export class Walker {
  private readonly pageSize = new PageSize();

  constructor(
    private readonly database: Database,
    private readonly feed: Feed,
    /** Only counts. */
    private readonly isDryRun = false,
  ) {}

  /** `owed` is what a backfill is for. */
  async advance(table: BusinessTable, walk: Walk, owed?: Owed): Promise<Walk> {
    if (walk.stage === 'rows')
      return this.readRows(table, walk, walk.kind === 'backfill' ? owed : undefined);
    const survey = await this.survey(table, walk.after);
    if (walk.stage === 'keys') return this.countKeys(walk, survey);
    return walk.stage === 'moves' ? this.move(table, walk, survey) : this.delete(walk, survey);
  }

  private survey(table: BusinessTable, after: string | undefined): Promise<Survey> {
    const { database, feed } = this;
    return database.transaction('snapshot', async (session) => {
      const live = await feed.keysAfter(session, after, KEYS_AT_ONCE);
      const keys = live.map(({ key }) => key);
      const spellings = await table.keys.spellAll(session, keys);
      const present = await table.findKeys(session, spellings);
      const odd = live
        .map((entry, at) => ({ ...entry, spelled: spellings[at] ?? entry.key }))
        .filter(({ key }) => !present.has(key));
      const pending = await feed.pending(
        session,
        table,
        odd.map(({ key }) => key),
      );
      const settled = odd.filter(({ key }) => !pending.has(key));
      return {
        count: live.length,
        gone: settled.filter(({ spelled }) => !present.has(spelled)),
        misspelled: settled.filter(({ spelled }) => present.has(spelled)),
        next: live.length < KEYS_AT_ONCE ? undefined : keys.at(-1),
      };
    });
  }

  private countKeys(before: Walk, { count, gone, misspelled, next }: Survey): Walk {
    const withheld = gone.filter(({ isWithheld }) => isWithheld).length;
    const [odd] = [...misspelled, ...gone];
    const walk = {
      ...withExamples(before, 'delete', before.kind === 'resync' ? gone : []),
      keys: before.keys + count,
      gone: before.gone + gone.length - withheld,
      goneWithheld: before.goneWithheld + withheld,
      misspelled: before.misspelled + misspelled.length,
      misread: before.misread ?? (odd && `no row has the key ${quote(odd.key)}`),
      after: next,
    };
    if (next !== undefined) return walk;

    const stage = walk.misspelled > 0 && !this.isDryRun ? 'moves' : 'rows';
    if (walk.kind === 'backfill') return { ...walk, stage };
    const { maxDelete = usualMaxDelete(walk.keys), keys } = walk;
    const would = `it would delete ${walk.gone} of ${keys} keys`;
    let refused =
      walk.gone > maxDelete ? `${would}, and --max-delete allows ${maxDelete}` : undefined;
    if (this.feed.refusesDeletes && walk.gone + walk.goneWithheld > 0) {
      refused = `${would}, and MIXED_FLEET allows none`;
    }
    return {
      ...walk,
      maxDelete,
      refused,
      stage: refused === undefined || this.isDryRun ? stage : 'done',
    };
  }

  private async move(
    table: BusinessTable,
    walk: Walk,
    { misspelled, next }: Survey,
  ): Promise<Walk> {
    const { database, feed } = this;
    const earlier = await feed.known(
      database,
      table,
      misspelled.map(({ key }) => key),
    );
    const judges = misspelled.map(({ key, spelled }): [string, Judge] => [
      spelled,
      (rows, known) => resyncVerdict(table, rows, known, earlier.get(key)?.record),
    ]);
    const moved = await this.journal(walk, new Map(judges));
    await feed.forget(misspelled, walk.actor);
    return { ...moved, after: next, stage: next === undefined ? 'rows' : 'moves' };
  }

  private async readRows(table: BusinessTable, walk: Walk, owed: Owed | undefined): Promise<Walk> {
    const { database, feed, pageSize } = this;
    const { items, next, rows, known } = await database.transaction('snapshot', async (session) => {
      const page = await table.page(session, walk.after, pageSize.rows);
      // No entry can be about an unusable key. The reconciler reports such rows.
      const rows = byKey(page.items.filter(({ key }) => keyFault(key) === undefined));
      return { ...page, rows, known: await feed.known(session, table, [...rows.keys()]) };
    });
    pageSize.note(items);
    pageSize.turn();

    const judge: Judge = (...seen) =>
      owed === undefined ? resyncVerdict(table, ...seen) : backfillVerdict(table, owed, ...seen);
    const differing = new Map<string, Judge>();
    let { misread } = walk;
    for (const [key, twins] of rows) {
      const verdict = judge(twins, known.get(key));
      if (verdict !== undefined) differing.set(key, this.isDryRun ? () => verdict : judge);
      if (owed !== undefined) misread ??= signOfMisreading(table, owed, twins, known.get(key));
    }
    const done = {
      ...(await this.journal(walk, differing)),
      rows: walk.rows + items.length,
      misread,
      after: next,
    };
    if (next !== undefined) return done;

    const doomed = walk.kind === 'resync' ? walk.gone + walk.goneWithheld : 0;
    if (this.isDryRun) return { ...done, deleted: doomed, stage: 'done' };
    return { ...done, stage: doomed > 0 ? 'deletes' : 'done' };
  }

  private async delete(walk: Walk, { gone, next }: Survey): Promise<Walk> {
    const deleted = walk.deleted + gone.length;
    const { maxDelete = 0 } = walk;
    if (deleted > maxDelete + walk.goneWithheld) {
      const refused = `more rows have gone since it began, and --max-delete allows ${maxDelete}`;
      return { ...walk, refused, stage: 'done' };
    }
    await this.feed.forget(gone, walk.actor);
    return { ...walk, deleted, after: next, stage: next === undefined ? 'done' : 'deletes' };
  }

  /** Counts what was journalled in the end, which a writer may have made less than what differed. */
  private async journal(before: Walk, judges: ReadonlyMap<string, Judge>): Promise<Walk> {
    const verdicts = new Map<string, Verdict | undefined>();
    const changes = [...judges].map(([key, judge]): Reread => ({
      op: 'reread',
      key,
      actor: before.actor,
      judge: (rows, known) => verdicts.set(key, judge(rows, known)).get(key),
    }));
    if (this.isDryRun) for (const change of changes) change.judge([], undefined);
    else if (changes.length > 0) await this.feed.reread(changes);

    let walk = before;
    for (const change of ['add', 'change', 'withhold'] as const) {
      const keys = changes.filter(({ key }) => verdicts.get(key)?.change === change);
      walk = {
        ...withExamples(walk, change, keys),
        [COUNTS[change]]: walk[COUNTS[change]] + keys.length,
      };
    }
    return walk;
  }
}

function withExamples(
  walk: Walk,
  change: Resync['examples'][number]['change'],
  keys: readonly { readonly key: string }[],
): Walk {
  const room =
    EXAMPLES_OF_EACH - walk.examples.filter((example) => example.change === change).length;
  return {
    ...walk,
    examples: [...walk.examples, ...keys.slice(0, room).map(({ key }) => ({ key, change }))],
  };
}
