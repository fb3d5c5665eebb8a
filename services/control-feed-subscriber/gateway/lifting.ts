import type { KeyDifference } from '../../../shared/feed/index.js';

/** Says which restrictions a change of the risk source takes away, if any. A withheld key admits nothing. */
export function liftedBy({ key, before, after, beforeState }: KeyDifference): string | undefined {
  const name = key.slice(key.indexOf(':') + 1);
  const what = key.startsWith('account:') ? `account ${name}` : name;
  const [isHalted, isDisabled] = [after?.halted === true, after?.enabled === false];
  const opens = beforeState === 'withheld' && !isHalted && !isDisabled;
  const lifted = [
    before?.halted === true && !isHalted && `LIFTS THE HALT of ${what}`,
    before?.enabled === false && !isDisabled && `ENABLES ${what}, which is disabled`,
    opens && `OPENS ${what}, whose control is withheld and may be a halt`,
  ].filter((one) => one !== false);
  return lifted.length === 0 ? undefined : lifted.join(', and ');
}
