/** What a schema says of each of its fields, read from the JSON Schema that zod makes of it. */
import { z } from 'zod';
import { isJsonObject, type JsonObject } from '../base/index.js';

export type FieldType = 'string' | 'integer' | 'number' | 'boolean' | 'json';

const KINDS = ['string', 'number', 'boolean', 'array', 'object', 'null'] as const;
export type JsonKind = (typeof KINDS)[number];

/** The values that a field takes. */
export interface Shape {
  /** Empty if JSON can carry none of them, as with `z.date()`. */
  readonly kinds: ReadonlySet<JsonKind>;
  /** Whether the schema does not say, as with `z.unknown()`. It then has every kind. */
  readonly isOpen: boolean;
  /** One for each way of being a string. Plain text has no format. */
  readonly strings: readonly { readonly format?: string; readonly pattern?: string }[];
  /** Of the elements of an array. */
  items(): Shape;
}

export interface Fields {
  readonly names: readonly string[];
  readonly json: JsonObject;
}

const NOT_JSON = 'x-not-json';
const NOT_JSON_TYPES = ['date', 'bigint', 'map', 'set', 'symbol'];

export function describeFields(schema: z.ZodType): Fields {
  const json = z.toJSONSchema(schema, {
    io: 'input',
    unrepresentable: 'any',
    // With no metadata, a schema that has an id is described in place, and not by a reference.
    metadata: z.registry(),
    override({
      zodSchema: {
        _zod: { def },
      },
      jsonSchema,
    }) {
      const coerces = 'coerce' in def && def.coerce === true;
      if (NOT_JSON_TYPES.includes(def.type) && !coerces) jsonSchema[NOT_JSON] = true;
    },
  });
  const names = alternatives(json).flatMap(({ properties }) =>
    isJsonObject(properties) ? Object.keys(properties) : [],
  );
  return { names: [...new Set(names)], json };
}

/**
 * A field's one scalar type, looking through unions and null. Anything else is kept as JSON. A lake's
 * columns are made from this, so its answer for a schema must never change.
 */
export function typeOf(json: JsonObject, field: string): { type: FieldType; nullable: boolean } {
  const types = new Set(
    descriptionsOf(json, field)
      .flatMap(alternatives)
      .filter((alternative) => alternative.not === undefined)
      .flatMap((alternative) => alternative.type),
  );
  const nullable = types.delete('null');
  const scalars = ['string', 'integer', 'number', 'boolean'] as const;
  return { type: scalars.find((type) => types.size === 1 && types.has(type)) ?? 'json', nullable };
}

export function shapeOf(json: JsonObject, field: string): Shape {
  return shapeAmong(descriptionsOf(json, field));
}

export function isRequired(json: JsonObject, field: string): boolean {
  return alternatives(json).some(
    ({ required }) => Array.isArray(required) && required.includes(field),
  );
}

/** Of a key that is worked out from the record. */
export const TEXT_SHAPE: Shape = shapeAmong([{ type: 'string' }]);

function descriptionsOf(json: JsonObject, field: string): unknown[] {
  return alternatives(json).flatMap(({ properties }) =>
    isJsonObject(properties) && Object.hasOwn(properties, field) ? [properties[field]] : [],
  );
}

function shapeAmong(descriptions: readonly unknown[]): Shape {
  const all = descriptions.flatMap(leaves);
  const usable = all.filter((leaf) => leaf.not === undefined && !(NOT_JSON in leaf));
  const isOpen = all.length === 0 || usable.some((leaf) => typesOf(leaf).length === 0);
  const types = usable.flatMap(typesOf).map((type) => (type === 'integer' ? 'number' : type));
  const optional = (value: unknown): string | undefined =>
    typeof value === 'string' ? value : undefined;
  return {
    kinds: new Set(KINDS.filter((kind) => isOpen || types.includes(kind))),
    isOpen,
    strings: usable
      .filter((leaf) => typesOf(leaf).includes('string'))
      .map(({ format, pattern }) => ({ format: optional(format), pattern: optional(pattern) })),
    items: () =>
      shapeAmong(usable.flatMap(({ items, prefixItems }) => [items, prefixItems].flat())),
  };
}

function typesOf(leaf: JsonObject): unknown[] {
  if (leaf.type !== undefined) return [leaf.type].flat();
  if (!Array.isArray(leaf.enum)) return [];
  return leaf.enum.map((value) => (value === null ? 'null' : typeof value));
}

/** As `alternatives`, but a string that has several patterns is still a string. */
function leaves(description: unknown): JsonObject[] {
  if (!isJsonObject(description)) return [];
  const union = description.type === undefined ? unionIn(description) : undefined;
  return union?.flatMap(leaves) ?? [description];
}

function alternatives(description: unknown): JsonObject[] {
  if (!isJsonObject(description)) return [];
  return unionIn(description)?.flatMap(alternatives) ?? [description];
}

function unionIn({ anyOf, oneOf, allOf }: JsonObject): unknown[] | undefined {
  const union = anyOf ?? oneOf ?? allOf;
  return Array.isArray(union) ? union : undefined;
}
