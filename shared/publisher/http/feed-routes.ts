import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { deadLetterSchema, knownReplicaSchema } from '../../evidence/index.js';
import {
  journalEntrySchema,
  positionSchema,
  probeAnswerSchema,
  probeSchema,
} from '../../feed/index.js';
import { readDeadLetters } from '../../outbox/index.js';
import { closingOf, sendChunks, sendJson, type App } from '../../runtime/http.js';
import type { Past } from '../history/past.js';
import { withHeartbeats } from '../snapshot/heartbeats.js';
import type { Snapshots } from '../snapshot/snapshots.js';
import type { Source } from '../source.js';
import { keySchema, momentSchema } from './as-of-routes.js';

const MAX_PAGE_ENTRIES = 1000;

const pageQuery = z.object({
  after: z.coerce.number().int().nonnegative().default(0).describe('A version'),
  limit: z.coerce
    .number()
    .int()
    .positive()
    .default(100)
    .describe(`At most ${MAX_PAGE_ENTRIES} come`),
});

const time = z
  .union([z.iso.datetime({ offset: true }), z.iso.date()], {
    error: 'expected an ISO 8601 date, or a time with its zone, such as 2026-01-31T09:30:00Z',
  })
  .transform((text) => new Date(text));

const journalQuery = pageQuery.extend({
  key: keySchema.optional(),
  since: time.optional().describe('Inclusive'),
  until: time.optional().describe('Exclusive'),
});

const journalPageSchema = z.object({
  entries: z.array(journalEntrySchema),
  replayFloor: z
    .int()
    .optional()
    .describe('The page has a hole. Entries up to this version may be pruned or erased'),
});

export const reasonSchema = z
  .string()
  .max(1000)
  .refine((text) => !/\p{Cc}/u.test(text), 'must have no control characters');

/** Given `progress`, it sends heartbeats while that rises. */
export async function sendSnapshot(
  reply: FastifyReply,
  snapshots: Pick<Snapshots, 'open'>,
  contentType: string,
  options?: { readonly sync: boolean; readonly progress?: (() => number) | undefined },
): Promise<never> {
  const opening = snapshots.open(closingOf(reply), options);
  // The client may go before anything has asked how this ended.
  opening.catch(() => undefined);
  const chunks = options?.progress ? withHeartbeats(opening, options.progress) : await opening;
  reply.header('cache-control', 'no-store');
  return sendChunks(reply, contentType, chunks);
}

/** The routes that every source has, under `/feeds/{source}`. */
export function addFeedRoutes(app: App, source: Source, past: Past): void {
  const base = `/feeds/${source.definition.name}`;
  const config = { role: 'read' } as const;
  const tags = ['feed'];

  app.get(
    `${base}/snapshot`,
    {
      config,
      schema: {
        tags,
        summary: 'Every record at one position, as NDJSON with a checksum',
        description:
          'It covers all that was committed before, unless the request has `Cache-Control: max-stale`. ' +
          'With `Prefer: heartbeats`, a carriage return is sent while the source reads on with nothing to send',
        querystring: z.object({ at: momentSchema.optional() }),
        response: { 200: { content: { 'application/x-ndjson': { schema: z.string() } } } },
      },
    },
    ({ headers, query: { at } }, reply) => {
      const snapshots =
        at === undefined ? source.snapshots : { open: past.snapshot.bind(past, at) };
      const hasHeartbeats = at === undefined && headers.prefer?.includes('heartbeats') === true;
      return sendSnapshot(reply, snapshots, 'application/x-ndjson', {
        sync: headers['cache-control']?.includes('max-stale') !== true,
        progress: hasHeartbeats ? () => source.snapshots.progress : undefined,
      });
    },
  );

  app.get(
    `${base}/head`,
    {
      config,
      schema: {
        tags,
        summary: 'A position that covers everything committed before the request',
        response: { 200: positionSchema },
      },
    },
    (_, reply) => {
      reply.header('cache-control', 'no-store');
      return source.head();
    },
  );

  app.post(
    `${base}/head`,
    {
      config,
      schema: {
        tags,
        summary: "The probe: the head, and whether a replica's position is in the journal",
        body: probeSchema,
        response: { 200: probeAnswerSchema },
      },
    },
    ({ body }) => source.probe(body),
  );

  app.get(
    `${base}/journal`,
    {
      config,
      schema: {
        tags,
        summary: 'Entries in version order. Only an empty page means that there are no more',
        querystring: journalQuery,
        response: { 200: journalPageSchema },
      },
    },
    async ({ query }, reply) => {
      const limit = Math.min(query.limit, MAX_PAGE_ENTRIES);
      const { entries, replayFloor } = await source.readJournal({ ...query, limit });
      const floor = replayFloor === undefined ? '' : `,"replayFloor":${replayFloor}`;
      return sendJson(reply, `{"entries":[${entries.join(',')}]${floor}}`);
    },
  );

  app.get(
    `${base}/dead-letters`,
    {
      config,
      schema: {
        tags,
        summary: 'Outbox rows that could not be records, and why',
        querystring: pageQuery,
        response: { 200: z.object({ deadLetters: z.array(deadLetterSchema) }) },
      },
    },
    async ({ query: { after, limit } }) => ({
      deadLetters: await readDeadLetters(source.lanes.reading, source.tables, {
        after,
        limit: Math.min(limit, MAX_PAGE_ENTRIES),
      }),
    }),
  );

  app.get(
    `${base}/replicas`,
    {
      config,
      schema: {
        tags,
        summary: 'The replicas that have probed, and why each last quarantined',
        response: { 200: z.object({ replicas: z.array(knownReplicaSchema) }) },
      },
    },
    async () => ({ replicas: await source.replicas.list(source.lanes.reading) }),
  );

  app.post(
    `${base}/epoch`,
    {
      config: { role: 'operator' },
      schema: {
        tags,
        summary: 'Begin a new epoch, which makes every replica bootstrap again',
        body: z.object({ reason: reasonSchema.min(1) }),
        response: { 200: positionSchema },
      },
    },
    ({ actor, body }) => source.bumpEpoch(actor, body.reason),
  );
}
