/** What a gateway says of the halts and disables that are in force. */
import { z } from 'zod';
import { positionSchema } from '../feed/index.js';

export const haltSchema = z.object({
  kind: z.enum(['halted', 'disabled', 'withheld']).describe('A withheld control admits nothing'),
  key: z.string().describe('In the source `risk`'),
  ticker: z.string().optional(),
  accountId: z.int().optional(),
  since: z.iso.datetime(),
  actor: z.string(),
  isPruned: z
    .literal(true)
    .optional()
    .describe(
      'It may have begun before the oldest entry that is kept, which gives `since` and `actor`',
    ),
  reason: z.string().optional(),
  reasonBy: z.string().optional().describe('Who gave the reason, if not `actor`'),
  version: z.int().describe('At which it began. A gateway that has reached this enforces it'),
  keyVersion: z.int().describe("Of the control's newest entry, for `ifVersion`"),
});
export type Halt = Readonly<z.infer<typeof haltSchema>>;

export const haltsSchema = z.object({
  at: positionSchema,
  halts: z.array(haltSchema).describe('The newest first'),
});
export type Halts = Readonly<z.infer<typeof haltsSchema>>;

export const lookUpSchema = z.object({
  name: z.string().describe('As a control would have it'),
  isKnown: z.boolean().optional().describe('Absent if the gateway has no such list yet'),
  near: z.array(z.string()).describe('If it is not known, a few that are a slip away'),
});
export type LookUp = Readonly<z.infer<typeof lookUpSchema>>;
