import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { hasCode } from '../../../shared/base/index.js';
import type { Call } from '../../../shared/client/index.js';
import { foundKeysSchema, journalEntrySchema } from '../../../shared/feed/index.js';
import { callerSchema, type Caller } from '../../../shared/runtime/access.js';
import type { App } from '../../../shared/runtime/http.js';
import { risk } from '../../../shared/sources/index.js';
import { diagnose } from '../diagnosis/index.js';
import { overviewOf } from '../overview.js';
import type { Place } from '../places/place.js';
import { inItsOwnWords, tags, type Backend } from './backend.js';

const READ_TIMEOUT_MS = 15_000;
const WHO_TIMEOUT_MS = 1000;
const HISTORY_PAGE_ENTRIES = 200;

const config = { role: 'read' } as const;
const passedOn = z.record(z.string(), z.string());

export function addReadRoutes(app: App, backend: Backend, place: Place): void {
  const { surveyor } = backend;

  app.get(
    '/api/status',
    { config, schema: { tags, summary: 'What `controlfeed status --json` prints' } },
    async (request) => diagnose(await surveyor.survey(backend.toRead(request)), place),
  );

  app.get(
    '/api/overview',
    {
      config,
      schema: {
        tags,
        summary:
          'For the page: the same in short, a second old at most or marked as late, with the last minutes',
        querystring: z.object({ source: z.string().optional() }),
      },
    },
    (request) =>
      overviewOf(
        backend.watchFor(backend.toRead(request)),
        surveyor.names,
        place,
        request.query.source,
      ),
  );

  app.get(
    '/api/me',
    {
      config,
      schema: {
        tags,
        summary: 'In whose name, and with what role, an action would be taken',
        response: { 200: callerSchema },
      },
    },
    (request) => whoActs(backend, request),
  );

  const relay = (
    reply: FastifyReply,
    source: string,
    path: string,
    query: Call['query'],
  ): Promise<unknown> => {
    const headers = backend.toRead(reply.request);
    const client = surveyor.clientOf(source);
    const ask = (): Promise<unknown> =>
      inItsOwnWords(client.json({ path, query, headers, timeoutMs: READ_TIMEOUT_MS }, z.unknown()));
    // What is about to be acted on is read afresh.
    if (query?.ids !== undefined) return ask();
    const { answer, ageMs } = backend.reads.read(
      JSON.stringify([path, query, headers]),
      ask,
      path.endsWith('/halts'),
    );
    reply.header('age', Math.round(ageMs / 1000));
    return answer;
  };

  app.get(
    '/api/sources/:source/:route',
    {
      config,
      schema: {
        tags,
        summary:
          "For the page: a source's `keys`, `changes`, `listing`, `diff`, `comparisons` or `withheld`",
        params: z.object({
          source: z.string(),
          route: z.enum(['keys', 'changes', 'listing', 'diff', 'comparisons', 'withheld']),
        }),
        querystring: passedOn,
      },
    },
    (request, reply) => {
      const { source, route } = request.params;
      return relay(reply, source, `/feeds/${source}/${route}`, request.query);
    },
  );

  app.get(
    '/api/controls/:route',
    {
      config,
      schema: {
        tags,
        summary: "For the page: the gateway's `halts` or `look-up`",
        params: z.object({ route: z.enum(['halts', 'look-up']) }),
        querystring: passedOn,
      },
    },
    (request, reply) =>
      relay(reply, risk.name, `/risk/control/${request.params.route}`, request.query),
  );

  const history = z.object({ entries: z.array(journalEntrySchema) });
  app.get(
    '/api/history',
    {
      config,
      schema: {
        tags,
        summary:
          "A key's entries, oldest first, by any spelling. Only an empty page means that there are no more",
        querystring: z.object({
          source: z.string(),
          key: z.string(),
          after: z.string().optional(),
        }),
        response: { 200: history },
      },
    },
    async (request) => {
      const { source, key: like, after } = request.query;
      const [client, headers] = [surveyor.clientOf(source), backend.toRead(request)];
      const { keys } = await client
        .json({ path: `/feeds/${source}/keys`, query: { like }, headers }, foundKeysSchema)
        .catch((error: unknown) => {
          // An older publisher knows only the one spelling.
          if (hasCode(error, 'NOT_FOUND')) return { keys: [] };
          throw error;
        });
      const query = { key: keys.length === 1 ? keys[0] : like, after, limit: HISTORY_PAGE_ENTRIES };
      return client.json({ path: `/feeds/${source}/journal`, query, headers }, history);
    },
  );
}

/** A console with no rules of its own lets anyone in, and then it is the sources that decide. */
async function whoActs(backend: Backend, request: FastifyRequest): Promise<Caller> {
  const here = { name: request.actor, role: request.actorRole };
  if (here.name !== 'anonymous' || here.role !== 'operator') return here;
  const call = { path: '/whoami', headers: backend.toAct(request), timeoutMs: WHO_TIMEOUT_MS };
  const { clients } = backend.surveyor;
  const origins = new Map(clients.map((client) => [client.address, client]));
  const answers = await Promise.allSettled(
    [...origins.values()].map((client) => inItsOwnWords(client.json(call, callerSchema))),
  );
  for (const answer of answers) if (answer.status === 'fulfilled') return answer.value;
  for (const answer of answers)
    if (answer.status === 'rejected' && hasCode(answer.reason, 'UNAUTHENTICATED'))
      throw answer.reason;
  return here;
}
