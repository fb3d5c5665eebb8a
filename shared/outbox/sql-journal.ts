import {
  sealEvidence,
  type Entry,
  type Evidence,
  type Position,
  type SourceDefinition,
} from '../feed/index.js';
import { together } from '../runtime/together.js';
import { list, read, sql, type Database, type Session } from '../sql/index.js';
import {
  inconsistent,
  positionIn,
  readEntries,
  readNewestEntry,
  readStatus,
} from './journal-reads.js';
import type { DeadLetter, Journal, JournalStatus, LockedJournal, OutboxPage } from './journal.js';
import { readRecordPage, recordBytes, type RecordPage } from './record-page.js';
import { tablesOf, type Tables } from './tables.js';

export class SqlJournal implements Journal {
  private readonly tables: Tables;

  constructor(
    private readonly database: Database,
    definition: SourceDefinition,
  ) {
    this.tables = tablesOf(definition);
  }

  status(): Promise<JournalStatus> {
    return readStatus(this.database, this.tables);
  }

  async hasOutboxRows(): Promise<boolean> {
    // No lock: on MySQL one at the outbox's tail would block writers.
    const poll = sql`SELECT id FROM ${this.tables.outbox} ORDER BY id LIMIT 1`;
    return (await this.database.query(poll)).length > 0;
  }

  entriesAfter(version: number, limit: number): Promise<Entry[]> {
    return readEntries(this.database, this.tables, { after: version, limit });
  }

  async positionsAt(versions: readonly number[]): Promise<Position[]> {
    const rows = await this.database.query(sql`
      SELECT epoch, version, hash FROM ${this.tables.journal} WHERE version IN (${list(versions)})`);
    return rows.map(positionIn);
  }

  withHeadLock<T>(work: (journal: LockedJournal) => Promise<T>, outboxLimit?: number): Promise<T> {
    const { tables } = this;
    return this.database.transaction('write', async (session) => {
      if (outboxLimit === undefined) return work(await lockHead(session, tables));
      const [journal, page] = await together([
        lockHead(session, tables),
        readOutboxPage(session, tables, outboxLimit),
      ]);
      journal.readAhead = page;
      return work(journal);
    });
  }
}

function readOutboxPage(session: Session, tables: Tables, limit: number): Promise<RecordPage> {
  // 256 characters are too many for a key, so one that is cut here is still seen to be unusable.
  return readRecordPage(session, {
    table: tables.outbox,
    orderBy: 'id',
    columns: sql`LEFT(op, 32) AS op, LEFT(record_key, 256) AS record_key,
      LEFT(actor, 255) AS actor, written_at, expected_hash`,
    where: sql`TRUE`,
    limit,
  });
}

/** Takes the head lock for the rest of the session's transaction. */
export async function lockHead(session: Session, tables: Tables): Promise<LockedSqlJournal> {
  const [row] = await session.query(sql`
    SELECT epoch, version, hash, ${session.dialect.now} AS now
    FROM ${tables.head} WHERE singleton = 1 FOR UPDATE`);
  if (row === undefined) throw inconsistent('the head row is missing');
  return new LockedSqlJournal(session, tables, positionIn(row), read.instant(row, 'now'));
}

class LockedSqlJournal implements LockedJournal {
  /** The answer to the next `readOutbox`, if it came with the lock. */
  readAhead: RecordPage | undefined;
  private appended: Position | undefined;

  constructor(
    private readonly session: Session,
    private readonly tables: Tables,
    readonly head: Position,
    readonly now: Date,
  ) {}

  async readOutbox(limit: number): Promise<OutboxPage> {
    const { rows, complete } =
      this.readAhead ?? (await readOutboxPage(this.session, this.tables, limit));
    this.readAhead = undefined;
    return {
      complete,
      rows: rows.map((row) => ({
        id: read.integer(row, 'id'),
        op: read.optionalText(row, 'op') ?? '',
        key: read.optionalText(row, 'record_key') ?? '',
        record: read.optionalText(row, 'record'),
        recordBytes: recordBytes(row),
        actor: read.optionalText(row, 'actor') ?? '',
        expectedHash: read.optionalText(row, 'expected_hash'),
        // MySQL lets a writer store a zero date.
        time: Number.isNaN(Number(row.written_at)) ? this.now : read.instant(row, 'written_at'),
      })),
    };
  }

  newestEntry(key: string): Promise<Entry | undefined> {
    return readNewestEntry(this.session, this.tables, key);
  }

  async append(entries: readonly Entry[]): Promise<void> {
    const last = entries.at(-1);
    if (last === undefined) return;
    await together([
      this.moveHead(last, entries.findLast(({ op }) => op === 'epoch')?.version),
      this.insert(entries),
      this.copyToLatest(entries),
    ]);
  }

  async removeOutboxRows(
    ids: readonly number[],
    deadLetters: readonly DeadLetter[],
  ): Promise<void> {
    const { session, tables } = this;
    // Copied inside the database, so that a row of any size is kept whole.
    for (const { outboxId, version, reason } of deadLetters) {
      await session.execute(sql`
        INSERT INTO ${tables.deadLetter} (version, reason, op, record_key, record, actor, written_at)
        SELECT ${version}, ${reason}, op, record_key, record, actor, written_at
        FROM ${tables.outbox} WHERE id = ${outboxId}`);
    }
    const removed = await session.execute(session.dialect.deleteByIds(tables.outbox, ids));
    if (removed !== ids.length) throw inconsistent('outbox rows vanished under the head lock');
  }

  async recordEvidence(evidence: Evidence): Promise<number> {
    const { session, tables } = this;
    const [last] = await session.query(
      sql`SELECT number, hash FROM ${tables.evidence} ORDER BY number DESC LIMIT 1`,
    );
    const previous = last && {
      number: read.integer(last, 'number'),
      hash: read.text(last, 'hash'),
    };
    const { number, content, hash } = sealEvidence(previous, evidence, this.now);
    await session.execute(sql`
      INSERT INTO ${tables.evidence} (number, kind, content, hash)
      VALUES (${number}, ${evidence.kind}, ${content}, ${hash})`);
    return number;
  }

  private insert(entries: readonly Entry[]): Promise<number> {
    const rows = this.session.dialect.rows(
      ['bigint', 'bigint', 'text', 'text', 'text', 'text', 'text', 'text', 'timestamptz'],
      entries.map((e) => [
        e.version,
        e.epoch,
        e.op,
        e.key,
        e.record ?? null,
        e.digest,
        e.hash,
        e.actor,
        e.time,
      ]),
    );
    return this.session.execute(sql`
      INSERT INTO ${this.tables.journal}
        (version, epoch, op, record_key, record, digest, hash, actor, written_at) ${rows}`);
  }

  /** Inside the database, so that each record is sent once. */
  private async copyToLatest(entries: readonly Entry[]): Promise<void> {
    const { session, tables } = this;
    const newest = new Map(entries.map(({ key, version }) => [key, version]));
    newest.delete('');
    if (newest.size === 0) return;
    const isNewest =
      newest.size === entries.length
        ? sql`version BETWEEN ${entries[0]?.version ?? 0} AND ${entries.at(-1)?.version ?? 0}`
        : session.dialect.isOneOf(sql`version`, [...newest.values()]);
    await session.execute(sql`
      INSERT INTO ${tables.latest} (record_key, version, op, record, digest)
      SELECT record_key, version, op, record, digest FROM ${tables.journal} WHERE ${isNewest}
      ${session.dialect.orUpdate('record_key', ['version', 'op', 'record', 'digest'])}`);
  }

  /** A dump is loaded table by table. Appending between two of them would leave a hole for good. */
  private async moveHead(to: Position, epochStart: number | undefined): Promise<void> {
    const { tables, appended: head = this.head } = this;
    this.appended = to;
    const lastHash = sql`(SELECT hash FROM ${tables.journal} ORDER BY version DESC LIMIT 1)`;
    const moved = await this.session.execute(sql`
      UPDATE ${tables.head}
      SET epoch = ${to.epoch}, version = ${to.version}, hash = ${to.hash},
        epoch_start = ${epochStart ?? sql`epoch_start`}
      WHERE singleton = 1
        AND ${head.version === 0 ? sql`${lastHash} IS NULL` : sql`${lastHash} = ${head.hash}`}`);
    if (moved !== 1) {
      throw inconsistent(
        `the head row is at version ${head.version}, and the journal ends elsewhere`,
      );
    }
  }
}
