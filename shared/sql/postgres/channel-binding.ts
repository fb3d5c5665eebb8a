/** Channel binding makes a login prove that its TLS ends at the server which knows the password. */
import pg from 'pg';
import { invalidSetting } from '../../runtime/settings.js';
import { wordIn } from '../url.js';

const BOUND_MECHANISM = 'SCRAM-SHA-256-PLUS';

/** The driver binds where it can. This one refuses any other login, before it gives the password away. */
class BoundClient extends pg.Client {
  constructor(config?: pg.ClientConfig) {
    super(config);
    const { connection } = this;
    const refuse = (): void => {
      // What has arrived already is still handed on, and must not complete the login.
      connection.removeAllListeners('readyForQuery');
      connection.stream.destroy(new Error('channel_binding=require, and the server does not bind'));
    };
    let isProven = false;
    connection.on('authenticationSASL', ({ mechanisms }: { mechanisms: string[] }) => {
      if (!this.ssl || !mechanisms.includes(BOUND_MECHANISM)) refuse();
    });
    connection.on('authenticationSASLFinal', () => (isProven = true));
    connection.on('authenticationCleartextPassword', refuse);
    connection.on('authenticationMD5Password', refuse);
    connection.on('authenticationOk', () => isProven || refuse());
  }
}

export function channelBindingOf(url: URL): pg.PoolConfig {
  const mode = wordIn(url, 'channel_binding', ['disable', 'prefer', 'require']) ?? 'disable';
  if (mode !== 'require') return { enableChannelBinding: mode === 'prefer' };
  if (url.searchParams.get('sslmode') === 'disable') {
    throw invalidSetting('channel_binding', 'require needs TLS, and sslmode is disable');
  }
  return { enableChannelBinding: true, Client: BoundClient };
}
