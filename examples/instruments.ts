// A PostgreSQL table with the types that a driver's own guess gets wrong. See docs/reference/columns.md.
import { defineSource, z } from 'controlfeed';

export const instruments = defineSource({
  name: 'instruments',
  schema: z.object({
    id: z.uuid(),
    tickSize: z.string(),
    listedAt: z.iso.datetime(),
    createdAt: z.iso.datetime().optional(),
    logo: z.base64().optional(),
    venues: z.array(z.string()),
    terms: z.json(),
  }),
  key: ['id'],
  table: {
    name: 'instruments',
    migrations: [
      `CREATE TABLE IF NOT EXISTS instruments (
         id uuid PRIMARY KEY,
         tick_size numeric(12,4) NOT NULL,
         listed_at timestamptz NOT NULL,
         created_at timestamp NOT NULL DEFAULT (now() AT TIME ZONE 'UTC'),
         logo bytea,
         venues text[] NOT NULL,
         terms jsonb NOT NULL)`,
    ],
  },
});
