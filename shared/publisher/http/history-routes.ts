import { z } from 'zod';
import { ControlfeedError, quote, type Clock } from '../../base/index.js';
import {
  archivedSchema,
  erasurePlanSchema,
  erasureSchema,
  prunePlanSchema,
  type Erased,
} from '../../evidence/index.js';
import type { Broker } from '../../jetstream/index.js';
import { sendChunks, type App } from '../../runtime/http.js';
import { Eraser, readErasures } from '../history/erase.js';
import { eraseFromStream } from '../history/erase-stream.js';
import type { Past } from '../history/past.js';
import { archiveLines, planPrune, Pruner } from '../history/prune.js';
import type { Warn } from '../history/revert-tally.js';
import { Reverter } from '../history/revert.js';
import type { Source } from '../source.js';
import { keySchema, momentSchema, tags } from './as-of-routes.js';
import { reasonSchema } from './feed-routes.js';
import { LINES, NDJSON, sendProgress } from './progress.js';

const config = { role: 'operator' } as const;
const reason = reasonSchema.min(1).describe('Kept in the evidence, which cannot be erased');
const count = z.coerce.number().int().nonnegative();

export interface HistoryParts {
  readonly source: Source;
  readonly past: Past;
  readonly broker: Broker;
  readonly clock: Clock;
  readonly warn: Warn | undefined;
}

export function addRevertRoutes(app: App, { source, past, warn }: HistoryParts): void {
  const path = `/feeds/${source.definition.name}/revert`;
  const body = z.strictObject({
    to: momentSchema,
    key: keySchema.optional(),
    from: z
      .int()
      .nonnegative()
      .optional()
      .describe("A dry run's, so that only what it showed is done"),
  });

  app.post(
    `${path}/dry-run`,
    {
      config,
      schema: {
        tags,
        summary: 'What a revert would do',
        description: LINES,
        body,
        response: NDJSON,
      },
    },
    async (request, reply) => {
      const asked = { ...request.body, actor: request.actor, reason: '' };
      const reverter = await Reverter.prepare(source, past, asked, warn);
      return sendProgress(reply, reverter.rehearse(), () => reverter.progress);
    },
  );

  app.post(
    path,
    {
      config,
      schema: {
        tags,
        summary: 'Make the table and the feed what they were, by new changes',
        description: LINES,
        body: body.extend({ reason }),
        response: NDJSON,
      },
    },
    async (request, reply) => {
      const asked = { ...request.body, actor: request.actor };
      const reverter = await Reverter.prepare(source, past, asked, warn);
      return sendProgress(reply, reverter.run(), () => reverter.progress);
    },
  );
}

export function addEraseRoutes(app: App, { source, broker, clock }: HistoryParts): void {
  const base = `/feeds/${source.definition.name}`;
  const body = z.strictObject({ key: keySchema });

  app.post(
    `${base}/erase/dry-run`,
    {
      config,
      schema: {
        tags,
        summary: 'What an erasure would take',
        body,
        response: { 200: erasurePlanSchema },
      },
    },
    async ({ body: { key } }) => (await Eraser.prepare(source, key)).plan(),
  );

  app.post(
    `${base}/erase`,
    {
      config,
      schema: {
        tags,
        summary:
          "Erase a key's past from the database and the stream. The command also clears the lake and the archive",
        description: LINES,
        body: body.extend({
          reason,
          evenIfUnknown: z
            .boolean()
            .optional()
            .describe('For a key that was pruned, or that a restore lost'),
        }),
        response: NDJSON,
      },
    },
    async ({ body: { key, reason, evenIfUnknown = false }, actor }, reply) => {
      const eraser = await Eraser.prepare(source, key);
      if (!eraser.isKnown && !evenIfUnknown)
        throw new ControlfeedError(
          'NOT_FOUND',
          `${source.definition.name} has no entry for ${quote(key)}`,
        );
      const erasures = await eraser.record({ actor, reason });
      const clear = async (): Promise<Erased> => ({
        erasures,
        places: [
          ...(await eraser.clear(erasures)),
          await eraseFromStream(source, broker, erasures, clock),
        ],
      });
      return sendProgress(reply, clear());
    },
  );

  app.get(
    `${base}/erasures`,
    {
      config,
      schema: {
        tags,
        summary: 'The erasures in the evidence. Only an empty page means that there are no more',
        querystring: z.object({ after: count.default(0).describe('A number in the evidence') }),
        response: {
          200: z.object({ erasures: z.array(erasureSchema.extend({ number: z.int() })) }),
        },
      },
    },
    async ({ query }) => ({ erasures: await readErasures(source, query.after) }),
  );
}

export function addPruneRoutes(app: App, { source, past, clock }: HistoryParts): void {
  const path = `/feeds/${source.definition.name}/prune`;

  app.post(
    `${path}/dry-run`,
    {
      config,
      schema: {
        tags,
        summary: 'How far a prune may go',
        body: z.strictObject({ before: momentSchema }),
        response: { 200: prunePlanSchema },
      },
    },
    ({ body }) => planPrune(source, past, body.before),
  );

  app.get(
    `${path}/entries`,
    {
      config,
      schema: {
        tags,
        summary: 'A span of the journal, as the lines of an archive',
        querystring: z.object({ after: count, through: count }),
        response: NDJSON,
      },
    },
    ({ query }, reply) =>
      sendChunks(reply, 'application/x-ndjson', archiveLines(source, query, clock)),
  );

  app.post(
    path,
    {
      config,
      schema: {
        tags,
        summary: 'For the command `prune` alone: say what the archive now has, and delete that',
        description: LINES,
        body: z.strictObject({
          reason,
          was: archivedSchema.optional(),
          archived: archivedSchema,
          through: z.int().nonnegative(),
          cutoff: z.iso.datetime(),
        }),
        response: NDJSON,
      },
    },
    async ({ body, actor }, reply) => {
      const request = { ...body, was: body.was, cutoff: new Date(body.cutoff), actor };
      const pruner = new Pruner(source, request, clock);
      await pruner.recordArchive();
      return sendProgress(reply, pruner.run(), () => pruner.progress);
    },
  );
}
