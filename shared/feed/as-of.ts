/** What a source says of its past. */
import { z } from 'zod';
import { positionSchema } from './delta.js';

const record = z.record(z.string(), z.unknown());

export const pastRecordSchema = z.object({
  at: positionSchema.describe('What the version or time came to'),
  key: z.string(),
  record,
  version: z.int().describe('Of the entry that gave the key this record'),
  time: z.iso.datetime(),
  actor: z.string(),
});

const state = z.enum(['present', 'absent', 'withheld', 'erased']);

/** What one entry of the journal made of its key. */
export const pastEntrySchema = z.object({
  key: z.string().describe('Empty if it begins an epoch, or stands for an unusable key'),
  op: z.string(),
  state,
  record: record.nullable().describe('Null unless it is present'),
  version: z.int(),
  time: z.iso.datetime(),
  actor: z.string(),
});
export type PastEntry = Readonly<z.infer<typeof pastEntrySchema>>;

export const listingSchema = z.object({
  at: positionSchema,
  entries: z.array(pastEntrySchema).describe('In key order. It may be empty before the end'),
  next: z
    .string()
    .optional()
    .describe('Unless this is the end, ask again with it as `after`, and with this version'),
});
export type Listing = Readonly<z.infer<typeof listingSchema>>;

export const changesSchema = z.object({
  entries: z.array(pastEntrySchema).describe('The newest first'),
  hasMore: z.boolean(),
  floor: z.int().describe('Of the entries up to this version, each key has only its newest'),
});
export type Changes = Readonly<z.infer<typeof changesSchema>>;

export const foundKeysSchema = z.object({
  keys: z.array(z.string()).describe('Those that it may stand for. One alone if it is exact'),
  longer: z.array(z.string()).describe('Some that begin with it, unless it is exact'),
});
export type FoundKeys = Readonly<z.infer<typeof foundKeysSchema>>;

export const keyDifferenceSchema = z.object({
  key: z.string(),
  before: record.nullable().describe('Null unless it was present'),
  after: record.nullable(),
  beforeState: state,
  afterState: state,
});
export type KeyDifference = Readonly<z.infer<typeof keyDifferenceSchema>>;

export const differencePageSchema = z.object({
  from: positionSchema,
  to: positionSchema,
  changes: z.array(keyDifferenceSchema).describe('In key order. It may be empty before the end'),
  next: z
    .string()
    .optional()
    .describe('Unless this is the end, ask again with it as `after`, and with these two versions'),
});
export type DifferencePage = Readonly<z.infer<typeof differencePageSchema>>;

/** The names of the fields that differ, where both sides have a record. */
export function fieldsChangedIn({ before, after }: KeyDifference): string[] {
  if (before === null || after === null) return [];
  const [was, is] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...was.keys(), ...is.keys()])].filter(
    (field) => JSON.stringify(was.get(field)) !== JSON.stringify(is.get(field)),
  );
}
