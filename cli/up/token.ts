import { hasCode } from '../../shared/base/index.js';
import { readToken } from '../../shared/client/index.js';
import { authorise, readAccessSettings, type Role } from '../../shared/runtime/access.js';
import { invalidSetting, type Settings } from '../../shared/runtime/settings.js';

/**
 * The services call each other with `CONTROLFEED_TOKEN`. Throws if they would be refused, and so never be ready.
 * Returns a warning if only the reconciler would be.
 */
export async function checkToken(settings: Settings): Promise<string | undefined> {
  const access = readAccessSettings(settings);
  const secret = await readToken(settings)();
  const allows = (role: Role): boolean => {
    try {
      authorise(access, role, secret, {});
      return true;
    } catch (error) {
      if (hasCode(error, 'UNAUTHENTICATED', 'FORBIDDEN')) return false;
      throw error;
    }
  };
  const fix =
    'set it to the secret of a token in AUTH_TOKENS that has the reconciler or the operator role';
  if (allows('reconciler')) return undefined;
  if (allows('read')) return `The reconciler cannot report with this CONTROLFEED_TOKEN; ${fix}.`;
  const fault = secret === undefined ? 'not set' : 'not one of AUTH_TOKENS';
  throw invalidSetting(
    'CONTROLFEED_TOKEN',
    `${fault}, so the services could not call each other; ${fix}`,
  );
}
