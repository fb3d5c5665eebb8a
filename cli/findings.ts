import { z } from 'zod';
import type { ReportedFinding } from '../services/reconciler/reconcile.js';
import { ControlfeedError, hasCode } from '../shared/base/index.js';
import type { Call, ServiceClient } from '../shared/client/index.js';
import {
  comparisonPageSchema,
  findingSchema,
  overwrittenSchema,
  shownSchema,
  type Comparison,
  type Finding,
} from '../shared/evidence/index.js';
import { Settings } from '../shared/runtime/settings.js';
import { definitionNamed, loadDefinitions } from './definitions.js';
import { complain, say } from './terminal.js';
import { withClient } from './with-client.js';

const ACT_TIMEOUT_MS = 15_000;

export interface FindingsFlags {
  readonly source?: string[];
  readonly all?: boolean;
  readonly json?: boolean;
}

export interface AdoptFlags {
  readonly dryRun?: boolean;
  readonly shown?: string;
}

export function describeFinding(finding: ReportedFinding): string {
  const { id, source, store, key, status, attempts, detail, refusal } = finding;
  const what = key === '' ? finding.class : `${finding.class} ${JSON.stringify(key)}`;
  const unrepaired = refusal === undefined ? '' : `. Not repaired: ${refusal}`;
  return `${id} ${source} ${store} ${what}: ${detail} (${status}, attempts: ${attempts})${unrepaired}`;
}

/** Returns the exit code, which is 1 if a source could not be asked. */
export async function listFindings({ source, all, json }: FindingsFlags): Promise<number> {
  const schema = z.object({ findings: z.array(findingSchema) });
  const findings: Finding[] = [];
  let unanswered = 0;
  const known = await loadDefinitions(new Settings(process.env));
  for (const definition of source?.map((name) => definitionNamed(known, name)) ?? known) {
    await withClient(definition, async (client) => {
      for (let after: string | undefined; ;) {
        const query = { after, limit: 1000, repaired: all };
        const page = await client.json(
          { path: `/feeds/${definition.name}/findings`, query },
          schema,
        );
        findings.push(...page.findings);
        after = page.findings.at(-1)?.id;
        if (after === undefined) return;
      }
    }).catch((error: unknown) => {
      if (!(error instanceof ControlfeedError) || error.code === 'INVALID_SETTING') throw error;
      complain(`${definition.name}: ${error.message}`);
      unanswered += 1;
    });
  }

  if (json) say(JSON.stringify({ findings }));
  else if (findings.length + unanswered === 0) say('There are no findings.');
  else for (const finding of findings) say(describeFinding(finding));
  return Number(unanswered > 0);
}

export async function resume(id: string): Promise<void> {
  say(
    `Resumed ${describeFinding(await askAbout(id, { method: 'POST', path: 'resume' }, findingSchema))}`,
  );
}

export async function adopt(id: string, { dryRun, shown }: AdoptFlags): Promise<void> {
  if (shown !== undefined && !shownSchema.safeParse(shown).success)
    throw new ControlfeedError(
      'INVALID_INPUT',
      '--shown: expected the 16 hex digits that --dry-run gave',
    );
  if (dryRun) {
    showComparison(await compare(id));
    return;
  }
  // An older publisher has no comparisons, and would ignore `shown`.
  const comparison = await compare(id).catch((error: unknown) => {
    if (shown === undefined && hasCode(error, 'NOT_FOUND')) return undefined;
    throw error;
  });
  // The finding's detail is of the row that the reconciler saw, so what is reported is this, and it is held to it.
  const offer = comparison && 'shown' in comparison.adoption ? comparison.adoption : undefined;
  const call = { method: 'POST', path: 'adopt', query: { shown: shown ?? offer?.shown } } as const;
  const { source } = await askAbout(id, call, findingSchema);
  say(`Adopted ${id} in ${source}.${offer === undefined ? '' : ` ${offer.effect}`}`);
  if (comparison?.row) say(`  record: ${JSON.stringify(comparison.row)}`);
  if (offer?.warning !== undefined) say(`This ${offer.warning}.`);
}

function compare(id: string): Promise<Comparison> {
  return askEach(id, async (client, base) => {
    const call = { path: `${base}/comparisons`, query: { ids: id }, timeoutMs: ACT_TIMEOUT_MS };
    return (await client.json(call, comparisonPageSchema)).comparisons[0];
  });
}

function showComparison({ finding, journal, row, adoption }: Comparison): void {
  say(describeFinding(finding));
  say(
    `  journal: ${journal?.record ? JSON.stringify(journal.record) : (journal?.state ?? 'absent')}`,
  );
  if (row !== undefined) say(`  table:   ${row === null ? 'absent' : JSON.stringify(row)}`);
  if ('refusal' in adoption) throw new ControlfeedError('CONFLICT', adoption.refusal);
  say(adoption.effect);
  if (adoption.warning !== undefined) say(`This ${adoption.warning}.`);
  say(`To adopt just that: controlfeed adopt ${finding.id} --shown ${adoption.shown}`);
}

export async function showOverwritten(id: string): Promise<void> {
  const { rows } = await askAbout(id, { method: 'GET', path: 'overwritten' }, overwrittenSchema);
  if (rows.length === 0)
    complain('There was no row: the repair put back one that had been deleted.');
  for (const row of rows) say(JSON.stringify(row));
}

function askAbout<T>(id: string, call: Call, schema: z.ZodType<T>): Promise<T> {
  return askEach(id, (client, base) => {
    const path = `${base}/findings/${encodeURIComponent(id)}/${call.path}`;
    return client.json({ ...call, path, timeoutMs: ACT_TIMEOUT_MS }, schema);
  });
}

/** An id does not say whose it is, so each source is asked in turn. */
async function askEach<T>(
  id: string,
  ask: (client: ServiceClient, base: string) => Promise<T | undefined>,
): Promise<T> {
  let failure = new ControlfeedError('NOT_FOUND', `no source has the finding ${id}`);
  for (const definition of await loadDefinitions(new Settings(process.env))) {
    try {
      const answer = await withClient(definition, (client) =>
        ask(client, `/feeds/${definition.name}`),
      );
      if (answer !== undefined) return answer;
    } catch (error) {
      if (hasCode(error, 'SERVICE_UNAVAILABLE')) failure = error;
      else if (!hasCode(error, 'NOT_FOUND')) throw error;
    }
  }
  throw failure;
}
