import type { WithholdingCause } from '../evidence/index.js';
import type { BusinessTable } from './business-table.js';
import { widestSchemaOf } from './fields.js';

const MIN_KEYS = 2;
const MAX_CAUSES = 10;

/**
 * Gathers the reasons for which keys are withheld into causes: one for each field that they blame, and
 * one for each other reason. A reason lists its faults as `field: fault; field.path: fault`.
 */
export function causesOf(
  { mapping }: BusinessTable,
  reasons: readonly { readonly reason: string; readonly keys: number }[],
): WithholdingCause[] {
  const causes = new Map<string, WithholdingCause>();
  const count = (name: string, cause: WithholdingCause): void => {
    const known = causes.get(name);
    causes.set(name, known === undefined ? cause : { ...known, keys: known.keys + cause.keys });
  };

  for (const { reason, keys } of reasons) {
    const faults = reason.split('; ');
    const blamed = mapping.fields.flatMap(({ field, column, isKey }) => {
      const fault = faults.find(
        (one) => one.startsWith(`${field}: `) || one.startsWith(`${field}.`),
      );
      const schema = widestSchemaOf(column, isKey);
      return fault === undefined
        ? []
        : [{ keys, reason: fault, field, column: column.name, schema }];
    });
    for (const cause of blamed) count(`field ${cause.field}`, cause);
    if (blamed.length === 0) count(`reason ${reason}`, { keys, reason });
  }
  return [...causes.values()]
    .filter(({ keys }) => keys >= MIN_KEYS)
    .sort((a, b) => b.keys - a.keys)
    .slice(0, MAX_CAUSES);
}
