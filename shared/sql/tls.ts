import { X509Certificate } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import { ControlfeedError, quote } from '../base/index.js';
import { invalidSetting, loadSetting, readSettingFile } from '../runtime/settings.js';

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
  // A misspelt name would mean plain text, and pg lets its own `ssl` override all that is read here.
  const stray = [...parameters.keys()].find(
    (name) => /ssl|tls/i.test(name) && !TLS_PARAMETERS.includes(name),
  );
  if (stray !== undefined) {
    const message = `the parameter ${quote(stray)} is not one of ${TLS_PARAMETERS.join(', ')}`;
    throw new ControlfeedError('INVALID_SETTING', message);
  }
  const file = (name: string): Buffer | undefined => {
    const path = parameters.get(name);
    return path === null ? undefined : readSettingFile(name, path);
  };
  const files = { ca: file('sslrootcert'), cert: file('sslcert'), key: file('sslkey') };
  checkFiles(files);
  const mode = parameters.get('sslmode') ?? ((files.ca ?? files.cert) ? 'verify-full' : 'disable');
  if (!MODES.includes(mode)) {
    const message = `sslmode is ${quote(mode)}; expected one of ${MODES.join(', ')}`;
    throw new ControlfeedError('INVALID_SETTING', message);
  }
  if (mode === 'disable') return undefined;
  if (mode === 'verify-ca' && files.ca === undefined) {
    const fault = 'verify-ca needs sslrootcert, or any public certificate for any name would pass';
    throw invalidSetting('sslmode', fault);
  }
  return {
    verifyAuthority: mode !== 'require' || files.ca !== undefined,
    verifyName: mode === 'verify-full',
    files,
  };
}

function checkFiles({ ca, cert, key }: Tls['files']): void {
  if ((cert === undefined) !== (key === undefined)) {
    throw invalidSetting('sslcert and sslkey', 'set both or neither');
  }
  if (ca !== undefined) loadSetting('sslrootcert', () => new X509Certificate(ca));
  if (cert !== undefined)
    loadSetting('sslcert and sslkey', () => createSecureContext({ cert, key }));
}
