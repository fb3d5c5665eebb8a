import { X509Certificate } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import { ControlfeedError, quote } from '../base/index.js';
import { invalidSetting, loadSetting, readSettingFile } from '../runtime/settings.js';
import { wordIn } from './url.js';

export const TLS_PARAMETERS = ['sslmode', 'sslrootcert', 'sslcert', 'sslkey'];
const MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'] as const;
/** In place of a file, it means the authorities that Node trusts. */
const SYSTEM = 'system';

export interface Tls {
  readonly verifyAuthority: boolean;
  readonly verifyName: boolean;
  readonly files: { ca?: Buffer; cert?: Buffer; key?: Buffer };
}

/** The way to try first, and perhaps another for a server that declines it. `undefined` is plain text. */
export type TlsWays = readonly [Tls | undefined] | readonly [Tls | undefined, Tls | undefined];

/** Reads libpq's TLS parameters, which mean the same here for every database. */
export function tlsWaysOf(url: URL): TlsWays {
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
  const isSystem = parameters.get('sslrootcert') === SYSTEM;
  const ca = isSystem ? undefined : file('sslrootcert');
  const files = { ca, cert: file('sslcert'), key: file('sslkey') };
  checkFiles(files);

  const namesAny = isSystem || (ca ?? files.cert) !== undefined;
  const mode = wordIn(url, 'sslmode', MODES) ?? (namesAny ? 'verify-full' : 'prefer');
  const anyName = 'or any public certificate for any name would pass';
  if (isSystem && mode !== 'verify-full') {
    throw invalidSetting('sslmode', `sslrootcert=${SYSTEM} needs verify-full, ${anyName}`);
  }
  if (mode === 'verify-ca' && ca === undefined) {
    throw invalidSetting('sslmode', `verify-ca needs sslrootcert, ${anyName}`);
  }
  const verifyName = mode === 'verify-full';
  const tls = { verifyAuthority: verifyName || ca !== undefined, verifyName, files };
  if (mode === 'disable') return [undefined];
  if (mode === 'allow') return [undefined, tls];
  return mode === 'prefer' ? [tls, undefined] : [tls];
}

function checkFiles({ ca, cert, key }: Tls['files']): void {
  if ((cert === undefined) !== (key === undefined)) {
    throw invalidSetting('sslcert and sslkey', 'set both or neither');
  }
  if (ca !== undefined) loadSetting('sslrootcert', () => new X509Certificate(ca));
  if (cert !== undefined)
    loadSetting('sslcert and sslkey', () => createSecureContext({ cert, key }));
}
