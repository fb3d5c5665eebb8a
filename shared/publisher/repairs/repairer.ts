import { isDeepStrictEqual } from 'node:util';
import { ControlfeedError, hasCode, isRefusedByTable, type ErrorCode } from '../../base/index.js';
import {
  clear,
  findingId,
  observe,
  repairFor,
  resume,
  type Cursor,
  type Finding,
  type RunReport,
  type RunSummary,
} from '../../evidence/index.js';
import {
  describePosition,
  GENESIS,
  samePosition,
  type SourceDefinition,
} from '../../feed/index.js';
import { lockHead, lookUp, type Journal, type LockedJournal } from '../../journal/index.js';
import type { Binding, KeyRules } from '../../outbox/index.js';
import type { Log } from '../../runtime/log.js';
import { tablesOf, type Tables } from '../../schema/index.js';
import type { Database, Transaction } from '../../sql/index.js';
import { BusinessTable, readStored, Standing } from '../../table/index.js';
import { keepRows, sealRows } from './overwritten.js';
import { ReconciliationTables } from './reconciliation-tables.js';
import { Repairs } from './repairs.js';
import { findRetriable } from './retries.js';
import { hasRowToAdopt, isKeyless, TableRepairs } from './table-repairs.js';

const MAX_REFUSAL_CHARACTERS = 1000;
const DATABASE_REFUSALS: Partial<Record<ErrorCode, string>> = {
  VALUE_REFUSED: 'a column, constraint or trigger does not allow a value',
  ROW_REFERENCED: 'a foreign key does not allow it',
  DUPLICATE_ROW: 'a unique index has the value already',
};

export interface RepairPolicy {
  /** How many repairs of one finding may fail before it halts. */
  readonly maxAttempts: number;
  /** A run that finds more hand edits than this rewrites none: that many are no accident. */
  readonly maxTableRows: number;
  /** Whether to refuse to adopt the absence of a row. */
  readonly refusesDeletes: boolean;
}

export interface RepairerOptions {
  readonly definition: SourceDefinition;
  readonly database: Database;
  readonly journal: Journal;
  readonly policy: RepairPolicy;
  readonly keys: () => KeyRules;
  /** Throws if the source may not write. */
  readonly assertWritable: () => void;
  /** Told that a run could not verify the table. */
  readonly onUnverified: (reason: string) => void;
  readonly log: Log;
}

/** The source's side of reconciliation. It alone moves cursors, keeps findings, repairs and writes evidence. */
export class Repairer {
  private readonly tables: Tables;

  constructor(private readonly options: RepairerOptions) {
    this.tables = tablesOf(options.definition);
  }

  /** Returns the findings that the run saw, as they stand after their repairs. */
  async recordRun(report: RunReport, actor: string): Promise<Finding[]> {
    const { database, definition, keys, assertWritable } = this.options;
    assertWritable();
    const presenceOf = await lookUp(this.options.journal, [report.from, report.to]);
    const stranger = [report.from, report.to].find((end) => presenceOf(end) === 'absent');
    if (stranger !== undefined || report.to.version < report.from.version) {
      const message = `the journal has no span that ends at ${describePosition(stranger ?? report.to)}`;
      throw new ControlfeedError('VALUE_REFUSED', message);
    }
    const withheld = report.observations.flatMap((seen) =>
      seen.class === 'dead-lettered' ? [seen.key] : [],
    );
    const retriable = await findRetriable(database, definition, keys(), withheld);
    const findings = await this.locked((journal, reconciliation, session) =>
      this.applyReport(report, actor, retriable, journal, reconciliation, session),
    );

    const edits = findings.filter((finding) => repairFor(finding) === 're-fold');
    if (!report.repairTables || edits.length === 0) return findings;
    const repaired = new Map((await this.repairTable(edits, actor)).map((one) => [one.id, one]));
    return findings.map((finding) => repaired.get(finding.id) ?? finding);
  }

  finishRun({ uncovered, unaudited, gone }: RunSummary, actor: string): Promise<void> {
    for (const { store, reason } of uncovered)
      if (store === 'table') this.options.onUnverified(reason);
    return this.locked(async (journal, reconciliation) => {
      const last = await reconciliation.lastRun();
      const succeededAt = uncovered.length === 0 ? journal.now.toISOString() : last.succeededAt;
      await reconciliation.saveCursor({ succeededAt, uncovered, unaudited });
      if (uncovered.length > 0 && !isDeepStrictEqual(uncovered, last.uncovered)) {
        await journal.recordEvidence({ kind: 'uncovered', actor, spans: uncovered });
      }
      const stores = gone.filter((store) => store === 'lake' || store.startsWith('replica:'));
      if (stores.length === 0) return;
      await reconciliation.forget(stores);
      await journal.recordEvidence({ kind: 'forget', actor, stores });
    });
  }

  resume(id: string, actor: string): Promise<Finding> {
    return this.locked(async (journal, reconciliation) => {
      const finding = resume(await find(reconciliation, id), journal.now);
      await reconciliation.saveFindings([finding]);
      await journal.recordEvidence({ kind: 'resume', actor, finding });
      return finding;
    });
  }

  async adopt(id: string, actor: string, shown?: string): Promise<Finding> {
    const { database, policy, assertWritable } = this.options;
    assertWritable();
    const { table, standing } = await this.bind();
    return database.transaction('write', async (session) => {
      const reconciliation = new ReconciliationTables(session, this.tables);
      const before = await find(reconciliation, id);
      if (!hasRowToAdopt(before)) {
        throw new ControlfeedError('CONFLICT', 'the finding has no business row to adopt');
      }
      if (!isKeyless(before)) {
        await new TableRepairs(session, table, standing).adopt(before, actor, { ...policy, shown });
      }

      const journal = await lockHead(session, this.tables);
      const finding = {
        ...resume(clear(before, journal.now), journal.now),
        overwritten: undefined,
      };
      await reconciliation.saveFindings([finding]);
      await journal.recordEvidence({ kind: 'adopt', actor, finding: before });
      return finding;
    });
  }

  private async applyReport(
    report: RunReport,
    actor: string,
    retriable: ReadonlyMap<string, number>,
    journal: LockedJournal,
    reconciliation: ReconciliationTables,
    session: Transaction,
  ): Promise<Finding[]> {
    const { definition, policy } = this.options;
    const { store, from, to, seal, full, keys, deltaVersion } = report;
    const cursor = await moveCursor(reconciliation, report);

    const source = definition.name;
    const seen = new Map(report.observations.map((o) => [findingId(source, store, o), o]));
    const before = await reconciliation.findingsById([...seen.keys(), ...report.cleared]);
    const circumstances = { source, store, maxAttempts: policy.maxAttempts, now: journal.now };
    const observed = [...seen].map(([id, observation]) =>
      observe(before.get(id), observation, circumstances),
    );
    const cleared = [...before.values()]
      .filter(
        (finding) =>
          !seen.has(finding.id) && finding.store === store && finding.status !== 'repaired',
      )
      .map((finding) => clear(finding, journal.now));

    const repairs = new Repairs(session, this.tables, actor);
    await repairs.reEmit(observed.filter((finding) => repairFor(finding) === 're-emit'));
    await repairs.retry(
      observed.flatMap((finding) => {
        const version = repairFor(finding) === 'retry' ? retriable.get(finding.key) : undefined;
        return version === undefined ? [] : [{ ...finding, version }];
      }),
    );
    const findings: Finding[] = [];
    const news: (Finding & { repair?: 're-emit' | 'retry' })[] = [...cleared];
    for (const finding of observed) {
      const repair = repairFor(finding);
      const sent = repair === 're-emit' || (repair === 'retry' && retriable.has(finding.key));
      // A retry that must fail is not sent, and counts as an attempt, so that it ends in a halt too.
      const attempts = finding.attempts + Number(repair === 'retry' && !sent);
      const after = { ...finding, attempts, repairing: finding.repairing || sent };
      findings.push(after);
      if (sent) news.push({ ...after, repair });
      else if (finding.changed !== before.get(finding.id)?.changed) news.push(after);
    }
    await reconciliation.saveFindings([...findings, ...cleared]);

    const hasMoved = to.version > from.version || deltaVersion !== cursor?.deltaVersion;
    if (news.length > 0 || hasMoved || full) {
      if ((await reconciliation.recordedMaxAttempts()) !== policy.maxAttempts) {
        await journal.recordEvidence({ kind: 'policy', actor, maxAttempts: policy.maxAttempts });
      }
      await journal.recordEvidence({
        kind: 'run',
        actor,
        store,
        from,
        to,
        deltaVersion,
        seal,
        full,
        keys,
        findings: news,
      });
    }
    return findings;
  }

  /** Afresh, since a repair must not go by a table that has been altered since. */
  private async bind(): Promise<Binding> {
    const { database, definition } = this.options;
    const table = await BusinessTable.bind(database, definition);
    const { state } = await readStored(database, this.tables.firstStart);
    return { table, standing: new Standing(state, table) };
  }

  private async repairTable(edits: readonly Finding[], actor: string): Promise<Finding[]> {
    const { policy, log } = this.options;
    const binding = await this.bind();
    const tooMany = `${edits.length} rows differ, and REPAIR_MAX_TABLE_ROWS is ${policy.maxTableRows}`;
    const refusal =
      binding.standing.refusal ?? (edits.length > policy.maxTableRows ? tooMany : undefined);
    if (refusal !== undefined) {
      log.warn({ rows: edits.length, refusal }, 'no row is rewritten');
      const refused = edits.map((finding) => ({ ...finding, refusal }));
      await this.locked((_, reconciliation) => reconciliation.saveFindings(refused));
      return refused;
    }
    const repaired: Finding[] = [];
    for (const finding of edits) repaired.push(await this.refold(finding, binding, actor));
    return repaired;
  }

  /** The row's lock comes before the head's, and the sequencer takes no row locks, so there is no cycle. */
  private async refold(
    before: Finding,
    { table, standing }: Binding,
    actor: string,
  ): Promise<Finding> {
    const { tables } = this;
    const { database, log } = this.options;
    try {
      return await database.transaction('write', async (session) => {
        const undone = await new TableRepairs(session, table, standing).refold(before);
        if (undone === undefined) return before;
        const journal = await lockHead(session, tables);
        const repaired = clear({ ...before, repairing: true }, journal.now);
        const finding = { ...repaired, overwritten: { record: undone.record } };
        await new ReconciliationTables(session, tables).saveFindings([finding]);
        const { content, digest: rowsDigest } = sealRows(undone.whole);
        const evidence = await journal.recordEvidence({
          kind: 're-fold',
          actor,
          finding: repaired,
          rowsDigest,
        });
        await keepRows(session, tables, { evidence, finding: finding.id, content });
        return finding;
      });
    } catch (error) {
      // A newer write has the row. The next run looks again, and this was no attempt.
      if (hasCode(error, 'CONFLICT', 'DATABASE_BUSY')) return before;
      if (!isRefusedByTable(error) && !hasCode(error, 'DATABASE_ERROR')) throw error;
      log.warn({ finding: before.id, error }, 'the table refused a repair');
      const finding = { ...before, attempts: before.attempts + 1, refusal: refusalOf(error) };
      await this.locked((_, reconciliation) => reconciliation.saveFindings([finding]));
      return finding;
    }
  }

  private locked<T>(
    work: (
      journal: LockedJournal,
      reconciliation: ReconciliationTables,
      session: Transaction,
    ) => Promise<T>,
  ): Promise<T> {
    this.options.assertWritable();
    return this.options.database.transaction('write', async (session) =>
      work(
        await lockHead(session, this.tables),
        new ReconciliationTables(session, this.tables),
        session,
      ),
    );
  }
}

/**
 * Compare-and-set, so that of two reconcilers one records a span and the other begins after it.
 * Returns the cursor as it was.
 */
async function moveCursor(
  reconciliation: ReconciliationTables,
  report: RunReport,
): Promise<Cursor | undefined> {
  const { store, revision, from, to, sweep, lagSeconds, deltaVersion } = report;
  const cursor = await reconciliation.cursor(store);
  // A replica is verified from where it is first met, and the table from the very start.
  const start = cursor?.position ?? (store === 'table' ? GENESIS : from);
  if ((cursor?.revision ?? 0) !== revision || !samePosition(start, from)) {
    throw new ControlfeedError('CONFLICT', `the cursor of ${store} is not where the run began`);
  }
  await reconciliation.saveCursor({
    store,
    revision: revision + 1,
    position: to,
    sweep,
    lagSeconds,
    deltaVersion,
  });
  return cursor;
}

/** A read token sees this. The database's own words can quote a column that is not mapped. */
function refusalOf({ code, message, cause }: ControlfeedError): string {
  if (cause === undefined) return message.slice(0, MAX_REFUSAL_CHARACTERS).toWellFormed();
  const why = DATABASE_REFUSALS[code] ?? 'it failed the statement';
  return `the database refused the repair: ${why}. The source's log has its answer`;
}

async function find(reconciliation: ReconciliationTables, id: string): Promise<Finding> {
  const finding = (await reconciliation.findingsById([id])).get(id);
  if (finding === undefined) throw new ControlfeedError('NOT_FOUND', `there is no finding ${id}`);
  return finding;
}
