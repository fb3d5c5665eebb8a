/** Reading a table again, as the source reports it. */
import { z } from 'zod';

const count = z.int().nonnegative();

export const RESYNC_STAGES = ['keys', 'moves', 'rows', 'deletes', 'done'] as const;

export const resyncSchema = z.object({
  id: z.string(),
  kind: z
    .enum(['resync', 'backfill'])
    .describe('A backfill is begun by the source itself, when its mapping has changed'),
  actor: z.string(),
  maxDelete: count.optional().describe('Absent until the default has been worked out'),
  stage: z
    .enum(RESYNC_STAGES)
    .describe(
      "keys: looking for the journal's keys in the table. moves: respelling keys. rows: reading the table",
    ),
  keys: count.describe("How many of the journal's keys have been looked for"),
  gone: count.describe('Those that have a record and no row. The limit is on these'),
  goneWithheld: count.describe('Those that are withheld and have no row'),
  misspelled: count.describe('Those whose row has its key in another spelling'),
  rows: count.describe('How many rows have been read'),
  added: count,
  changed: count,
  withheld: count,
  deleted: count,
  examples: z
    .array(z.object({ key: z.string(), change: z.enum(['add', 'change', 'withhold', 'delete']) }))
    .describe('The first few of each kind'),
  refused: z.string().optional().describe('Why it stopped short'),
});
export type Resync = Readonly<z.infer<typeof resyncSchema>>;

export const tableStatusSchema = z.object({
  running: resyncSchema.optional(),
  last: resyncSchema.optional().describe('The last resync that ended'),
  newFields: z.array(z.string()).describe('Those that are still being journalled for every row'),
  repairsRefused: z.string().optional().describe('Why the table is not repaired just now'),
  needsResync: z.boolean(),
  fault: z.string().optional().describe('Why the table cannot be read through its definition'),
});
export type TableStatus = Readonly<z.infer<typeof tableStatusSchema>>;
