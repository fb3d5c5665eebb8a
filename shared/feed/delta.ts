import { z } from 'zod';
import {
  accept,
  canonicalJson,
  decodeUtf8,
  describeIssues,
  isJsonObject,
  jsonString,
  parseJson,
  refuse,
  timeAsJson,
  type JsonObject,
  type Parsed,
} from '../base/index.js';
import { digestOf, isErased, OPS, type Entry, type Link, type Position } from './chain.js';
import type { SourceDefinition } from './definition.js';
import { keyFault } from './key.js';

/** What a delta says of its entry outside the chain. An older publisher says none of it on the stream. */
export interface Annotations {
  /** ISO 8601. */
  readonly time?: string;
  readonly actor?: string;
  readonly traceContext?: string;
  readonly endsCut?: boolean;
}

/** An entry as it was read from the wire. Its digest is worked out here, never taken on trust. */
export interface Delta extends Link, Position, Annotations {
  readonly record: JsonObject | undefined;
  /** Which database sent it, if it says. */
  readonly origin: string | undefined;
  /** The relay has left out what came before it, some of which is pruned or erased. */
  readonly followsFloor?: boolean;
  /** Roughly what it costs to keep. */
  readonly bytes: number;
}

/** On the first delta after the replay floor, when a relay goes on from there. */
export const FLOOR_MARK = { follows: 'floor' } as const;

/** Why a message on a source's stream may not be in its journal. */
export const FOREIGN_CAUSES = ['junk', 'other-database', 'other-history'] as const;
export type ForeignCause = (typeof FOREIGN_CAUSES)[number];

export const hashSchema = z.string().regex(/^[0-9a-f]{64}$/, 'must be 64 lower-case hex digits');

export const positionSchema = z.object({
  epoch: z.int().positive(),
  version: z.int().nonnegative(),
  hash: hashSchema,
});

export const deltaSchema = z.object({
  epoch: z.int().positive(),
  version: z.int().positive(),
  op: z.enum(OPS),
  key: z.string(),
  hash: hashSchema,
  origin: z.string().optional(),
  record: z.unknown().optional(),
});

/** A delta as the journal route gives it. */
export const journalEntrySchema = deltaSchema.extend({
  time: z.iso.datetime(),
  actor: z.string(),
  traceContext: z.string().optional(),
  endsCut: z.boolean().optional(),
  erased: z.literal(true).optional().describe('It is a put whose record has been erased'),
});
export type JournalEntry = z.infer<typeof journalEntrySchema>;

const compiledDeltaSchema = z.compile(deltaSchema);
const ENVELOPE_BYTES = 200;
const RESERVED_FIELDS = new Set(Object.keys(journalEntrySchema.omit({ erased: true }).shape));

/** `extra` holds envelope fields that are not the entry's own. */
export function encodeDelta(
  definition: SourceDefinition,
  entry: Entry,
  extra: Readonly<Record<string, string>> = {},
): string {
  const { epoch, version, op, key, hash, record, time, actor, traceContext, endsCut } = entry;
  let delta = `{"epoch":${epoch},"version":${version},"op":"${op}","key":${jsonString(key)},"hash":${jsonString(hash)}`;
  for (const name in extra) delta += member(name, extra[name]);
  delta += `,"time":${timeAsJson(time)},"actor":${jsonString(actor)}`;
  if (traceContext !== undefined) delta += member('traceContext', traceContext);
  if (endsCut === true) delta += ',"endsCut":true';
  if (isErased(entry)) delta += ',"erased":true';
  if (record !== undefined) delta += `,"record":${record}${repeatedFields(definition, record)}`;
  return `${delta}}`;
}

function repeatedFields(definition: SourceDefinition, record: string): string {
  if (definition.repeatedFields.length === 0) return '';
  const fields: unknown = JSON.parse(record);
  if (!isJsonObject(fields)) return '';
  let members = '';
  for (const name of definition.repeatedFields) {
    if (Object.hasOwn(fields, name) && !RESERVED_FIELDS.has(name))
      members += member(name, fields[name]);
  }
  return members;
}

/**
 * A subscriber that reads only the repeated fields loses a message that lacks them before it looks at its
 * epoch, so an `epoch` delta has them, empty. It never applies them: it is in another epoch, or past that
 * version. A `delete` or a `skip` must not have them, since it would take either for a `put`.
 */
export function emptyFieldsOf(definition: SourceDefinition): Record<string, ''> {
  const names = definition.repeatedFields.filter((name) => !RESERVED_FIELDS.has(name));
  return Object.fromEntries(names.map((name) => [name, '']));
}

function member(name: string, value: unknown): string {
  return `,${jsonString(name)}:${typeof value === 'string' ? jsonString(value) : JSON.stringify(value)}`;
}

export function decodeDelta(message: Uint8Array): Parsed<Delta> {
  const text = decodeUtf8(message);
  if (!text.ok) return text;
  const json = parseJson(text.value);
  return json.ok ? readDelta(json.value) : json;
}

export function readDelta(value: unknown): Parsed<Delta> {
  const parsed = compiledDeltaSchema.safeParse(value);
  if (!parsed.success) return refuse(describeIssues(parsed.error));
  const { epoch, version, op, key, hash, origin } = parsed.data;

  if (op === 'epoch' && key !== '') return refuse('an epoch entry has no key');
  const mayBeEmpty = op === 'epoch' || op === 'skip';
  const fault = mayBeEmpty && key === '' ? undefined : keyFault(key);
  if (fault !== undefined) return refuse(fault);

  let record: JsonObject | undefined;
  let text: string | undefined;
  if (op === 'put') {
    if (!isJsonObject(parsed.data.record)) return refuse('a put needs a record');
    const canonical = canonicalJson(parsed.data.record);
    if (!canonical.ok) return canonical;
    record = parsed.data.record;
    text = canonical.value;
  }
  // No hash covers these, so one of another type is left out, and is no evidence of a bad feed.
  const said = isJsonObject(value) ? value : {};
  const [actor, traceContext] = [textOrNone(said.actor), textOrNone(said.traceContext)];
  const bytes =
    ENVELOPE_BYTES + (text?.length ?? 0) + (actor?.length ?? 0) + (traceContext?.length ?? 0);
  return accept({
    epoch,
    version,
    op,
    key,
    hash,
    digest: digestOf(text),
    record,
    origin,
    bytes,
    time: textOrNone(said.time),
    actor,
    traceContext,
    endsCut: said.endsCut === true,
    ...(said.follows === FLOOR_MARK.follows && { followsFloor: true }),
  });
}

function textOrNone(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}
