/** Findings and dead letters, for a person who must decide about them. */
import { z } from 'zod';
import {
  comparisonPageSchema,
  FINDING_CLASSES,
  FINDING_STATUSES,
  findingId,
  storeSchema,
  withheldPageSchema,
} from '../../evidence/index.js';
import { readWithheld } from '../../outbox/index.js';
import type { App } from '../../runtime/http.js';
import type { Comparisons } from '../repairs/comparisons.js';
import type { ReconciliationTables } from '../repairs/reconciliation-tables.js';
import type { Source } from '../source.js';
import { id, tags } from './reconciliation-routes.js';

const MAX_LISTED = 100;

const config = { role: 'read' } as const;
const limit = z.coerce.number().int().min(1).max(MAX_LISTED).default(MAX_LISTED);
const text = z
  .string()
  .max(255)
  .refine((part) => !part.includes('\0'), 'must not contain NUL');

export function addTriageRoutes(
  app: App,
  { definition: { name }, lanes, tables }: Source,
  reconciliation: ReconciliationTables,
  comparisons: Comparisons,
): void {
  app.get(
    `/feeds/${name}/comparisons`,
    {
      config,
      schema: {
        tags,
        summary:
          "Findings, each with its row beside the journal's record and what adopting it would do",
        querystring: z.object({
          ids: z
            .string()
            .transform((joined) => joined.split(','))
            .pipe(z.array(id).max(MAX_LISTED))
            .optional()
            .describe('With commas between them'),
          status: z.enum(FINDING_STATUSES).optional().describe('By default, open and halted'),
          class: z.enum(FINDING_CLASSES).optional(),
          store: storeSchema.or(z.literal('replica')).optional(),
          text: text.optional().describe('Part of the key or the detail, in any case'),
          after: id.optional(),
          limit,
        }),
        response: { 200: comparisonPageSchema },
      },
    },
    ({ query }) =>
      comparisons.page({ ...query, repaired: (query.ids ?? query.status) !== undefined }),
  );

  app.get(
    `/feeds/${name}/withheld`,
    {
      config,
      schema: {
        tags,
        summary: 'The dead letters that no later write has replaced, the newest first',
        querystring: z.object({
          text: text.optional().describe('Part of the key, the reason or the actor, in any case'),
          before: z.coerce.number().int().nonnegative().optional(),
          limit,
        }),
        response: { 200: withheldPageSchema },
      },
    },
    async ({ query }) => {
      const verified = (await reconciliation.cursor('table'))?.position.version ?? 0;
      const found = await readWithheld(lanes.reading, tables, {
        ...query,
        verified,
        limit: query.limit + 1,
      });
      const idOf = (key: string): string =>
        findingId(name, 'table', { class: 'dead-lettered', key });
      const findings = await reconciliation.findingsById(
        found.map(({ withheldKey }) => idOf(withheldKey)),
      );
      const deadLetters = found.slice(0, query.limit).map(({ withheldKey, ...letter }) => {
        const finding = findings.get(idOf(withheldKey));
        return { ...letter, finding: finding?.status === 'repaired' ? undefined : finding };
      });
      return {
        deadLetters,
        next: found.length > query.limit ? deadLetters.at(-1)?.version : undefined,
      };
    },
  );
}
