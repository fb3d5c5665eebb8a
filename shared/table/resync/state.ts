/** What a source remembers of how it read its table, and what it still has to read again. */
import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { ControlfeedError, parseJson } from '../../base/index.js';
import { resyncSchema } from '../../evidence/index.js';
import { describeFields, sha256 } from '../../feed/index.js';
import { read, sql, type Session, type Statement } from '../../sql/index.js';
import type { BusinessTable } from '../business-table.js';
import type { TableColumn } from '../catalogue/description.js';
import type { BoundField } from '../fields.js';

/** Raise it when a form changes what it reads. Each table is then checked against its journal. */
const RULES = 1;

const fingerprintSchema = z.object({
  rules: z.int(),
  table: z.string(),
  key: z.string(),
  fields: z.record(z.string(), z.string()),
  schema: z.string(),
});
type Fingerprint = z.infer<typeof fingerprintSchema>;

const owedSchema = z.object({
  /** Fields that are new, or are read in a new way. Every record is to get the table's value. */
  reread: z.array(z.string()),
  /** The earlier mapping is not known, so any field that a record lacks may be new. */
  fill: z.boolean(),
  /** Whether withheld keys may have become readable. */
  release: z.boolean(),
  /** Fields, and the key, that earlier rules may have misread. They are only compared. */
  check: z.array(z.string()),
  checkKey: z.boolean(),
});
export type Owed = Readonly<z.infer<typeof owedSchema>>;

const NOTHING_OWED: Owed = { reread: [], fill: false, release: false, check: [], checkKey: false };

const walkSchema = resyncSchema.extend({
  after: z.string().optional(),
  /** The process that did its last page. */
  worker: z.string().optional(),
  /** The first sign that the journal holds something misread. */
  misread: z.string().optional(),
});
export type Walk = Readonly<z.infer<typeof walkSchema>>;

const stateSchema = z.object({
  fingerprint: fingerprintSchema,
  owed: owedSchema.optional(),
  misread: z.string().optional(),
  walk: walkSchema.optional(),
  last: resyncSchema.optional(),
  /** Left by a process with another mapping, and taken away by any that has this one. */
  claim: z.string().optional(),
});
export type MappingState = Readonly<z.infer<typeof stateSchema>>;

export interface Stored {
  readonly text: string | undefined;
  /** Absent until a release that keeps one has started. */
  readonly state: MappingState | undefined;
  readonly firstStartFinished: boolean;
}

/** Every column is selected, since a reconciler may be newer than its source's tables. */
export async function readStored(session: Session, progress: Statement): Promise<Stored> {
  const [row = {}] = await session.query(sql`SELECT * FROM ${progress}`);
  const text = row.mapping === undefined ? undefined : read.optionalText(row, 'mapping');
  const firstStartFinished = read.flag(row, 'finished');
  if (text === undefined) return { text, state: undefined, firstStartFinished };
  const json = parseJson(text);
  const state = stateSchema.safeParse(json.ok ? json.value : undefined).data;
  if (state !== undefined) return { text, state, firstStartFinished };
  throw new ControlfeedError('JOURNAL_INCONSISTENT', "the source's stored mapping cannot be read");
}

/** Compare-and-set. Says whether the state was still what had been read. */
export async function saveState(
  session: Session,
  progress: Statement,
  before: Stored,
  state: MappingState,
): Promise<boolean> {
  const isAsRead = before.text === undefined ? sql`mapping IS NULL` : sql`mapping = ${before.text}`;
  const text = JSON.stringify(state);
  return (
    (await session.execute(sql`UPDATE ${progress} SET mapping = ${text} WHERE ${isAsRead}`)) > 0
  );
}

const fingerprints = new WeakMap<BusinessTable, Fingerprint>();

export function fingerprintOf(table: BusinessTable): Fingerprint {
  const fingerprint = fingerprints.get(table) ?? takeFingerprint(table);
  fingerprints.set(table, fingerprint);
  return fingerprint;
}

/** Altering it can round or cut every value. Whether its name has a schema depends on the search path. */
function typeOf({ typeName }: TableColumn): string {
  return typeName.replace(/^(\w+|("[^"]*")+)\./, '');
}

function takeFingerprint({ definition, description, mapping }: BusinessTable): Fingerprint {
  const of = ({ column, form, whenNull }: BoundField): string =>
    [column.name, typeOf(column), form.name, JSON.stringify(whenNull)].join(' ').trim();
  return {
    rules: RULES,
    table: description.name,
    key: mapping.key
      .map(({ column, form }) => `${column.name} ${typeOf(column)} ${form.name}`)
      .join(', '),
    fields: Object.fromEntries(mapping.fields.map((field) => [field.field, of(field)])),
    schema: sha256(JSON.stringify(describeFields(definition.schema).json)),
  };
}

export function isRegistered(state: MappingState | undefined, table: BusinessTable): boolean {
  return isDeepStrictEqual(state?.fingerprint, fingerprintOf(table));
}

/**
 * The state once this table's mapping is the source's. `hasHistory` says that rows have been journalled,
 * which with no state was by 0.1.0.
 */
export function registered(
  state: MappingState | undefined,
  table: BusinessTable,
  hasHistory: boolean,
): MappingState {
  const fingerprint = fingerprintOf(table);
  if (state === undefined && !hasHistory) return { fingerprint };
  if (state !== undefined && isRegistered(state, table)) return state;

  const earlier = state?.owed ?? NOTHING_OWED;
  const now =
    state === undefined ? owedAfterFirstRelease(table) : owedAfter(state.fingerprint, fingerprint);
  const both = (a: readonly string[], b: readonly string[]): string[] =>
    Object.keys(fingerprint.fields).filter((field) => a.includes(field) || b.includes(field));
  const owed = {
    reread: both(earlier.reread, now.reread),
    fill: earlier.fill || now.fill,
    release: earlier.release || now.release,
    check: both(earlier.check, now.check),
    checkKey: earlier.checkKey || now.checkKey,
  };
  const { walk } = state ?? {};
  return {
    ...state,
    fingerprint,
    owed,
    claim: undefined,
    walk: walk?.kind === 'resync' ? { ...newWalk(walk, true), id: walk.id } : backfillOf(owed),
  };
}

function owedAfter(before: Fingerprint, now: Fingerprint): Owed {
  const fields = Object.keys(now.fields);
  const isAnother = (['rules', 'table', 'key'] as const).some((part) => before[part] !== now[part]);
  return {
    reread: fields.filter((field) => before.fields[field] !== now.fields[field]),
    fill: false,
    release: true,
    check: isAnother ? fields : [],
    checkKey: isAnother,
  };
}

/** 0.1.0 took each value as the driver gave it, which was exact only for these. */
function owedAfterFirstRelease({ definition, mapping }: BusinessTable): Owed {
  const wasExact = ({ field, column, form }: BoundField): boolean => {
    const type = definition.fields.find((other) => other.field === field)?.type ?? 'string';
    if (column.type.kind === 'text') return form.name === 'text' && type === 'string';
    return column.type.kind === 'boolean' || form.name === 'integer as number';
  };
  return {
    ...NOTHING_OWED,
    fill: true,
    check: mapping.fields.filter((field) => !wasExact(field)).map(({ field }) => field),
    checkKey: !mapping.key.every(wasExact),
  };
}

export function backfillOf(owed: Owed | undefined): Walk | undefined {
  return owed && newWalk({ kind: 'backfill', actor: 'backfill' }, owed.checkKey);
}

export function newWalk(
  { kind, actor, maxDelete }: Pick<Walk, 'kind' | 'actor' | 'maxDelete'>,
  looksAtKeys: boolean,
): Walk {
  return {
    ...{ id: randomUUID(), kind, actor, maxDelete, stage: looksAtKeys ? 'keys' : 'rows' },
    ...{ keys: 0, gone: 0, goneWithheld: 0, misspelled: 0 },
    ...{ rows: 0, added: 0, changed: 0, withheld: 0, deleted: 0, examples: [] },
  };
}
