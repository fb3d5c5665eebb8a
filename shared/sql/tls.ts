import { ControlfeedError, quote } from '../feed/index.js';
import { readSettingFile } from '../runtime/settings.js';

export const TLS_PARAMETERS = ['sslmode', 'sslrootcert', 'sslcert', 'sslkey'];
const MODES = ['disable', 'require', 'verify-ca', 'verify-full'];

export interface Tls {
  readonly verifyAuthority: boolean;
  readonly verifyName: boolean;
  readonly files: { ca?: Buffer; cert?: Buffer; key?: Buffer };
}

/** Reads libpq's TLS parameters, which mean the same here for every database. */
export function tlsOf(url: URL): Tls | undefined {
  const parameters = url.searchParams;
  const file = (name: string): Buffer | undefined => {
    const path = parameters.get(name);
    return path === null ? undefined : readSettingFile(name, path);
  };
  const files = { ca: file('sslrootcert'), cert: file('sslcert'), key: file('sslkey') };
  const mode = parameters.get('sslmode') ?? ((files.ca ?? files.cert) ? 'verify-full' : 'disable');
  if (!MODES.includes(mode)) {
    const message = `sslmode is ${quote(mode)}; expected one of ${MODES.join(', ')}`;
    throw new ControlfeedError('INVALID_SETTING', message);
  }
  if (mode === 'disable') return undefined;
  return {
    verifyAuthority: mode !== 'require' || files.ca !== undefined,
    verifyName: mode === 'verify-full',
    files,
  };
}
