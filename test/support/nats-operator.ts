import { nkeys } from 'nats';

interface KeyPair {
  getPublicKey(): string;
  getSeed(): Uint8Array;
  sign(data: Uint8Array): Uint8Array;
}

const UNLIMITED = { subs: -1, data: -1, payload: -1 };

function jwtFor(subject: KeyPair, issuer: KeyPair, claims: object) {
  const signed = [
    { typ: 'JWT', alg: 'ed25519-nkey' },
    { iss: issuer.getPublicKey(), sub: subject.getPublicKey(), nats: { ...claims, version: 2 } },
  ]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  return `${signed}.${Buffer.from(issuer.sign(Buffer.from(signed))).toString('base64url')}`;
}

function credsOf(account: KeyPair) {
  const user: KeyPair = nkeys.createUser();
  const seed = Buffer.from(user.getSeed()).toString();
  const block = (title: string, content: string) =>
    `-----BEGIN ${title}-----\n${content}\n------END ${title}------\n`;
  const jwt = jwtFor(user, account, { type: 'user', ...UNLIMITED });
  return { seed, text: `${block('NATS USER JWT', jwt)}\n${block('USER NKEY SEED', seed)}` };
}

/** A server's configuration in operator mode, with the .creds of a user and of a stranger. */
export function newOperator() {
  const operator: KeyPair = nkeys.createOperator();
  const system: KeyPair = nkeys.createAccount();
  const account: KeyPair = nkeys.createAccount();
  const preload = (keys: KeyPair, storage: object) => {
    const limits = { ...UNLIMITED, conn: -1, ...storage };
    return `${keys.getPublicKey()}: "${jwtFor(keys, operator, { type: 'account', limits })}"`;
  };
  return {
    config: `
      operator: "${jwtFor(operator, operator, { type: 'operator' })}"
      system_account: ${system.getPublicKey()}
      resolver: MEMORY
      resolver_preload {
        ${preload(system, {})}
        ${preload(account, { mem_storage: -1, disk_storage: -1, streams: -1, consumer: -1 })}
      }`,
    user: credsOf(account),
    stranger: credsOf(nkeys.createAccount()),
  };
}
