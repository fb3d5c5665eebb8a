import { z } from 'zod';
import { ControlfeedError } from './error.js';
import { isJsonObject, type JsonObject } from './json.js';
import { joinKey } from './key.js';

export type DialectName = 'postgres' | 'mysql';

/** One forward-only step of a schema. Each statement must be safe to run again. */
export type Migration = Readonly<Partial<Record<DialectName, readonly string[]>>> & {
  /** For a step that is not additive: how many steps code must know to run on the result. */
  readonly oldestCode?: number;
};

/** A key that is worked out from the record, and kept in a column of its own. */
export interface ComputedKey<R> {
  readonly column: string;
  of(record: R): string;
}

type FieldName<R> = R extends unknown ? keyof R & string : never;

export interface SourceOptions<R extends JsonObject, K extends string = FieldName<R>> {
  /** Names the source in routes, streams and metrics. */
  readonly name: string;
  /** Starts the name of each of the engine's tables. Defaults to the name. */
  readonly tablePrefix?: string;
  /** Validates and never transforms, so a record has the schema's input type, extra fields included. */
  readonly schema: z.ZodType<unknown, R>;
  readonly key: readonly K[] | ComputedKey<R>;
  readonly table: {
    readonly name: string;
    /** The column of each field that the business table holds. Defaults to every field, in snake case. */
    readonly columns?: Readonly<Partial<Record<FieldName<R>, string>>>;
    /** The text that a NULL in a field's column is read as. */
    readonly whenNull?: Readonly<Partial<Record<FieldName<R>, string>>>;
    /** Leave out for a table that something else creates. A string is one statement, for any database. */
    readonly migrations?: readonly (Migration | string)[];
  };
  /** The environment variables that locate the source. They default to `<NAME>_DATABASE_URL` and `<NAME>_URL`. */
  readonly settings?: { readonly databaseUrl?: string; readonly serviceUrl?: string };
  /** Defaults to 18130. */
  readonly port?: number;
  /** Whether a `put` on the wire also carries the table's fields at its top level. */
  readonly repeatsFields?: boolean;
}

/** A key as text, or as a number, or as an object with the fields that make it. */
export type Key<R, K extends string> =
  string | number | ([K] extends [never] ? never : Readonly<Pick<R, K & keyof R>>);

export type FieldType = 'string' | 'integer' | 'number' | 'boolean' | 'json';

export interface Field {
  readonly field: string;
  readonly type: FieldType;
}

export interface Column extends Field {
  readonly name: string;
  /** Whether the field may be null. If not, a NULL in the column means that the field is absent. */
  readonly nullable: boolean;
  readonly whenNull?: string;
}

/** Everything that the engine knows about one source. */
export interface SourceDefinition<R extends JsonObject = JsonObject, K extends string = string> {
  readonly name: string;
  readonly tablePrefix: string;
  readonly schema: z.ZodType<unknown, R>;
  /** Empty for a computed key. */
  readonly keyFields: readonly K[];
  /** Every field that the schema names, whether or not the table has a column for it. */
  readonly fields: readonly Field[];
  readonly table: {
    readonly name: string;
    readonly columns: readonly Column[];
    /** The columns that make the key, in order. A computed key's is not among `columns`. */
    readonly keyColumns: readonly Column[];
    readonly migrations: readonly Migration[];
  };
  readonly settings: { readonly databaseUrl: string; readonly serviceUrl: string };
  readonly port: number;
  readonly repeatedFields: readonly string[];
  keyOf(record: R): string;
}

const SOURCE_NAME = /^[a-z][a-z0-9_]{0,31}$/;
const SQL_NAME = /^[A-Za-z_]\w{0,62}$/;
const USUAL_PORT = 18130;
/** From the global registry, since a user's module may have a copy of this package of its own. */
const BRAND = Symbol.for('controlfeed.source');

export function defineSource<R extends JsonObject, K extends FieldName<R> = never>(
  options: SourceOptions<R, K>,
): SourceDefinition<R, K> {
  const { name, tablePrefix = name, schema, key, table } = options;
  const check = (holds: boolean, fault: string): void => {
    if (!holds) throw new ControlfeedError('INVALID_SETTING', `source ${name}: ${fault}`);
  };

  // With no metadata, a schema that has an id is described in place, and not by a reference.
  const shape = z.toJSONSchema(schema, {
    io: 'input',
    unrepresentable: 'any',
    metadata: z.registry(),
  });
  const mapping =
    table.columns ?? Object.fromEntries(fieldNames(shape).map((f) => [f, snakeCase(f)]));
  const whenNull = new Map<string, string | undefined>(Object.entries(table.whenNull ?? {}));
  const columns = Object.entries(mapping).map(([field, column]) => ({
    field,
    name: String(column),
    whenNull: whenNull.get(field),
    ...typeOfField(shape, field),
  }));
  const keyColumns: Column[] =
    'column' in key
      ? [{ field: '', name: key.column, type: 'string', nullable: false }]
      : key.flatMap((field) => columns.filter((column) => column.field === field));

  for (const word of [name, tablePrefix]) {
    check(SOURCE_NAME.test(word), `"${word}" must be up to 32 lower-case letters, digits and _`);
  }
  for (const word of [table.name, ...[...columns, ...keyColumns].map((column) => column.name)]) {
    check(SQL_NAME.test(word), `the table or column name "${word}" must be letters, digits and _`);
  }
  check(keyColumns.length > 0, 'the key needs a field that has a column');
  check('column' in key || keyColumns.length === key.length, 'every key field needs a column');
  for (const { field, type } of keyColumns) {
    check(type === 'string' || type === 'integer', `key field ${field} must be text or an integer`);
  }

  const migrations = (table.migrations ?? []).map((step) =>
    typeof step === 'string' ? { postgres: [step], mysql: [step] } : step,
  );
  const prefix = name.toUpperCase();
  const { databaseUrl = `${prefix}_DATABASE_URL`, serviceUrl = `${prefix}_URL` } =
    options.settings ?? {};
  const definition: SourceDefinition<R, K> = {
    name,
    tablePrefix,
    schema,
    keyFields: 'column' in key ? [] : key,
    fields: [...new Set([...fieldNames(shape), ...Object.keys(mapping)])].map((field) => ({
      field,
      type: typeOfField(shape, field).type,
    })),
    table: { name: table.name, columns, keyColumns, migrations },
    settings: { databaseUrl, serviceUrl },
    port: options.port ?? USUAL_PORT,
    repeatedFields: options.repeatsFields ? columns.map((column) => column.field) : [],
    keyOf: 'column' in key ? (record) => key.of(record) : keyFrom(key),
  };
  return Object.assign(definition, { [BRAND]: true });
}

function keyFrom(fields: readonly string[]): (record: JsonObject) => string {
  const [only, second] = fields;
  if (only !== undefined && second === undefined) return (record) => String(record[only]);
  return (record) => joinKey(fields.map((field) => String(record[field])));
}

export function isSourceDefinition(value: unknown): value is SourceDefinition {
  return typeof value === 'object' && value !== null && BRAND in value;
}

/** Throws `INVALID_INPUT` for what would otherwise pass for a key that is absent. */
export function keyText(
  { name, keyFields }: Pick<SourceDefinition, 'name' | 'keyFields'>,
  key: unknown,
): string {
  if (typeof key === 'string') return key;
  const parts = isJsonObject(key) ? keyFields.map((field) => key[field]) : [key];
  const isWhole = parts.length === keyFields.length && parts.length > 0;
  if (isWhole && parts.every((part) => typeof part === 'string' || Number.isSafeInteger(part))) {
    return joinKey(parts.map(String));
  }
  const fields = keyFields.length === 0 ? '' : `, or an object with ${keyFields.join(' and ')}`;
  throw new ControlfeedError('INVALID_INPUT', `a key of ${name} is text${fields}`);
}

function snakeCase(field: string): string {
  return field.replace(/(?<=[a-z\d])[A-Z]|(?<=[A-Z])[A-Z](?=[a-z])/g, '_$&').toLowerCase();
}

function fieldNames(shape: unknown): string[] {
  const names = alternatives(shape).flatMap(({ properties }) =>
    isJsonObject(properties) ? Object.keys(properties) : [],
  );
  return [...new Set(names)];
}

/** A field's one scalar type, looking through unions and null. Anything else is kept as JSON. */
function typeOfField(shape: unknown, field: string): Pick<Column, 'type' | 'nullable'> {
  const types = new Set(
    alternatives(shape)
      .flatMap(({ properties }) =>
        isJsonObject(properties) ? alternatives(properties[field]) : [],
      )
      .filter((alternative) => alternative.not === undefined)
      .flatMap((alternative) => alternative.type),
  );
  const nullable = types.delete('null');
  const scalars = ['string', 'integer', 'number', 'boolean'] as const;
  return { type: scalars.find((type) => types.size === 1 && types.has(type)) ?? 'json', nullable };
}

function alternatives(shape: unknown): JsonObject[] {
  if (!isJsonObject(shape)) return [];
  const union = shape.anyOf ?? shape.oneOf ?? shape.allOf;
  return Array.isArray(union) ? union.flatMap(alternatives) : [shape];
}
