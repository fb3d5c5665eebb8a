import { z } from 'zod';
import { ControlfeedError } from './error.js';
import { isJsonObject, type JsonObject } from './json.js';
import { joinKey } from './key.js';

export type DialectName = 'postgres' | 'mysql';

/** One forward-only step of a schema. Each statement must be safe to run again. */
export type Migration = Readonly<Record<DialectName, readonly string[]>> & {
  /** For a step that is not additive: how many steps code must know to run on the result. */
  readonly oldestCode?: number;
};

/** A key that is worked out from the record, and kept in a column of its own. */
export interface ComputedKey<R> {
  readonly column: string;
  of(record: R): string;
}

type FieldName<R> = R extends unknown ? keyof R & string : never;

export interface SourceOptions<R extends JsonObject> {
  /** Names the source in routes, streams and metrics. */
  readonly name: string;
  /** Starts the name of each of the engine's tables. Defaults to the name. */
  readonly tablePrefix?: string;
  /** Validates and never transforms: records travel as written, extra fields included. */
  readonly schema: z.ZodType<R>;
  readonly key: readonly FieldName<R>[] | ComputedKey<R>;
  readonly table: {
    readonly name: string;
    /** The column of each field that the business table holds. */
    readonly columns: Readonly<Partial<Record<FieldName<R>, string>>>;
    /** Leave out for a table that something else creates. */
    readonly migrations?: readonly Migration[];
  };
  /** The names of the environment variables that locate the source. */
  readonly settings: { readonly databaseUrl: string; readonly serviceUrl: string };
  readonly port: number;
  /** Whether a `put` on the wire also carries the table's fields at its top level. */
  readonly repeatsFields?: boolean;
}

export type FieldType = 'string' | 'integer' | 'number' | 'boolean' | 'json';

export interface Field {
  readonly field: string;
  readonly type: FieldType;
}

export interface Column extends Field {
  readonly name: string;
  /** Whether the field may be null. If not, a NULL in the column means that the field is absent. */
  readonly nullable: boolean;
}

/** Everything that the engine knows about one source. */
export interface SourceDefinition<R extends JsonObject = JsonObject> {
  readonly name: string;
  readonly tablePrefix: string;
  readonly schema: z.ZodType<R>;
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

export function defineSource<R extends JsonObject>(options: SourceOptions<R>): SourceDefinition<R> {
  const { name, tablePrefix = name, schema, key, table } = options;
  const check = (holds: boolean, fault: string): void => {
    if (!holds) throw new ControlfeedError('INVALID_SETTING', `source ${name}: ${fault}`);
  };

  const shape = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  const columns = Object.entries(table.columns).map(([field, column]) => ({
    field,
    name: String(column),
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

  return {
    name,
    tablePrefix,
    schema,
    fields: fieldNames(shape).map((field) => ({ field, type: typeOfField(shape, field).type })),
    table: { name: table.name, columns, keyColumns, migrations: table.migrations ?? [] },
    settings: options.settings,
    port: options.port,
    repeatedFields: options.repeatsFields ? columns.map((column) => column.field) : [],
    keyOf: (record) =>
      'column' in key ? key.of(record) : joinKey(key.map((field) => String(record[field]))),
  };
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
  const union = shape.anyOf ?? shape.oneOf;
  return Array.isArray(union) ? union.flatMap(alternatives) : [shape];
}
