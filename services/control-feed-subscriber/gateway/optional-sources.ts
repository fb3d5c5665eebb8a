import { z } from 'zod';
import { quote } from '../../../shared/base/index.js';
import { invalidSetting, type Settings } from '../../../shared/runtime/settings.js';

const SETTING = 'OPTIONAL_SOURCES';

/** The sources without which a gateway stays ready. Their own reads are refused as ever. */
export function readOptionalSources(
  settings: Settings,
  known: readonly string[],
  admitsFrom: readonly string[],
): string[] {
  const names = settings.get(SETTING, z.string().default('')).match(/[^\s,]+/g) ?? [];
  for (const name of names) {
    if (admitsFrom.includes(name))
      throw invalidSetting(SETTING, `no order can be admitted without ${name}`);
    if (!known.includes(name))
      throw invalidSetting(SETTING, `there is no source ${quote(name)}; see CONTROLFEED_SOURCES`);
  }
  return names;
}
