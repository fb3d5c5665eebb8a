/** Each key's newest entry, from the journal alone. The session must be one consistent read. */
import { ControlfeedError } from '../../base/index.js';
import {
  digestOf,
  follows,
  GENESIS,
  type Entry,
  type Position,
  type SnapshotRow,
} from '../../feed/index.js';
import type { Tables } from '../../schema/index.js';
import { read, sql, type Session, type Statement } from '../../sql/index.js';
import { entryIn } from '../journal-reads.js';
import { readRecordPage } from '../record-page.js';
import type { KeyRange } from './store.js';

const PAGE_KEYS = 500;
const COUNTED_AT_ONCE = 200_000;

export interface FoldPage {
  readonly range: KeyRange;
  /** Deletes too. */
  readonly entries: readonly Entry[];
}

export function snapshotRowsOf(entries: readonly Entry[]): SnapshotRow<string>[] {
  return entries.filter(({ op }) => op !== 'delete');
}

/** A missing entry would bring back the one before it, and no check of that one could tell. */
export async function assertNoHoles(
  session: Session,
  tables: Tables,
  head: Position,
): Promise<void> {
  for (let after = 0; after < head.version; after += COUNTED_AT_ONCE) {
    const through = Math.min(head.version, after + COUNTED_AT_ONCE);
    const [row = {}] = await session.query(sql`
      SELECT COUNT(*) AS n FROM ${tables.journal} WHERE version > ${after} AND version <= ${through}`);
    if (read.integer(row, 'n') !== through - after)
      throw damaged(`entries between versions ${after + 1} and ${through} are missing`);
  }
}

/** The ranges join end to end, and cover every key. */
export async function* readFold(session: Session, tables: Tables): AsyncGenerator<FoldPage> {
  for (let after: string | undefined; ;) {
    const found = await session.query(newestAfter(session, tables, after ?? ''));
    const versions = found.map((row) => read.integer(row, 'version'));
    const { rows, complete } = await readRecordPage(session, {
      table: sql`${tables.journal} AS entry`,
      orderBy: 'version',
      columns: sql`epoch, op, record_key, digest, hash, actor, written_at,
        (SELECT hash FROM ${tables.journal} WHERE version = entry.version - 1) AS previous_hash`,
      sortBy: 'record_key',
      where: session.dialect.isOneOf(sql`version`, [0, ...versions]),
      limit: PAGE_KEYS,
    });
    const entries = rows.map((row) =>
      checked(entryIn(row), read.optionalText(row, 'previous_hash') ?? GENESIS.hash),
    );
    const through = complete ? undefined : entries.at(-1)?.key;
    yield { range: { after, through }, entries };
    if (through === undefined) return;
    after = through;
  }
}

/** Both skip through the index from key to key, so a long history costs no more than a short one. */
function newestAfter({ dialect }: Session, { journal }: Tables, after: string): Statement {
  if (dialect.name === 'mysql') {
    return sql`SELECT MAX(version) AS version FROM ${journal} WHERE record_key > ${after}
      GROUP BY record_key ORDER BY record_key LIMIT ${PAGE_KEYS}`;
  }
  const next = (key: Statement): Statement =>
    sql`(SELECT record_key FROM ${journal} WHERE record_key > ${key} ORDER BY record_key LIMIT 1)`;
  return sql`
    WITH RECURSIVE walk (key) AS (
      SELECT ${next(sql`${after}`)} UNION ALL SELECT ${next(sql`key`)} FROM walk WHERE key IS NOT NULL)
    SELECT (SELECT version FROM ${journal} WHERE record_key >= key AND record_key <= key
      ORDER BY record_key DESC, version DESC LIMIT 1) AS version
    FROM walk WHERE key IS NOT NULL LIMIT ${PAGE_KEYS}`;
}

function checked(entry: Entry, hash: string): Entry {
  const { epoch, version, record, digest } = entry;
  if (digestOf(record) === digest && follows({ epoch, version: version - 1, hash }, entry))
    return entry;
  throw damaged(`the entry at version ${version} does not match its hash`);
}

function damaged(fault: string): ControlfeedError {
  return new ControlfeedError('JOURNAL_INCONSISTENT', `the journal is damaged: ${fault}`);
}
