/** The source's side of a prune. It deletes only what the caller says that an archive has. */
import { isDeepStrictEqual } from 'node:util';
import { ControlfeedError, hasCode, sleep, type Clock } from '../../base/index.js';
import {
  BEFORE_ARCHIVE,
  encodeLine,
  findingId,
  type Archived,
  type Cursor,
  type Finding,
  type Mark,
  type Pruned,
  type PrunePlan,
} from '../../evidence/index.js';
import type { Entry } from '../../feed/index.js';
import { raiseFloor, readKept, type Moment } from '../../history/index.js';
import { readEntries } from '../../journal/index.js';
import { list, read, sql, type Session, type Statement } from '../../sql/index.js';
import { BATCH_ROWS, ReconciliationTables } from '../repairs/reconciliation-tables.js';
import type { Source } from '../source.js';
import { barOlderCode, underHeadLock, type Act } from './act.js';
import type { Past } from './past.js';

/** Writers wait behind a batch, for the processor and then for the head's lock, so it is small. */
const BATCH_ENTRIES = 250;
/** After a batch it rests this many times as long, so that writers keep most of the database and of this process. */
const REST_PER_BATCH = 3;
const MAX_REST_MS = 5000;
/** For a batch that times out at a lock. */
const MAX_TRIES = 10;

export interface PruneRequest extends Act {
  /** What the caller last heard of the archive, and what it is now. */
  readonly was: Archived | undefined;
  readonly archived: Archived;
  readonly through: number;
  readonly cutoff: Date;
}

/** `before` is the first version to keep, or a time whose fold is to be kept. */
export async function planPrune(source: Source, past: Past, before: Moment): Promise<PrunePlan> {
  const { database, tables } = source;
  const { asked, cutoff } = await past.read([before], async ({ timeline }) => {
    if (!('version' in before))
      return { asked: await timeline.versionOf(before), cutoff: timeline.timeOf(before) };
    // One past the head is how to ask for all that can go.
    const isAll = before.version === timeline.head.version + 1;
    const version = (isAll ? before.version : await timeline.versionOf(before)) - 1;
    const time = Number((await timeline.timeAt(version)) ?? 0);
    return { asked: version, cutoff: new Date(Math.min(time, Number(timeline.now))) };
  });
  const kept = await readKept(database, tables);
  // The head stays, so that a relay always has something to bring a stream up to date with.
  const wanted = Math.max(kept.floor, Math.min(asked, kept.head - 1));
  const cursor = await lowestCursor(database, source);
  const isHeld = cursor !== undefined && cursor.position.version < wanted && wanted > kept.floor;
  const through = isHeld ? Math.max(kept.floor, cursor.position.version) : wanted;
  return {
    ...kept,
    through,
    heldBy: isHeld ? cursor.store : undefined,
    cutoff: cutoff.toISOString(),
  };
}

/** The entries after `after`, as the lines of an archive. It rests as a prune does. */
export async function* archiveLines(
  { database, tables }: Source,
  span: { readonly after: number; readonly through: number },
  clock: Clock,
): AsyncGenerator<string> {
  for (let after: number | undefined = span.after; after !== undefined && after < span.through;) {
    const startMs = clock.nowMs();
    const limit = Math.min(BATCH_ENTRIES, span.through - after);
    const entries: Entry[] = await readEntries(database, tables, { after, limit });
    const lines = entries.map((entry) => `${encodeLine(entry)}\n`).join('');
    await restSince(startMs, clock);
    yield lines;
    after = entries.at(-1)?.version;
  }
}

function restSince(startMs: number, clock: Clock): Promise<void> {
  return sleep(clock, Math.min(MAX_REST_MS, REST_PER_BATCH * (clock.nowMs() - startMs)));
}

async function lowestCursor(session: Session, { tables }: Source): Promise<Cursor | undefined> {
  const cursors = await new ReconciliationTables(session, tables).cursors();
  return cursors.sort((a, b) => a.position.version - b.position.version)[0];
}

/** Any number may run at once, and any step may be repeated. */
export class Pruner {
  progress: Pruned = { floor: 0, entries: 0, keys: 0, deadLetters: 0, evidence: 0, findings: 0 };

  constructor(
    private readonly source: Source,
    private readonly request: PruneRequest,
    private readonly clock: Clock,
  ) {}

  /** Throws `CONFLICT` if another prune has added to the archive, or a restore has changed what it must hold. */
  async recordArchive(): Promise<void> {
    const { source } = this;
    const { tables } = source;
    const { was, archived, actor, reason } = this.request;
    await underHeadLock(source, async (journal, session) => {
      const { archived: now } = await readKept(session, tables);
      if (isDeepStrictEqual(now, archived)) return;
      if (!isDeepStrictEqual(now, was))
        throw new ControlfeedError('CONFLICT', 'another prune has added to the archive');
      for (const [series, column] of [
        ['journal', sql`version`],
        ['evidence', sql`number`],
      ] as const) {
        if (
          !(await leadsTo(
            session,
            tables[series],
            column,
            was?.[series] ?? BEFORE_ARCHIVE,
            archived[series],
          ))
        )
          throw new ControlfeedError(
            'CONFLICT',
            `the archive does not end in this source's ${series}`,
          );
      }
      await barOlderCode(source, session);
      await session.execute(sql`UPDATE ${tables.head} SET archived = ${JSON.stringify(archived)}`);
      await journal.recordEvidence({ kind: 'prune', actor, reason, archived });
    });
  }

  async run(): Promise<Pruned> {
    for (const step of [() => this.pruneJournal(), () => this.pruneEvidence()]) {
      for (let isDone = false, tries = 1; !isDone;) {
        this.source.assertWritable();
        const startMs = this.clock.nowMs();
        try {
          isDone = await step();
          tries = 1;
        } catch (error) {
          // A conflict means that a rival has done the batch.
          if (
            !hasCode(error, 'CONFLICT') &&
            (!hasCode(error, 'DATABASE_BUSY') || ++tries > MAX_TRIES)
          )
            throw error;
        }
        if (!isDone) await restSince(startMs, this.clock);
      }
    }
    await this.pruneFindings();
    await this.pruneKeylessLetters();
    return this.progress;
  }

  /** Says whether nothing was left to do. */
  private async pruneJournal(): Promise<boolean> {
    const { source } = this;
    const { database, tables } = source;
    const { floor, head, archived } = await readKept(database, tables);
    const limitOf = async (session: Session): Promise<number> =>
      (await lowestCursor(session, source))?.position.version ?? Infinity;
    const to = Math.min(
      floor + BATCH_ENTRIES,
      head - 1,
      this.request.through,
      archived?.journal.last ?? 0,
      await limitOf(database),
    );
    this.progress = { ...this.progress, floor };
    if (to <= floor) return true;

    const batch = await database.transaction('write', (session) =>
      raiseFloor(session, tables, { from: floor, to }, async () => {
        // A cursor is made, and the archive recorded, under the lock that this now has.
        const { archived: now } = await readKept(session, tables);
        if (to > Math.min(await limitOf(session), now?.journal.last ?? 0))
          throw new ControlfeedError('CONFLICT', 'the limit of the floor has moved');
      }),
    );
    this.count(batch);
    return false;
  }

  /** The last that was archived stays, for the next to be linked to. */
  private async pruneEvidence(): Promise<boolean> {
    const { database, tables } = this.source;
    return database.transaction('write', async (session) => {
      const { archived } = await readKept(session, tables);
      const rows = await session.query(sql`
        SELECT number FROM ${tables.evidence} WHERE number < ${archived?.evidence.last ?? 0}
        ORDER BY number LIMIT ${BATCH_ROWS}`);
      const numbers = rows.map((row) => read.integer(row, 'number'));
      if (numbers.length === 0) return true;
      await session.execute(session.dialect.deleteByIds(tables.overwritten, numbers, 'evidence'));
      const evidence = await session.execute(
        session.dialect.deleteByIds(tables.evidence, numbers, 'number'),
      );
      this.count({ evidence });
      return false;
    });
  }

  private async pruneFindings(): Promise<void> {
    const { source } = this;
    const { database, tables } = source;
    const isOld = ({ status, changed }: Finding): boolean =>
      status === 'repaired' && new Date(changed) < this.request.cutoff;
    for (let after = ''; ;) {
      const query = { status: 'repaired', repaired: true, after, limit: BATCH_ROWS } as const;
      const page = await new ReconciliationTables(database, tables).findings(query);
      const seen = page.filter(isOld).map(({ id }) => id);
      if (seen.length > 0) {
        await underHeadLock(source, async (_, session) => {
          const found = await new ReconciliationTables(session, tables).findingsById(seen);
          const ids = [...found.values()].filter(isOld).map(({ id }) => id);
          const findings = await session.execute(
            sql`DELETE FROM ${tables.finding} WHERE id IN (${list(['', ...ids])})`,
          );
          this.count({ findings });
        });
      }
      if (page.length < BATCH_ROWS) return;
      after = page.at(-1)?.id ?? after;
    }
  }

  /** No write can resolve a dead letter that has no key. An operator does, by adopting its finding. */
  private async pruneKeylessLetters(): Promise<void> {
    const { database, tables, definition } = this.source;
    const reconciliation = new ReconciliationTables(database, tables);
    // The cursor first: a run that has passed a letter has opened the finding.
    const verified = (await reconciliation.cursor('table'))?.position.version ?? 0;
    const id = findingId(definition.name, 'table', { class: 'dead-lettered', key: '' });
    const { status = 'repaired' } = (await reconciliation.findingsById([id])).get(id) ?? {};
    if (status !== 'repaired') return;
    for (;;) {
      const rows = await database.query(sql`
        SELECT version FROM ${tables.deadLetter} AS letter
        WHERE version <= ${Math.min(verified, this.progress.floor)}
          AND (SELECT 1 FROM ${tables.journal} WHERE version = letter.version) IS NULL
        ORDER BY version LIMIT ${BATCH_ROWS}`);
      if (rows.length === 0) return;
      const versions = rows.map((row) => read.integer(row, 'version'));
      const deleting = database.dialect.deleteByIds(tables.deadLetter, versions, 'version');
      this.count({ deadLetters: await database.execute(deleting) });
    }
  }

  private count(more: Partial<Omit<Pruned, 'floor'>>): void {
    const sums = { ...this.progress };
    for (const name of ['entries', 'keys', 'deadLetters', 'evidence', 'findings'] as const)
      sums[name] += more[name] ?? 0;
    this.progress = sums;
  }
}

async function leadsTo(
  session: Session,
  table: Statement,
  column: Statement,
  from: Mark,
  to: Mark,
): Promise<boolean> {
  if (to.last <= from.last) return isDeepStrictEqual(from, to);
  const rows = await session.query(
    sql`SELECT 1 FROM ${table} WHERE ${column} = ${to.last} AND hash = ${to.hash}`,
  );
  return rows.length > 0;
}
