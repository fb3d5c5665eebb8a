import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import type { Settings } from '../../../shared/runtime/settings.js';
import { underHelm, UNDER_COMPOSE } from './containers.js';
import { ANYWHERE, type Place } from './place.js';
import { readRun, underUp } from './up.js';

export const RUN_BY_SETTING = 'CONTROLFEED_RUN_BY';
export const USUAL_DATA_FOLDER = '.controlfeed';

const HELM = /^helm:([a-z0-9.-]+)\/([a-z0-9.-]+)\/([a-z0-9.-]+)$/;

const runBy = z
  .string()
  .refine((text) => text === 'compose' || HELM.test(text) || /^file:\/\/\/(?!.*%2f)/i.test(text), {
    error:
      "expected compose, helm:<namespace>/<release>/<prefix>, or the file URL of up's data folder",
  })
  .optional();

/** With no setting, it is that of an `up` which was started in this folder. */
export function readDataFolder(settings: Settings): string | undefined {
  const text = settings.get(RUN_BY_SETTING, runBy);
  if (text === undefined) return USUAL_DATA_FOLDER;
  return text.startsWith('file:') ? fileURLToPath(text) : undefined;
}

export function readPlace(settings: Settings): Place {
  const folder = readDataFolder(settings);
  if (folder !== undefined) {
    const run = readRun(folder);
    return run === undefined ? ANYWHERE : underUp(run);
  }
  const [, namespace, name = '', prefix = ''] =
    HELM.exec(settings.get(RUN_BY_SETTING, runBy) ?? '') ?? [];
  return namespace === undefined ? UNDER_COMPOSE : underHelm({ namespace, name, prefix });
}
