import { canonicalJson, ControlfeedError, quote, type JsonObject } from '../base/index.js';
import type { Field, FieldType, SourceDefinition } from '../feed/index.js';

export const KEY_COLUMN = '_key';
export const VERSION_COLUMN = '_version';

export type Cell = string | number | boolean | null;

const DELTA_TYPES: Readonly<Record<FieldType, string>> = {
  string: 'string',
  integer: 'long',
  number: 'double',
  boolean: 'boolean',
  json: 'string',
};

/** A table's columns: the key, the version, and one for each field of the source's schema. */
export class Columns {
  readonly fields: readonly Field[];
  readonly all: readonly Field[];

  constructor({ name, fields }: SourceDefinition) {
    this.fields = fields;
    this.all = [
      { field: KEY_COLUMN, type: 'string' },
      { field: VERSION_COLUMN, type: 'integer' },
      ...fields,
    ];
    const taken = new Set<string>();
    for (const { field } of this.all) {
      if (!/^[^ ,;{}()\n\t=]+$/.test(field) || taken.has(field.toLowerCase())) {
        const rule =
          'a Delta column needs a name that is unique in any case, and has no space or ,;{}()=';
        throw new ControlfeedError(
          'INVALID_SETTING',
          `source ${name}, field ${quote(field)}: ${rule}`,
        );
      }
      taken.add(field.toLowerCase());
    }
  }

  get schemaString(): string {
    const fields = this.all.map(({ field, type }) => ({
      name: field,
      type: DELTA_TYPES[type],
      nullable: true,
      metadata: {},
    }));
    return JSON.stringify({ type: 'struct', fields });
  }

  /** Why the columns cannot hold a record. A schema that coerces can pass such a one. */
  faultOf(record: JsonObject): string | undefined {
    for (const { field, type } of this.fields) {
      const value = valueOf(record, field);
      const fits =
        value === null ||
        type === 'json' ||
        (type === 'integer' ? Number.isSafeInteger(value) : typeof value === type);
      if (!fits) return `${field}: its column holds a ${DELTA_TYPES[type]}`;
    }
    return undefined;
  }
}

/** An absent field is null. One with no single scalar type is canonical JSON. */
export function cellOf({ field, type }: Field, record: JsonObject): Cell {
  const value = valueOf(record, field);
  if (value === null) return null;
  const isScalar =
    typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
  if (isScalar && type !== 'json') return value;
  const json = canonicalJson(value);
  return json.ok ? json.value : null;
}

function valueOf(record: JsonObject, field: string): unknown {
  return Object.hasOwn(record, field) ? (record[field] ?? null) : null;
}
