/** How an operator's decision changes a control. */
import type { JsonObject } from '../../../shared/base/index.js';
import type { Control } from '../../../shared/sources/index.js';

/** A flag that is left out stays as it is. */
export type Decision = {
  readonly enabled?: boolean;
  readonly reason?: string;
  /** That of the control that the operator was shown. */
  readonly ifVersion?: number;
} & ({ readonly accountId: number } | { readonly ticker: string; readonly halted?: boolean });

/** A restriction keeps its reason until it is given another, or is lifted. */
export function controlAfter(decision: Decision, row: JsonObject = {}): Control {
  const reasonFor = (field: string, isDecided: boolean, was: boolean): Record<string, string> => {
    const reason = (isDecided ? decision.reason : undefined) ?? (was && row[field]);
    return typeof reason === 'string' ? { [field]: reason } : {};
  };
  const enabled = decision.enabled ?? row.enabled !== false;
  const common = {
    enabled,
    ...(!enabled && reasonFor('disableReason', decision.enabled === false, row.enabled === false)),
  };
  if ('accountId' in decision) return { accountId: decision.accountId, ...common };
  const halted = decision.halted ?? row.halted === true;
  const why = halted && reasonFor('haltReason', decision.halted === true, row.halted === true);
  return { ticker: decision.ticker, ...common, halted, ...why };
}

/** The row, with each restriction that `held` has. None is taken away. */
export function withRestrictionsOf(held: Control, row: JsonObject = {}): Control {
  const target =
    held.ticker === undefined ? { accountId: held.accountId } : { ticker: held.ticker };
  const disabling = held.enabled ? {} : { enabled: false, reason: held.disableReason };
  const halting = held.halted === true ? { halted: true, reason: held.haltReason } : {};
  return controlAfter({ ...target, ...halting }, controlAfter({ ...target, ...disabling }, row));
}
