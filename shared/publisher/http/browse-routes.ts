/** For a person who looks through a source. */
import { z } from 'zod';
import { changesSchema, foundKeysSchema, listingSchema } from '../../feed/index.js';
import { findKeys, readChanges } from '../../history/index.js';
import type { App } from '../../runtime/http.js';
import type { Past } from '../history/past.js';
import type { Source } from '../source.js';
import { keySchema, momentSchema, tags } from './as-of-routes.js';

/** The keys that a text may be short for. */
export type Expand = (typed: string) => string[];

const config = { role: 'read' } as const;
const limit = z.coerce.number().int().min(2).max(500).default(100);

export function addBrowseRoutes(app: App, source: Source, past: Past, expand?: Expand): void {
  const { definition, lanes, tables, keeper } = source;
  const base = `/feeds/${definition.name}`;

  app.get(
    `${base}/keys`,
    {
      config,
      schema: {
        tags,
        summary: 'The keys that a text may stand for, whatever its case or spelling',
        querystring: z.object({ like: z.string().max(1000) }),
        response: { 200: foundKeysSchema },
      },
    },
    async ({ query: { like } }) => {
      const trimmed = like.trim().replace(/\s+/g, ' ');
      const typed = [like, trimmed, trimmed.normalize('NFC'), trimmed.normalize('NFD')];
      const plain = [...typed, ...(expand?.(trimmed) ?? [])].filter(
        (key) => keySchema.safeParse(key).success,
      );
      const spelled = await keeper.lastBound.keys.spellAll(lanes.reading, plain);
      return findKeys(lanes.reading, tables, [...spelled, ...plain]);
    },
  );

  app.get(
    `${base}/changes`,
    {
      config,
      schema: {
        tags,
        summary: "The journal, or one key's part of it, the newest first",
        querystring: z.object({
          key: keySchema.optional(),
          before: z.coerce.number().int().nonnegative().optional().describe('A version'),
          limit,
        }),
        response: { 200: changesSchema },
      },
    },
    ({ query }) => readChanges(lanes.reading, tables, query),
  );

  app.get(
    `${base}/listing`,
    {
      config,
      schema: {
        tags,
        summary: 'A page of the records at a moment, each with its version, time and actor',
        querystring: z.object({
          at: momentSchema.optional(),
          after: keySchema.optional().describe("The last page's `next`"),
          limit,
        }),
        response: { 200: listingSchema },
      },
    },
    ({ query: { at, after = '', limit } }) =>
      past.read([at], (asOf) => asOf.listing(at, after, limit)),
  );
}
