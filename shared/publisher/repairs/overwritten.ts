/**
 * Rows that repairs overwrote, with every column. They are kept beside the evidence, which anyone with a
 * read token can see and which holds only their digest.
 */
import { randomBytes } from 'node:crypto';
import { isJsonObject, parseJson } from '../../base/index.js';
import { overwrittenSchema, type Overwritten, type SealedEvidence } from '../../evidence/index.js';
import { sha256, type SourceDefinition } from '../../feed/index.js';
import { inconsistent } from '../../journal/index.js';
import type { Tables } from '../../schema/index.js';
import { read, sql, type Session } from '../../sql/index.js';
import type { WholeRow } from '../../table/index.js';

const contentSchema = overwrittenSchema.pick({ salt: true, rows: true });

/** The salt keeps a short value from being guessed from the digest. */
export function sealRows(rows: readonly WholeRow[]): { content: string; digest: string } {
  const content = JSON.stringify({ salt: randomBytes(16).toString('hex'), rows });
  return { content, digest: sha256(content) };
}

export async function keepRows(
  session: Session,
  tables: Tables,
  {
    evidence,
    finding,
    content,
  }: { readonly evidence: number; readonly finding: string; readonly content: string },
): Promise<void> {
  // A dump from before this table existed takes the evidence back, and leaves it as it was.
  await session.execute(sql`
    INSERT INTO ${tables.overwritten} (evidence, finding, content) VALUES (${evidence}, ${finding}, ${content})
    ${session.dialect.orUpdate('evidence', ['finding', 'content'])}`);
}

/** What a finding's last repair overwrote, or the repair that one entry of the evidence records. */
export async function readOverwritten(
  session: Session,
  tables: Tables,
  of: { readonly finding: string } | { readonly evidence: number },
): Promise<Overwritten | undefined> {
  const [row] = await session.query(sql`
    SELECT evidence, content FROM ${tables.overwritten}
    WHERE ${'finding' in of ? sql`finding = ${of.finding}` : sql`evidence = ${of.evidence}`}
    ORDER BY evidence DESC LIMIT 1`);
  if (row === undefined) return undefined;
  const text = read.text(row, 'content');
  const json = parseJson(text);
  const content = contentSchema.safeParse(json.ok ? json.value : undefined).data;
  if (content === undefined) throw inconsistent('an overwritten row cannot be read');
  return { evidence: read.integer(row, 'evidence'), digest: sha256(text), ...content };
}

/**
 * 0.1.0 put whole rows in the evidence itself. Without their unmapped columns, such an entry no longer
 * matches its hash, and says so.
 */
export function withoutUnmapped(
  { table }: SourceDefinition,
  evidence: SealedEvidence,
): SealedEvidence & { readonly redacted?: true } {
  const json = evidence.content.includes('"kind":"re-fold"')
    ? parseJson(evidence.content)
    : undefined;
  const content = json?.ok && isJsonObject(json.value) ? json.value : {};
  if (!Array.isArray(content.rows) || 'rowsDigest' in content) return evidence;

  const mapped = [...table.columns, ...table.keyColumns].map(({ name }) => name.toLowerCase());
  const whole = content.rows.filter(isJsonObject).map((row) => Object.entries(row));
  const shown = whole.map((row) => row.filter(([name]) => mapped.includes(name.toLowerCase())));
  if (shown.flat().length === whole.flat().length) return evidence;
  const rows = shown.map((row) => Object.fromEntries(row));
  return { ...evidence, content: JSON.stringify({ ...content, rows }), redacted: true };
}
