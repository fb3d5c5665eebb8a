import { z } from 'zod';
import { batchesOf, parseJson } from '../../base/index.js';
import {
  cursorSchema,
  findingSchema,
  unauditedSchema,
  uncoveredSchema,
  type Cursor,
  type Finding,
  type SealedEvidence,
  type Uncovered,
} from '../../evidence/index.js';
import { inconsistent } from '../../journal/index.js';
import type { Tables } from '../../schema/index.js';
import {
  list,
  read,
  sql,
  tuples,
  type Row,
  type Session,
  type Statement,
} from '../../sql/index.js';

export const BATCH_ROWS = 500;
const MAX_EVIDENCE_PAGE_BYTES = 8 * 1024 * 1024;
/** The row of the cursor table that describes whole runs. No store has this name. */
const LAST_RUN = '';

export const lastRunSchema = z.object({
  succeededAt: z.iso.datetime().optional().describe('When a run last covered every store'),
  uncovered: z.array(uncoveredSchema),
  unaudited: unauditedSchema,
});

export interface LastRun {
  readonly succeededAt?: string;
  readonly uncovered: Uncovered[];
  readonly unaudited?: string[];
}

export interface FindingsQuery {
  readonly ids?: readonly string[];
  /** `replica` stands for them all. */
  readonly store?: string;
  readonly class?: Finding['class'];
  readonly status?: Finding['status'];
  readonly repaired?: boolean;
  /** A text that is somewhere in it, in any case. */
  readonly mentioning?: string;
  readonly after?: string;
  readonly limit: number;
}

/** The cursors, findings and evidence of one source. Write to them only under the head lock. */
export class ReconciliationTables {
  constructor(
    private readonly session: Session,
    private readonly tables: Tables,
  ) {}

  async cursors(): Promise<Cursor[]> {
    const rows = await this.cursorRows(sql`store <> ${LAST_RUN} ORDER BY store`);
    return rows.map((row) => stateIn(row, cursorSchema));
  }

  async cursor(store: string): Promise<Cursor | undefined> {
    const [row] = await this.cursorRows(sql`store = ${store}`);
    return row && stateIn(row, cursorSchema);
  }

  async lastRun(): Promise<LastRun> {
    const [row] = await this.cursorRows(sql`store = ${LAST_RUN}`);
    return row === undefined ? { uncovered: [] } : stateIn(row, lastRunSchema);
  }

  async saveCursor(state: Cursor | LastRun): Promise<void> {
    const { session, tables } = this;
    await session.execute(sql`
      INSERT INTO ${tables.cursor} (store, state, changed_at)
      VALUES (${'store' in state ? state.store : LAST_RUN}, ${JSON.stringify(state)}, ${session.dialect.now})
      ${session.dialect.orUpdate('store', ['state', 'changed_at'])}`);
  }

  async forget(stores: readonly string[]): Promise<void> {
    for (const table of [this.tables.cursor, this.tables.finding]) {
      await this.session.execute(sql`DELETE FROM ${table} WHERE store IN (${list(stores)})`);
    }
  }

  /** In id order. Repaired ones come only if asked for. */
  findings(query: FindingsQuery): Promise<Finding[]> {
    const conditions = [sql`id > ${query.after ?? ''}`];
    if (query.ids !== undefined) conditions.push(sql`id IN (${list(query.ids)})`);
    if (query.store === 'replica') conditions.push(sql`store LIKE 'replica:%'`);
    else if (query.store !== undefined) conditions.push(sql`store = ${query.store}`);
    if (query.class !== undefined) conditions.push(sql`class = ${query.class}`);
    if (query.mentioning !== undefined) {
      const inJson = JSON.stringify(query.mentioning).slice(1, -1);
      conditions.push(this.session.dialect.contains(sql`state`, inJson));
    }
    if (query.status !== undefined) conditions.push(sql`status = ${query.status}`);
    if (query.repaired !== true) conditions.push(sql`status IN ('open', 'halted')`);
    return this.findingsWhere(sql`${list(conditions, ' AND ')} ORDER BY id LIMIT ${query.limit}`);
  }

  async findingsById(ids: readonly string[]): Promise<Map<string, Finding>> {
    const found = new Map<string, Finding>();
    for (const batch of batchesOf(ids, BATCH_ROWS)) {
      for (const finding of await this.findingsWhere(sql`id IN (${list(batch)})`))
        found.set(finding.id, finding);
    }
    return found;
  }

  async saveFindings(findings: readonly Finding[]): Promise<void> {
    const { session, tables } = this;
    for (const batch of batchesOf(findings, BATCH_ROWS)) {
      await session.execute(sql`
        INSERT INTO ${tables.finding} (id, store, class, status, state)
        VALUES ${tuples(batch.map((f) => [f.id, f.store, f.class, f.status, JSON.stringify(f)]))}
        ${session.dialect.orUpdate('id', ['status', 'state'])}`);
    }
  }

  async countFindings(): Promise<{ class: string; status: string; count: number }[]> {
    const rows = await this.session.query(sql`
      SELECT class, status, COUNT(*) AS n FROM ${this.tables.finding}
      WHERE status IN ('open', 'halted') GROUP BY class, status`);
    return rows.map((row) => ({
      class: read.text(row, 'class'),
      status: read.text(row, 'status'),
      count: read.integer(row, 'n'),
    }));
  }

  /** A page that is bounded in bytes too, and empty only at the end. */
  async evidence(after: number, limit: number): Promise<SealedEvidence[]> {
    const { session, tables } = this;
    const sizes = await session.query(sql`
      SELECT number, OCTET_LENGTH(content) AS bytes FROM ${tables.evidence}
      WHERE number > ${after} ORDER BY number LIMIT ${limit}`);
    let through = after;
    let bytes = 0;
    for (const row of sizes) {
      if (bytes > MAX_EVIDENCE_PAGE_BYTES) break;
      bytes += read.integer(row, 'bytes');
      through = read.integer(row, 'number');
    }
    const rows = await session.query(sql`
      SELECT number, content, hash FROM ${tables.evidence}
      WHERE number > ${after} AND number <= ${through} ORDER BY number`);
    return rows.map((row) => ({
      number: read.integer(row, 'number'),
      content: read.text(row, 'content'),
      hash: read.text(row, 'hash'),
    }));
  }

  /** The attempt limit that the evidence last recorded. */
  async recordedMaxAttempts(): Promise<number | undefined> {
    const [row] = await this.session.query(sql`
      SELECT content AS state FROM ${this.tables.evidence}
      WHERE kind = 'policy' ORDER BY number DESC LIMIT 1`);
    return row && stateIn(row, z.object({ maxAttempts: z.int() })).maxAttempts;
  }

  private cursorRows(where: Statement): Promise<Row[]> {
    return this.session.query(sql`SELECT state FROM ${this.tables.cursor} WHERE ${where}`);
  }

  private async findingsWhere(where: Statement): Promise<Finding[]> {
    const rows = await this.session.query(
      sql`SELECT state FROM ${this.tables.finding} WHERE ${where}`,
    );
    return rows.map((row) => stateIn(row, findingSchema));
  }
}

function stateIn<T>(row: Row, schema: z.ZodType<T>): T {
  const json = parseJson(read.text(row, 'state'));
  const state = schema.safeParse(json.ok ? json.value : undefined);
  if (state.success) return state.data;
  throw inconsistent('a cursor, finding or evidence row cannot be read');
}
