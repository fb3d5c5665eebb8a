import { ControlfeedError } from '../base/index.js';
import { onOrOff, type Settings } from '../runtime/settings.js';

/** Whether TraderX's subscribers still admit orders. They can see neither a delete nor our halts. */
export function readMixedFleet(settings: Settings): boolean {
  return settings.get('MIXED_FLEET', onOrOff.default(false));
}

export function deleteRefused(): ControlfeedError {
  const message =
    "deletes are refused while MIXED_FLEET is set, since TraderX's subscribers would go on admitting the key";
  return new ControlfeedError('MIXED_FLEET', message);
}
