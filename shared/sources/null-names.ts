import type { JsonObject, SourceDefinition } from '../feed/public.js';

/** A table that TraderX made allows a NULL name. Wherever its row is read, that is the empty name. */
export function withEmptyForNull<R extends JsonObject, K extends string>(
  field: keyof R & string,
  definition: SourceDefinition<R, K>,
): SourceDefinition<R, K> {
  const columns = definition.table.columns.map((column) =>
    column.field === field ? { ...column, whenNull: '' } : column,
  );
  return { ...definition, table: { ...definition.table, columns } };
}
