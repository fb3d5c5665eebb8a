import type { z } from 'zod';
import { ControlfeedError, quote } from '../base/index.js';
import {
  compareKeys,
  isErased,
  keyFault,
  writeSnapshot,
  type DifferencePage,
  type Entry,
  type KeyDifference,
  type Listing,
  type pastRecordSchema,
  type SnapshotRow,
  type SourceDefinition,
} from '../feed/index.js';
import { Fold, FOLD_PAGE_KEYS, readKeys, snapshotRowsOf } from '../journal/index.js';
import { tablesOf, type Tables } from '../schema/index.js';
import { read, sql, type Session } from '../sql/index.js';
import type { Moment } from './moment.js';
import { pastEntryOf, recordOf, stateOf } from './past-entry.js';
import { Timeline } from './timeline.js';

/** Up to this many entries, it is cheaper to sort their keys for each page than to walk through every key. */
const MAX_SORTED_ENTRIES = 20_000;

export interface DifferenceQuery {
  /** Either may be the later one. One that is left out is the head. */
  readonly from: Moment | undefined;
  readonly to: Moment | undefined;
  readonly after?: string;
  readonly key?: string;
  readonly limit?: number;
}

/** A source's past, from the journal alone. The session must be one consistent read. */
export class AsOf {
  private readonly tables: Tables;

  private constructor(
    private readonly session: Session,
    private readonly definition: SourceDefinition,
    readonly timeline: Timeline,
    private readonly fold: Fold,
  ) {
    this.tables = tablesOf(definition);
  }

  static async open(session: Session, definition: SourceDefinition): Promise<AsOf> {
    const timeline = await Timeline.open(session, definition);
    return new AsOf(session, definition, timeline, await Fold.open(session, tablesOf(definition)));
  }

  /** It may throw `HISTORY_GONE` at any page. */
  async *snapshot(moment: Moment): AsyncGenerator<Uint8Array> {
    const { fold } = this;
    const at = await this.timeline.positionOf(moment);
    await fold.assertNoHoles(at.version);
    async function* pages(): AsyncGenerator<SnapshotRow<string>[]> {
      for await (const { entries } of fold.undeletedPages(at.version)) {
        const gone = entries.find(isErased);
        if (gone !== undefined) throw erased(gone.key, at.version);
        yield snapshotRowsOf(entries);
      }
    }
    yield* writeSnapshot(this.definition.name, at, pages());
  }

  /** Throws as a difference would, if an entry that it needs is missing. */
  assertNoHoles(version: number): Promise<void> {
    return this.fold.assertNoHoles(version);
  }

  async record(key: string, moment: Moment | undefined): Promise<z.infer<typeof pastRecordSchema>> {
    const at = await this.timeline.positionOf(moment);
    const [entry] = (await this.fold.entriesOf(usable([key]), at.version)).entries;
    const when = `at version ${at.version}`;
    if (entry === undefined || entry.op === 'delete') {
      const how = entry === undefined ? '' : `: version ${entry.version} had deleted it`;
      const message = `${this.definition.name} had no key ${quote(key)} ${when}${how}`;
      throw new ControlfeedError('RECORD_ABSENT', message);
    }
    const record = recordOf(entry);
    const { version, time, actor } = entry;
    if (record !== null) return { at, key, record, version, time: time.toISOString(), actor };
    if (isErased(entry)) throw erased(key, at.version);
    const message = `${quote(key)} was withheld ${when}, since version ${version}`;
    throw new ControlfeedError('RECORD_WITHHELD', message);
  }

  /** It looks at up to `limit` keys, and gives those that were there. */
  async listing(moment: Moment | undefined, after: string, limit: number): Promise<Listing> {
    const at = await this.timeline.positionOf(moment);
    const keys = await readKeys(this.session, this.tables, after, limit);
    const { entries, cutAt } = await this.fold.entriesOf(keys, at.version);
    const there = entries.filter(({ op }) => op !== 'delete');
    return { at, entries: there.map(pastEntryOf), next: cutAt ?? keys[limit - 1] };
  }

  /** It looks at up to `limit` keys, and gives those that differ. */
  async difference(query: DifferenceQuery): Promise<DifferencePage> {
    const { timeline, fold } = this;
    const { key, after = '' } = query;
    const limit = Math.min(query.limit ?? Infinity, FOLD_PAGE_KEYS);
    const [from, to] = [await timeline.positionOf(query.from), await timeline.positionOf(query.to)];
    const keys =
      key === undefined
        ? await this.keysBetween(from.version, to.version, after, limit)
        : usable([key]);

    const [was, is] = [
      await fold.entriesOf(keys, from.version),
      await fold.entriesOf(keys, to.version),
    ];
    const ends = [was.cutAt, is.cutAt, key === undefined ? keys[limit - 1] : undefined];
    const [next] = ends.filter((end) => end !== undefined).sort(compareKeys);
    const [before, later] = [byKey(was.entries), byKey(is.entries)];
    const changes = keys
      .filter((one) => next === undefined || compareKeys(one, next) <= 0)
      .flatMap((one) => differenceOf(one, before.get(one), later.get(one)) ?? []);
    return { from, to, changes, next };
  }

  /** The next keys, among them all that have an entry between the two versions. */
  private async keysBetween(a: number, b: number, after: string, limit: number): Promise<string[]> {
    const { session, tables } = this;
    const [low, high] = [Math.min(a, b), Math.max(a, b)];
    if (high - low > MAX_SORTED_ENTRIES) return readKeys(session, tables, after, limit);
    // The inner limit keeps the planner from walking the index of keys, which has all of history.
    const rows = await session.query(sql`
      SELECT DISTINCT record_key FROM (
        SELECT record_key FROM ${tables.journal} WHERE version > ${low} AND version <= ${high}
        ORDER BY version LIMIT ${MAX_SORTED_ENTRIES}) AS span
      WHERE record_key > ${after} ORDER BY record_key LIMIT ${limit}`);
    return rows.map((row) => read.text(row, 'record_key'));
  }
}

function usable(keys: readonly string[]): string[] {
  return keys.filter((key) => keyFault(key) === undefined);
}

function byKey(entries: readonly Entry[]): Map<string, Entry> {
  return new Map(entries.map((entry) => [entry.key, entry]));
}

function differenceOf(key: string, was?: Entry, is?: Entry): KeyDifference | undefined {
  const isSame =
    (was?.op ?? 'delete') === (is?.op ?? 'delete') && (was?.digest ?? '') === (is?.digest ?? '');
  if (isSame) return undefined;
  const [before, after] = [recordOf(was), recordOf(is)];
  return { key, before, after, beforeState: stateOf(was), afterState: stateOf(is) };
}

function erased(key: string, version: number): ControlfeedError {
  const message = `the record that ${quote(key)} had at version ${version} has been erased`;
  return new ControlfeedError('HISTORY_GONE', message);
}
