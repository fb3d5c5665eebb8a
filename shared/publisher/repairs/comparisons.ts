/** Sets each finding's business row beside the journal's record, as both are now. */
import { batchesOf, ControlfeedError, quote } from '../../base/index.js';
import {
  digestOfShown,
  type Comparison,
  type ComparisonPage,
  type Finding,
} from '../../evidence/index.js';
import { fieldsChangedIn, keyFault, type KeyDifference, type PastEntry } from '../../feed/index.js';
import { pastEntryOf } from '../../history/index.js';
import { readNewestEntries } from '../../journal/index.js';
import { announcementOf, faultOf, type RowsByKey, type TableRow } from '../../table/index.js';
import type { Warn } from '../history/revert-tally.js';
import { deleteRefused } from '../mixed-fleet.js';
import type { Source } from '../source.js';
import type { FindingsQuery, ReconciliationTables } from './reconciliation-tables.js';
import { hasRowToAdopt, isKeyless, notARecord, SEVERAL_ROWS } from './table-repairs.js';

/** A record may be a megabyte, so they are read a few at a time, and a page ends when it is this large. */
const READ_AT_ONCE = 20;
const MAX_PAGE_CHARACTERS = 4 * 1024 * 1024;

export interface ComparisonQuery extends FindingsQuery {
  /** Part of the key or the detail, in any case. */
  readonly text?: string;
}

export class Comparisons {
  constructor(
    private readonly source: Source,
    private readonly reconciliation: ReconciliationTables,
    private readonly warn: Warn | undefined,
  ) {}

  async page(query: ComparisonQuery): Promise<ComparisonPage> {
    const { findings, next } = await this.select(query);
    const comparisons: Comparison[] = [];
    let characters = 0;
    let tableFault: string | undefined;
    for (const batch of batchesOf(findings, READ_AT_ONCE)) {
      if (characters > MAX_PAGE_CHARACTERS)
        return { comparisons, next: comparisons.at(-1)?.finding.id };
      const { lanes, tables } = this.source;
      const keys = usableKeysOf(batch);
      // A locked table is waited for once.
      const rows = tableFault ?? (await this.readRows(usableKeysOf(batch.filter(hasRowToAdopt))));
      if (typeof rows === 'string') tableFault = rows;
      const entries = await readNewestEntries(lanes.reading, tables, keys, keys);
      for (const finding of batch) {
        const entry = entries.get(finding.key);
        const journal = entry && pastEntryOf(entry);
        const comparison = { finding, journal, ...this.weigh(finding, journal, rows) };
        comparisons.push(comparison);
        characters += JSON.stringify(comparison).length;
      }
    }
    return { comparisons, next };
  }

  /** The database can only tell that a text is somewhere in a finding. */
  private async select({
    text,
    ...query
  }: ComparisonQuery): Promise<{ findings: Finding[]; next?: string }> {
    const part = text?.toLowerCase() ?? '';
    const findings: Finding[] = [];
    for (let { after } = query; findings.length <= query.limit;) {
      const limit = text === undefined ? query.limit + 1 : 1000;
      const page = await this.reconciliation.findings({ ...query, mentioning: text, after, limit });
      findings.push(
        ...page.filter(({ key, detail }) => `${key}\n${detail}`.toLowerCase().includes(part)),
      );
      if (page.length < limit) break;
      after = page.at(-1)?.id;
    }
    const next = findings.length > query.limit ? findings[query.limit - 1]?.id : undefined;
    return { findings: findings.slice(0, query.limit), next };
  }

  /** Or else why not. The findings of a table that is locked or altered are wanted all the more. */
  private async readRows(keys: readonly string[]): Promise<RowsByKey | string> {
    const { gate, keeper } = this.source;
    try {
      return keys.length === 0
        ? new Map()
        : await gate.read((session) => keeper.table.find(session, keys));
    } catch (error) {
      if (error instanceof ControlfeedError) return `the table cannot be read: ${error.message}`;
      throw error;
    }
  }

  private weigh(
    finding: Finding,
    journal: PastEntry | undefined,
    found: RowsByKey | string,
  ): Pick<Comparison, 'row' | 'adoption'> {
    if (!hasRowToAdopt(finding))
      return { adoption: { refusal: 'it has no business row to adopt' } };
    if (isKeyless(finding)) {
      const effect = 'Marks the dead letters with no usable key as seen. No record changes.';
      return { adoption: { effect, shown: digestOfShown(null, { isWithheld: false }) } };
    }
    const { key } = finding;
    const fault = keyFault(key) ?? (typeof found === 'string' ? found : undefined);
    if (fault !== undefined || typeof found === 'string')
      return { adoption: { refusal: fault ?? '' } };

    const { row, refusal } = this.offerOf(finding, journal, found.get(key) ?? []);
    if (refusal !== undefined) return { row, adoption: { refusal } };
    const difference: KeyDifference = {
      key,
      before: journal?.record ?? null,
      beforeState: journal?.state ?? 'absent',
      after: row,
      afterState: row === null ? 'absent' : 'present',
    };
    const isWithheld = journal?.state === 'withheld';
    const shown = digestOfShown(row, { record: journal?.record, isWithheld });
    return {
      row,
      adoption: { effect: effectOf(difference), warning: this.warn?.(difference), shown },
    };
  }

  private offerOf(
    { key, status, overwritten }: Finding,
    journal: PastEntry | undefined,
    rows: readonly TableRow[],
  ): { row: KeyDifference['after']; refusal?: string } {
    const table = this.source.keeper.lastBound;
    const undone = status === 'repaired' ? overwritten : undefined;
    const announcement = announcementOf(table, rows, journal?.record ?? undefined);
    const row = undone === undefined ? (announcement?.record ?? null) : undone.record;
    if (rows.length > 1) return { row, refusal: SEVERAL_ROWS };
    if (row === null && this.source.refusesDeletes)
      return { row, refusal: deleteRefused().message };
    const reason =
      undone === undefined ? announcement && faultOf(table, key, announcement) : undefined;
    return { row, refusal: reason && notARecord(reason).message };
  }
}

function usableKeysOf(findings: readonly Finding[]): string[] {
  return [...new Set(findings.map(({ key }) => key))].filter((key) => keyFault(key) === undefined);
}

function effectOf(difference: KeyDifference): string {
  const { after, beforeState } = difference;
  const key = quote(difference.key);
  if (after === null) {
    if (beforeState === 'absent')
      return `Changes nothing: neither the table nor the journal has ${key}.`;
    return beforeState === 'withheld'
      ? `Deletes the withheld key ${key} from every replica, since the table has no such row.`
      : `Deletes ${key} from every replica, since its row was deleted by hand.`;
  }
  if (beforeState === 'absent') return `Adds ${key} to every replica.`;
  if (beforeState !== 'present')
    return `Sends the row of ${key} to every replica, which then no longer withholds it.`;
  const fields = fieldsChangedIn(difference);
  return fields.length === 0
    ? `Changes nothing: the row of ${key} equals its record again.`
    : `Changes ${fields.join(', ')} of ${key} in every replica.`;
}
