import { isErased, type SnapshotRow } from '../../feed/index.js';
import type { Tables } from '../../schema/index.js';
import { list, read, sql, type Database, type Session, type Statement } from '../../sql/index.js';
import { isCopy, readStatus } from '../journal-reads.js';
import { lockHead } from '../sql-journal.js';
import { damagedJournal, Fold, snapshotRowsOf, type FoldPage } from './fold-pages.js';
import type { KeyBytes, KeyRange, LatestStore, LatestView } from './store.js';
import { readLatest } from './stored-pages.js';
import { addUp, sumOf } from './sum.js';

const MAX_NAMED_KEYS = 100;
const ACTOR = 'publisher';

export class SqlLatestStore implements LatestStore {
  constructor(
    private readonly database: Database,
    private readonly tables: Tables,
  ) {}

  read<T>(work: (view: LatestView) => Promise<T>, onProgress?: () => void): Promise<T> {
    return this.database.transaction('snapshot', async (session) =>
      work(await viewOf(reporting(session, onProgress), this.tables)),
    );
  }

  mend(range: KeyRange, damaged: readonly string[]): Promise<void> {
    const { latest, journal } = this.tables;
    return this.database.transaction('write', async (session) => {
      const locked = await lockHead(session, this.tables);
      await session.execute(sql`DELETE FROM ${latest} WHERE ${isIn(range)}`);
      await session.execute(sql`
        INSERT INTO ${latest} (record_key, version, op, record, digest)
        SELECT record_key, version, op, record, digest FROM (
          SELECT MAX(version) AS version FROM ${journal}
          WHERE record_key > '' AND ${isIn(range)} GROUP BY record_key) AS newest
        JOIN ${journal} USING (version)`);
      const keys = damaged.slice(0, MAX_NAMED_KEYS).map((key) => key.slice(0, 256).toWellFormed());
      await locked.recordEvidence({ kind: 'latest-mended', actor: ACTOR, keys });
    });
  }

  async setSumOffset(offset: number): Promise<void> {
    await this.database.transaction('write', (session) =>
      session.execute(
        sql`UPDATE ${this.tables.head} SET sum_offset = ${offset} WHERE singleton = 1`,
      ),
    );
  }
}

function reporting(session: Session, onAnswer: (() => void) | undefined): Session {
  return {
    dialect: session.dialect,
    query: (statement) => session.query(statement).finally(onAnswer),
    texts: (statement) => session.texts(statement),
    execute: (statement) => session.execute(statement),
    reading: (work) => session.reading(work),
  };
}

async function viewOf(session: Session, tables: Tables): Promise<LatestView> {
  const { head, firstStartFinished } = await readStatus(session, tables);
  const [sums = {}] = await session.query(sql`SELECT latest_sum, sum_offset FROM ${tables.head}`);
  const runningSum = read.integer(sums, 'latest_sum');
  const sumOffset = read.optionalInteger(sums, 'sum_offset');
  let isWhole = false;
  async function* fold(which: 'pages' | 'undeletedPages'): AsyncGenerator<FoldPage> {
    const journal = await Fold.open(session, tables);
    if (!isWhole) await journal.assertNoHoles(head.version);
    isWhole = true;
    for await (const page of journal[which](head.version)) {
      // No erasure takes a key's newest record.
      const emptied = page.entries.find(isErased);
      if (emptied !== undefined)
        throw damagedJournal(`the entry at version ${emptied.version} has lost its record`);
      yield page;
    }
  }

  // A fold checks the entries that it uses, but not that each is its key's newest. For that it needs a witness:
  // the head's sum, the versions in `latest`, or at the last the whole chain, whose cost grows with history.
  let linked: Promise<void> | undefined;
  const assertLinked = (): Promise<void> =>
    (linked ??= Fold.open(session, tables).then((journal) => journal.assertLinked(head.version)));

  return {
    head,
    firstStartFinished,
    runningSum,
    sumOffset,
    stored: (bytes) =>
      readLatest(
        session,
        tables,
        bytes && sql`OCTET_LENGTH(record_key) BETWEEN ${bytes.least} AND ${bytes.most}`,
      ),
    async *folded(bytes) {
      let [sum, versionsSum] = [0, 0];
      for await (const { entries } of fold('undeletedPages')) {
        const rows = snapshotRowsOf(entries);
        [sum, versionsSum] = [sumOf(rows, sum), versionsSumOf(rows, versionsSum)];
        yield rows.filter(({ key }) => fits(key, bytes));
      }
      if (sumOffset !== undefined && sum === addUp(runningSum, sumOffset)) return;
      if (versionsSum !== (await readVersionsSum(session, tables))) await assertLinked();
    },
    async *audit() {
      for await (const page of fold('pages')) {
        const { damaged, hasSameVersions } = await compare(session, tables, page);
        if (!hasSameVersions) await assertLinked();
        yield { range: page.range, rows: snapshotRowsOf(page.entries), damaged };
      }
    },
  };
}

function versionsSumOf(rows: readonly SnapshotRow<string>[], before: number): number {
  return sumOf(
    rows.map((row) => ({ ...row, record: undefined })),
    before,
  );
}

async function readVersionsSum(session: Session, tables: Tables): Promise<number> {
  let sum = 0;
  for await (const rows of readLatest(session, tables)) sum = versionsSumOf(rows, sum);
  return sum;
}

function fits(key: string, bytes: KeyBytes | undefined): boolean {
  if (bytes === undefined) return true;
  const length = Buffer.byteLength(key);
  return length >= bytes.least && length <= bytes.most;
}

async function compare(
  session: Session,
  tables: Tables,
  { range, entries }: FoldPage,
): Promise<{ damaged: string[]; hasSameVersions: boolean }> {
  const rows = await session.query(sql`
    SELECT record_key, version, (
      SELECT version FROM ${tables.journal} AS entry
      WHERE entry.version = latest.version AND ${isCopy(session.dialect)}) AS copied
    FROM ${tables.latest} AS latest WHERE ${isIn(range)}
    ORDER BY record_key LIMIT ${entries.length + MAX_NAMED_KEYS}`);
  const stored = new Map(
    rows.map((row) => [read.text(row, 'record_key'), read.optionalInteger(row, 'copied')]),
  );
  const wrong = entries.filter(({ key, version }) => stored.get(key) !== version);
  for (const { key } of entries) stored.delete(key);
  const hasSameVersions =
    rows.length === entries.length &&
    rows.every(
      (row, at) =>
        read.integer(row, 'version') === entries[at]?.version &&
        read.text(row, 'record_key') === entries[at].key,
    );
  return { damaged: [...wrong.map(({ key }) => key), ...stored.keys()], hasSameVersions };
}

function isIn({ after, through }: KeyRange): Statement {
  const ends = [sql`TRUE`];
  if (after !== undefined) ends.push(sql`record_key > ${after}`);
  if (through !== undefined) ends.push(sql`record_key <= ${through}`);
  return list(ends, ' AND ');
}
