import { z } from 'zod';
import { resyncSchema, tableStatusSchema } from '../../evidence/index.js';
import { errorBody } from '../../runtime/http-errors.js';
import { sendChunks, type App } from '../../runtime/http.js';
import type { Source } from '../source.js';

const tags = ['table'];
const body = z
  .strictObject({
    maxDelete: z.int().nonnegative().optional().describe('How many records it may delete'),
  })
  .prefault({});

export function addResyncRoutes(app: App, source: Source): void {
  const path = `/feeds/${source.definition.name}/resync`;
  const { keeper } = source;

  app.get(
    path,
    {
      config: { role: 'read' },
      schema: {
        tags,
        summary:
          'The backfill or resync that is running, the last resync, and whether one is needed',
        response: { 200: tableStatusSchema },
      },
    },
    () => {
      source.assertStarted();
      return keeper.status();
    },
  );

  app.post(
    path,
    {
      config: { role: 'operator' },
      schema: {
        tags,
        summary: 'Begin to make the journal equal the table, or join the resync that is running',
        body,
        response: { 202: resyncSchema },
      },
    },
    async ({ body: { maxDelete }, actor }, reply) => {
      source.assertWritable();
      const resync = await keeper.resync({ actor, maxDelete });
      reply.code(202);
      return resync;
    },
  );

  app.post(
    `${path}/dry-run`,
    {
      config: { role: 'operator' },
      schema: {
        tags,
        summary: 'What a resync would do: a line of `{resync}` for each page, or at last `{error}`',
        body,
        response: { 200: { content: { 'application/x-ndjson': { schema: z.string() } } } },
      },
    },
    (request, reply) => {
      source.assertStarted();
      async function* lines(): AsyncGenerator<string> {
        try {
          for await (const resync of keeper.rehearse({ ...request.body, actor: request.actor })) {
            yield `${JSON.stringify({ resync })}\n`;
          }
        } catch (error) {
          yield `${JSON.stringify({ error: errorBody(error, request) })}\n`;
        }
      }
      return sendChunks(reply, 'application/x-ndjson', lines());
    },
  );
}
