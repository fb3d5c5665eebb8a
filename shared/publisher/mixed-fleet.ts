import { ControlfeedError } from '../base/index.js';
import { onOrOff, type Settings } from '../runtime/settings.js';

/** Whether older subscribers, which read only a delta's repeated fields, are in use. They see no delete. */
export function readMixedFleet(settings: Settings): boolean {
  return settings.get('MIXED_FLEET', onOrOff.default(false));
}

export function deleteRefused(): ControlfeedError {
  const message =
    'deletes are refused while MIXED_FLEET is set, since older subscribers would go on admitting the key';
  return new ControlfeedError('MIXED_FLEET', message);
}
