/** Pairs each of a definition's fields with its column, and picks its form. */
import { ControlfeedError } from '../base/index.js';
import {
  describeFields,
  isRequired,
  shapeOf,
  TEXT_SHAPE,
  type Column,
  type Shape,
  type SourceDefinition,
} from '../feed/index.js';
import type { ColumnType, TableColumn, TableDescription } from './catalogue/description.js';
import { formFor, schemaFor } from './forms/choose.js';
import type { Form } from './forms/form.js';

export interface BoundField {
  /** Empty for a key that is worked out from the record. */
  readonly field: string;
  readonly column: TableColumn;
  readonly form: Form;
  /** Its place among a row's texts. */
  readonly at: number;
  readonly isKey: boolean;
  /** What a NULL is read as. If that is nothing, the field is absent. */
  readonly whenNull: string | null | undefined;
  readonly takesNull: boolean;
}

export interface BoundFields {
  /** Those of the record. */
  readonly fields: readonly BoundField[];
  readonly key: readonly BoundField[];
  /** Both, each once, in the order of a row's texts. */
  readonly all: readonly BoundField[];
}

/** Throws `SCHEMA_INCOMPATIBLE`, naming every field that its column could never fill. */
export function bindFields(definition: SourceDefinition, table: TableDescription): BoundFields {
  const { json } = describeFields(definition.schema);
  const { columns, keyColumns } = definition.table;
  const computedKey = definition.keyFields.length === 0 ? keyColumns : [];
  const faults: string[] = [];

  const all = [...columns, ...computedKey].flatMap((mapped, at): BoundField[] => {
    const { field } = mapped;
    const shape = field === '' ? TEXT_SHAPE : shapeOf(json, field);
    const isKey = keyColumns.some((key) => key.field === field);
    const column = table.column(mapped.name);
    const form = column && formFor(isKey ? asKey(column.type) : column.type, shape);
    if (column === undefined || form === undefined || (isKey && !column.isComparable)) {
      faults.push(faultOf(mapped, shape, table, form));
      return [];
    }
    const takesNull = shape.kinds.has('null');
    const isNullAValue = takesNull && (!shape.isOpen || isRequired(json, field));
    const whenNull = mapped.whenNull ?? (isNullAValue || mapped.nullable ? null : undefined);
    return [{ field, column, form, at, isKey, whenNull, takesNull }];
  });
  if (faults.length > 0) {
    const message = `source ${definition.name} cannot read the table ${table.name}: ${faults.join('; ')}`;
    throw new ControlfeedError('SCHEMA_INCOMPATIBLE', message);
  }
  return {
    all,
    fields: all.filter(({ field }) => field !== ''),
    key: keyColumns.flatMap(({ field }) => all.filter((bound) => bound.field === field)),
  };
}

/** Where each decimal has a scale of its own, `1.5` and `1.50` are still one key. */
function asKey(type: ColumnType): ColumnType {
  if (type.kind === 'array') return { ...type, element: asKey(type.element) };
  return type.kind === 'decimal' ? { ...type, scale: type.scale ?? 0 } : type;
}

/** The schema that would hold every value of the column, NULL included. */
export function widestSchemaOf({ type, isNullable }: TableColumn, isKey: boolean): string {
  return schemaFor(type) + (isNullable && !isKey ? '.nullable()' : '');
}

export function describeColumn({ name, typeName }: TableColumn): string {
  return `the column ${name} (${typeName})`;
}

function faultOf(
  { field, name }: Column,
  shape: Shape,
  table: TableDescription,
  form: Form | undefined,
): string {
  const who = field === '' ? 'the key' : `the field ${field}`;
  const column = table.column(name);
  if (column === undefined) {
    const names = table.columns.map((other) => other.name).join(', ');
    return `${who} has no column ${name}, and there are only ${names}; add it, or correct table.columns`;
  }
  if (form !== undefined) {
    return `${describeColumn(column)} has no order, so ${who} cannot be part of the key`;
  }
  const formats = shape.strings.flatMap(({ format }) => format ?? []);
  const takes = [...shape.kinds]
    .filter((kind) => kind !== 'null')
    .map((kind) => (kind === 'string' && formats.length > 0 ? formats.join(' or ') : kind));
  const what = takes.length === 0 ? 'no value that JSON has' : `this ${takes.join(' or ')}`;
  return `${describeColumn(column)} can never fill ${who}, which takes ${what}; use ${widestSchemaOf(column, false)}`;
}
