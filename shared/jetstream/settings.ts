import { credsAuthenticator, type ConnectionOptions } from 'nats';
import { z } from 'zod';
import {
  invalidSetting,
  listOf,
  optionalText,
  urlOf,
  wholeNumber,
  type Settings,
} from '../runtime/settings.js';

export interface BrokerSettings {
  readonly connection: ConnectionOptions;
  /** Starts every stream name and subject, so that environments can share a broker. */
  readonly namespace: string;
  readonly streamReplicas: number;
}

const address = z
  .string()
  .transform((text) => (text.includes('://') ? text : `nats://${text}`))
  .pipe(urlOf('nats', 'tls'));

// A stream name is in upper case, so `Dev` and `dev` would be one stream with two subjects.
const namespace = z
  .string()
  .regex(/^[a-z0-9][a-z0-9_-]{0,62}$/, 'expected up to 63 lower-case letters, digits, - and _');

export function readBrokerSettings(settings: Settings): BrokerSettings {
  const urls = settings.secret('NATS_ADDRESS', listOf(address).optional()) ?? [
    settings.get('NATS_BROKER_HOST', address.prefault('127.0.0.1')),
  ];
  const ca = settings.file('NATS_CA_FILE')?.toString();
  const cert = settings.file('NATS_CERT_FILE')?.toString();
  const key = settings.file('NATS_KEY_FILE')?.toString();
  if ((cert === undefined) !== (key === undefined)) {
    throw invalidSetting('NATS_CERT_FILE and NATS_KEY_FILE', 'set both or neither');
  }
  const needsTls = (ca ?? cert) !== undefined || urls.some((url) => url.protocol === 'tls:');

  return {
    connection: {
      servers: urls.map((url) => `${url.hostname}:${url.port || 4222}`),
      ...readCredentials(settings, urls),
      ...(needsTls ? { tls: { ca, cert, key } } : {}),
    },
    namespace: settings.get('CONTROLFEED_NAMESPACE', namespace.default('traderx')),
    streamReplicas: settings.get('NATS_STREAM_REPLICAS', wholeNumber(1, 5).default(1)),
  };
}

function readCredentials(settings: Settings, urls: readonly URL[]): ConnectionOptions {
  const creds = settings.secret('NATS_CREDS', optionalText);
  const token = settings.secret('NATS_TOKEN', optionalText);
  const user = settings.get('NATS_USER', optionalText);
  const pass = settings.secret('NATS_PASSWORD', optionalText);
  if ((user === undefined) !== (pass === undefined)) {
    throw invalidSetting('NATS_USER and NATS_PASSWORD', 'set both or neither');
  }
  if (token !== undefined && user !== undefined) {
    throw invalidSetting('NATS_TOKEN and NATS_USER', 'set only one');
  }
  if (creds !== undefined) return { authenticator: credsAuthenticator(Buffer.from(`${creds}\n`)) };
  if (token !== undefined) return { token };
  if (user !== undefined) return { user, pass };

  // The client ignores what other NATS tools read from a URL: `user:password@`, or `token@`.
  const url = urls.find(({ username }) => username !== '');
  if (url === undefined) return {};
  const name = decodeURIComponent(url.username);
  return url.password === ''
    ? { token: name }
    : { user: name, pass: decodeURIComponent(url.password) };
}
