import { execFile } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';
import { handOver } from '../../cli/local-servers/process/unprivileged.js';

/** The paths of two PEM files. */
export interface Identity {
  readonly cert: string;
  readonly key: string;
}

/** A folder that is removed when the test ends. */
export async function scratchFolder() {
  const folder = await mkdtemp(join(tmpdir(), 'controlfeed-secrets-'));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

async function certify(commonName: string, extensions: string[], issuer?: Identity) {
  const folder = await scratchFolder();
  const identity = { cert: join(folder, 'cert.pem'), key: join(folder, 'key.pem') };
  await promisify(execFile)('openssl', [
    ...['req', '-x509', '-config', '/dev/null', '-days', '2', '-subj', `/CN=${commonName}`],
    ...['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes'],
    ...['-out', identity.cert, '-keyout', identity.key],
    ...(issuer ? ['-CA', issuer.cert, '-CAkey', issuer.key] : []),
    ...extensions.flatMap((extension) => ['-addext', extension]),
  ]);
  // PostgreSQL takes a key only if its own user owns it.
  await handOver(folder);
  return identity;
}

/** A new certificate authority, which nothing trusts until it is told to. */
export async function newAuthority(name = 'Test authority') {
  const own = await certify(name, ['basicConstraints=critical,CA:TRUE']);
  return {
    cert: own.cert,
    /** `names` is a subjectAltName, such as `IP:127.0.0.1`. */
    server: (names: string) => certify('server', [`subjectAltName=${names}`], own),
    client: () => certify('controlfeed', ['extendedKeyUsage=clientAuth'], own),
  };
}
