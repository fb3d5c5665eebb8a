/** Each is passed on in the viewer's own name, so the service checks the role again. */
import { z } from 'zod';
import { sendControl } from '../../../shared/client/index.js';
import { findingSchema, shownSchema } from '../../../shared/evidence/index.js';
import { sendChunks, type App } from '../../../shared/runtime/http.js';
import { risk } from '../../../shared/sources/index.js';
import { inItsOwnWords, tags, type Backend } from './backend.js';

const ACT_TIMEOUT_MS = 15_000;
/** A revert checks the whole journal before it says anything. */
const REVERT_TIMEOUT_MS = 600_000;

const config = { role: 'operator' } as const;

export function addActionRoutes(app: App, backend: Backend): void {
  const { surveyor } = backend;

  app.post(
    '/api/findings/:source/:id/:act',
    {
      config,
      schema: {
        tags,
        summary: 'Resume or adopt a finding',
        params: z.object({
          source: z.string(),
          id: z.string().regex(/^[0-9a-f]+$/, 'must be the id of a finding'),
          act: z.enum(['resume', 'adopt']),
        }),
        querystring: z.object({ shown: shownSchema.optional() }),
        response: { 200: findingSchema },
      },
    },
    (request) => {
      const { source, id, act } = request.params;
      const call = {
        path: `/feeds/${source}/findings/${id}/${act}`,
        query: request.query,
        headers: backend.toAct(request),
      };
      return backend.act(
        surveyor
          .clientOf(source)
          .json({ ...call, method: 'POST', timeoutMs: ACT_TIMEOUT_MS }, findingSchema),
      );
    },
  );

  app.post(
    '/api/controls/:route',
    {
      config,
      schema: {
        tags,
        summary: "For the page: the gateway's `halt`, `enable` or `account`",
        params: z.object({ route: z.enum(['halt', 'enable', 'account']) }),
        body: z.looseObject({ operator: z.string().optional() }),
      },
    },
    async (request) => {
      const { operator, ...body } = request.body;
      const call = { route: request.params.route, body, operator, headers: backend.toAct(request) };
      await backend.act(sendControl(surveyor.clientOf(risk.name), call));
      return {};
    },
  );

  for (const route of ['revert/dry-run', 'revert']) {
    app.post(
      `/api/sources/:source/${route}`,
      {
        config,
        schema: {
          tags,
          summary: `For the page: a source's \`${route}\``,
          params: z.object({ source: z.string() }),
          body: z.looseObject({}),
        },
      },
      async (request, reply) => {
        const { source } = request.params;
        const call = {
          path: `/feeds/${source}/${route}`,
          body: request.body,
          headers: backend.toAct(request),
        };
        const lines = await inItsOwnWords(
          surveyor.clientOf(source).open({ ...call, method: 'POST', timeoutMs: REVERT_TIMEOUT_MS }),
        );
        async function* passOn(): AsyncGenerator<Uint8Array> {
          yield* lines;
          backend.reads.forget();
        }
        return sendChunks(reply, 'application/x-ndjson', passOn());
      },
    );
  }
}
