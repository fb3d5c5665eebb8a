/** A finding as a person needs it, to decide what to do. */
import { z } from 'zod';
import { canonicalJson, type JsonObject } from '../base/index.js';
import { pastEntrySchema, sha256 } from '../feed/index.js';
import { findingSchema } from './finding.js';
import { deadLetterSchema } from './status.js';

export const shownSchema = z
  .string()
  .regex(/^[0-9a-f]{16}$/, "must be a comparison's 16 hex digits");

export const comparisonSchema = z.object({
  finding: findingSchema,
  journal: pastEntrySchema.optional().describe("The key's newest entry, if it has one"),
  row: z
    .record(z.string(), z.unknown())
    .nullable()
    .optional()
    .describe(
      'The business row as it is now, or the edit that a repair undid. Null if it was deleted',
    ),
  adoption: z.union([
    z.object({
      effect: z.string().describe('What adopting the finding would do'),
      warning: z.string().optional().describe('What else, such as to lift a halt'),
      shown: shownSchema.describe('Stands for both sides. Given to `adopt`, it refuses any others'),
    }),
    z.object({ refusal: z.string().describe('Why it cannot be adopted') }),
  ]),
});
export type Comparison = Readonly<z.infer<typeof comparisonSchema>>;

export const comparisonPageSchema = z.object({
  comparisons: z.array(comparisonSchema).describe('By id. It may be empty before the end'),
  next: z.string().optional().describe('Unless this is the end, ask again with it as `after`'),
});
export type ComparisonPage = Readonly<z.infer<typeof comparisonPageSchema>>;

export const withheldPageSchema = z.object({
  deadLetters: z.array(
    deadLetterSchema.extend({
      finding: findingSchema.optional().describe('Absent until the reconciler has met it'),
    }),
  ),
  next: z.int().optional().describe('Unless this is the end, ask again with it as `before`'),
});
export type WithheldPage = Readonly<z.infer<typeof withheldPageSchema>>;

export function digestOfShown(
  row: JsonObject | null,
  journal: { readonly record?: JsonObject | null; readonly isWithheld: boolean },
): string {
  const sides = [row, journal.record ?? null].map((side) => canonicalJson(side));
  return sha256(JSON.stringify([...sides, journal.isWithheld])).slice(0, 16);
}
