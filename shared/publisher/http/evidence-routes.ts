import { z } from 'zod';
import { ControlfeedError } from '../../base/index.js';
import {
  overwrittenSchema,
  sealedEvidenceSchema,
  type SealedEvidence,
} from '../../evidence/index.js';
import type { App } from '../../runtime/http.js';
import { readOverwritten, withoutUnmapped } from '../repairs/overwritten.js';
import type { ReconciliationTables } from '../repairs/reconciliation-tables.js';
import type { Source } from '../source.js';
import { id, limit, tags } from './reconciliation-routes.js';

const MAX_OVERWRITTEN_PAGE_BYTES = 8 * 1024 * 1024;

const servedSchema = sealedEvidenceSchema.extend({
  overwritten: overwrittenSchema
    .optional()
    .describe("A repair's whole rows, for an operator alone"),
  redacted: z
    .literal(true)
    .optional()
    .describe(
      'Columns that the definition does not map were left out, so it does not match its hash',
    ),
});
type Served = z.infer<typeof servedSchema>;

/** Only an operator sees a column that the definition does not map. */
export function addEvidenceRoutes(
  app: App,
  { definition, database, tables }: Source,
  reconciliation: ReconciliationTables,
): void {
  const base = `/feeds/${definition.name}`;

  const withWholeRows = async (page: readonly SealedEvidence[]): Promise<Served[]> => {
    const served: Served[] = [];
    let bytes = 0;
    for (const evidence of page) {
      if (bytes > MAX_OVERWRITTEN_PAGE_BYTES) break;
      const overwritten = evidence.content.includes('"rowsDigest":')
        ? await readOverwritten(database, tables, { evidence: evidence.number })
        : undefined;
      bytes += overwritten === undefined ? 0 : JSON.stringify(overwritten).length;
      served.push({ ...evidence, overwritten });
    }
    return served;
  };

  app.get(
    `${base}/evidence`,
    {
      config: { role: 'read' },
      schema: {
        tags,
        summary: 'The evidence chain. Only an empty page means that there is no more',
        querystring: z.object({ after: z.coerce.number().int().nonnegative().default(0), limit }),
        response: { 200: z.object({ evidence: z.array(servedSchema) }) },
      },
    },
    async ({ query, actorRole }) => {
      const page = await reconciliation.evidence(query.after, query.limit);
      return {
        evidence:
          actorRole === 'operator'
            ? await withWholeRows(page)
            : page.map((one) => withoutUnmapped(definition, one)),
      };
    },
  );

  app.get(
    `${base}/findings/:id/overwritten`,
    {
      config: { role: 'operator' },
      schema: {
        tags,
        summary: "The rows that a finding's last repair overwrote, with every column",
        params: z.object({ id }),
        response: { 200: overwrittenSchema },
      },
    },
    async ({ params }) => {
      const overwritten = await readOverwritten(database, tables, { finding: params.id });
      if (overwritten !== undefined) return overwritten;
      if ((await reconciliation.findingsById([params.id])).size === 0) {
        throw new ControlfeedError('NOT_FOUND', `there is no finding ${params.id}`);
      }
      const message =
        'no rows are kept for the finding: none was overwritten, they were erased or pruned, or 0.1.0 put them in the evidence';
      throw new ControlfeedError('CONFLICT', message);
    },
  );
}
