/** Each key's newest entry at a version, from the journal alone. The session must be one consistent read. */
import { ControlfeedError } from '../../base/index.js';
import {
  digestOf,
  follows,
  GENESIS,
  isErased,
  type Entry,
  type SnapshotRow,
} from '../../feed/index.js';
import type { Tables } from '../../schema/index.js';
import { read, sql, type Session } from '../../sql/index.js';
import { assertBaseWhole, readFloor, type Floor } from '../floor.js';
import { entryIn } from '../journal-reads.js';
import { findBrokenLink } from '../links.js';
import { readKeys, readNewestVersions, readUndeletedKeys, type KeyStretch } from '../newest.js';
import { readRecordPage } from '../record-page.js';
import type { KeyRange } from './store.js';

export const FOLD_PAGE_KEYS = 500;
const STRETCH_KEYS = 2000;
const COUNTED_AT_ONCE = 200_000;
const HASHED_AT_ONCE = 20_000;

export interface FoldPage {
  readonly range: KeyRange;
  /** Deletes too. */
  readonly entries: readonly Entry[];
}

export function snapshotRowsOf(entries: readonly Entry[]): SnapshotRow<string>[] {
  return entries.filter(({ op }) => op !== 'delete');
}

export class Fold {
  private constructor(
    private readonly session: Session,
    private readonly tables: Tables,
    readonly floor: Floor,
  ) {}

  static async open(session: Session, tables: Tables): Promise<Fold> {
    return new Fold(session, tables, await readFloor(session, tables));
  }

  /** A missing entry would bring back the one before it, and no check of that one could tell. */
  async assertNoHoles(version: number): Promise<void> {
    const { session, tables, floor } = this;
    await assertBaseWhole(session, tables, floor);
    for (let after = floor.position.version; after < version; after += COUNTED_AT_ONCE) {
      const through = Math.min(version, after + COUNTED_AT_ONCE);
      const [row = {}] = await session.query(sql`
        SELECT COUNT(*) AS n FROM ${tables.journal} WHERE version > ${after} AND version <= ${through}`);
      if (read.integer(row, 'n') !== through - after)
        throw damagedJournal(`entries between versions ${after + 1} and ${through} are missing`);
    }
  }

  /** An entry whose key is damaged may be hidden, as if it were missing. Finding that costs a hash of every entry. */
  async assertLinked(version: number): Promise<void> {
    for (let after = this.floor.position.version; after < version; after += HASHED_AT_ONCE) {
      const through = Math.min(version, after + HASHED_AT_ONCE);
      const broken = await findBrokenLink(this.session, this.tables, after, through);
      if (broken !== undefined) throw unlinked(broken);
    }
  }

  /** The ranges join end to end, and cover every key. */
  pages(version: number): AsyncGenerator<FoldPage> {
    return this.pagesOf(version, async (after) => {
      const keys = await readKeys(this.session, this.tables, after, STRETCH_KEYS);
      return { keys, through: keys[STRETCH_KEYS - 1] };
    });
  }

  /** As `pages`, with few of the deletes or none. */
  undeletedPages(version: number): AsyncGenerator<FoldPage> {
    const query = { limit: STRETCH_KEYS, version, floor: this.floor.position.version };
    return this.pagesOf(version, (after) =>
      readUndeletedKeys(this.session, this.tables, { ...query, after }),
    );
  }

  /** In key order, and checked. If their records are too large for one page, it stops after the key `cutAt`. */
  async entriesOf(
    keys: readonly string[],
    version: number,
  ): Promise<{ entries: Entry[]; cutAt: string | undefined }> {
    const { session, tables } = this;
    const versions = await readNewestVersions(session, tables, keys, version);
    if (versions.size === 0) return { entries: [], cutAt: undefined };
    const { rows } = await readRecordPage(session, {
      table: sql`${tables.journal} AS entry`,
      orderBy: 'version',
      columns: sql`epoch, op, record_key, digest, hash, actor, written_at,
        (SELECT hash FROM ${tables.journal} WHERE version = entry.version - 1) AS previous_hash`,
      sortBy: 'record_key',
      where: session.dialect.isOneOf(sql`version`, [...versions.values()]),
      limit: FOLD_PAGE_KEYS,
    });
    const entries = rows.map((row) =>
      this.checked(entryIn(row), read.optionalText(row, 'previous_hash') ?? GENESIS.hash),
    );
    return { entries, cutAt: entries.length < versions.size ? entries.at(-1)?.key : undefined };
  }

  private async *pagesOf(
    version: number,
    stretchAfter: (key: string) => Promise<KeyStretch>,
  ): AsyncGenerator<FoldPage> {
    let after: string | undefined;
    do {
      const stretch = await stretchAfter(after ?? '');
      let left = stretch.keys;
      do {
        const keys = left.slice(0, FOLD_PAGE_KEYS);
        const { entries, cutAt } = await this.entriesOf(keys, version);
        left = left.slice(cutAt === undefined ? keys.length : keys.indexOf(cutAt) + 1);
        const through = left.length === 0 ? stretch.through : (cutAt ?? keys.at(-1));
        yield { range: { after, through }, entries };
        after = through;
      } while (left.length > 0);
    } while (after !== undefined);
  }

  private checked(entry: Entry, hash: string): Entry {
    const { position, erasedThrough } = this.floor;
    const { epoch, version, record, digest } = entry;
    const hasItsRecord = isErased(entry) ? version <= erasedThrough : digestOf(record) === digest;
    const isLinked =
      version <= position.version || follows({ epoch, version: version - 1, hash }, entry);
    if (hasItsRecord && isLinked) return entry;
    throw unlinked(version);
  }
}

function unlinked(version: number): ControlfeedError {
  return damagedJournal(`the entry at version ${version} does not match its hash`);
}

export function damagedJournal(fault: string): ControlfeedError {
  return new ControlfeedError('JOURNAL_INCONSISTENT', `the journal is damaged: ${fault}`);
}
