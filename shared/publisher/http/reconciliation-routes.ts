import { z } from 'zod';
import {
  cursorSchema,
  findingSchema,
  runReportSchema,
  runSummarySchema,
  shownSchema,
} from '../../evidence/index.js';
import type { App } from '../../runtime/http.js';
import { lastRunSchema, type ReconciliationTables } from '../repairs/reconciliation-tables.js';
import type { Repairer } from '../repairs/repairer.js';

const MAX_REPORT_BYTES = 16 * 1024 * 1024;

export const tags = ['reconciliation'];
export const limit = z.coerce.number().int().min(1).max(1000).default(100);
export const id = z.string().regex(/^[0-9a-f]{16}$/, 'must be the 16 hex digits of a finding');
const findings = z.object({ findings: z.array(findingSchema) });

export function addReconciliationRoutes(
  app: App,
  source: string,
  repairer: Repairer,
  reconciliation: ReconciliationTables,
): void {
  const base = `/feeds/${source}`;
  const reading = { role: 'read' } as const;
  const reporting = { config: { role: 'reconciler' }, bodyLimit: MAX_REPORT_BYTES } as const;

  app.get(
    `${base}/reconciliation`,
    {
      config: reading,
      schema: {
        tags,
        summary: 'How far each store has been verified, and how the last run ended',
        response: { 200: lastRunSchema.extend({ cursors: z.array(cursorSchema) }) },
      },
    },
    async () => ({ ...(await reconciliation.lastRun()), cursors: await reconciliation.cursors() }),
  );

  app.post(
    `${base}/reconciliation/spans`,
    {
      ...reporting,
      schema: {
        tags,
        summary: "Report a run over one store. 409 if the store's cursor has moved",
        body: runReportSchema,
        response: { 200: findings },
      },
    },
    async ({ body, actor }) => ({ findings: await repairer.recordRun(body, actor) }),
  );

  app.post(
    `${base}/reconciliation/runs`,
    {
      ...reporting,
      schema: {
        tags,
        summary: 'Report the end of a run over the source',
        body: runSummarySchema,
        response: { 204: z.undefined().describe('Recorded') },
      },
    },
    async ({ body, actor }, reply) => {
      await repairer.finishRun(body, actor);
      reply.code(204);
    },
  );

  app.get(
    `${base}/findings`,
    {
      config: reading,
      schema: {
        tags,
        summary: 'Open and halted findings, by id',
        querystring: z.object({
          after: id.optional(),
          limit,
          repaired: z.stringbool().default(false),
        }),
        response: { 200: findings },
      },
    },
    async ({ query }) => ({ findings: await reconciliation.findings(query) }),
  );

  const acting = { role: 'operator' } as const;
  const onFinding = { tags, params: z.object({ id }), response: { 200: findingSchema } };
  app.post(
    `${base}/findings/:id/resume`,
    { config: acting, schema: { ...onFinding, summary: 'Let a halted repair be tried again' } },
    ({ params, actor }) => repairer.resume(params.id, actor),
  );
  app.post(
    `${base}/findings/:id/adopt`,
    {
      config: acting,
      schema: {
        ...onFinding,
        summary: 'Make a hand edit the truth, and send it to the replicas',
        querystring: z.object({
          shown: shownSchema
            .optional()
            .describe("A comparison's. 409 unless both sides are still as it showed them"),
        }),
      },
    },
    ({ params, query, actor }) => repairer.adopt(params.id, actor, query.shown),
  );
}
