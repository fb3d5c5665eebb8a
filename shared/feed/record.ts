import { Buffer } from 'node:buffer';
import { z } from 'zod';
import {
  accept,
  canonicalJson,
  describeIssues,
  isJsonObject,
  messageOf,
  overLimit,
  parseExactJson,
  quote,
  refuse,
  type JsonObject,
  type Parsed,
} from '../base/index.js';
import type { SourceDefinition } from './definition.js';
import { keyFault } from './key.js';
import { MAX_RECORD_BYTES } from './limits.js';

/** A record that a source accepts, ready for its journal. */
export interface CheckedRecord<R> {
  readonly key: string;
  readonly record: R;
  readonly canonical: string;
}

const compiledSchemas = new WeakMap<z.ZodType, z.ZodType>();

/** A schema that another copy of zod made is left to that copy. */
function compiled(schema: z.ZodType): z.ZodType {
  let fast = compiledSchemas.get(schema);
  if (fast === undefined) {
    fast = schema._zod.version === z.core.version ? z.compile(schema) : schema;
    compiledSchemas.set(schema, fast);
  }
  return fast;
}

/** Checks a record against the schema and its key. What comes back is `value` itself, untouched. */
export function conform<R extends JsonObject>(
  definition: SourceDefinition<R>,
  value: unknown,
  expectedKey?: string,
): Parsed<R> {
  if (!isJsonObject(value)) return refuse('a record must be a JSON object');
  try {
    const result = compiled(definition.schema).safeParse(value);
    if (!result.success) return refuse(describeIssues(result.error));
    // Zod's output would drop extra fields. The input has just been shown to be an R.
    // eslint-disable-next-line @typescript-eslint/consistent-type-assertions
    const record = value as R;
    const key = definition.keyOf(record);
    return expectedKey === undefined || key === expectedKey
      ? accept(record)
      : refuse(`the record's key is ${quote(key)}, not ${quote(expectedKey)}`);
  } catch (error) {
    // A refinement that throws on one record must not stop the feed at that record for ever.
    return refuse(`the schema threw ${quote(messageOf(error))}`);
  }
}

export function checkRecord<R extends JsonObject>(
  definition: SourceDefinition<R>,
  value: unknown,
): Parsed<CheckedRecord<R>> {
  const canonical = canonicalJson(value);
  return canonical.ok ? check(definition, value, canonical.value) : canonical;
}

export function parseRecord<R extends JsonObject>(
  definition: SourceDefinition<R>,
  text: string,
  expectedKey?: string,
): Parsed<CheckedRecord<R>> {
  const json = parseExactJson(text);
  return json.ok ? check(definition, json.value.value, json.value.canonical, expectedKey) : json;
}

function check<R extends JsonObject>(
  definition: SourceDefinition<R>,
  value: unknown,
  canonical: string,
  expectedKey?: string,
): Parsed<CheckedRecord<R>> {
  const bytes = Buffer.byteLength(canonical);
  if (bytes > MAX_RECORD_BYTES) return overLimit(tooLarge(bytes));
  const record = conform(definition, value, expectedKey);
  if (!record.ok) return record;
  const key = definition.keyOf(record.value);
  const fault = keyFault(key);
  return fault === undefined ? accept({ key, record: record.value, canonical }) : refuse(fault);
}

export function tooLarge(bytes: number): string {
  return `the record has ${bytes} bytes, and the limit is ${MAX_RECORD_BYTES}`;
}
