import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { newAuthority } from '../support/certificates.js';
import { scratchFile } from '../support/command.js';
import { ownServer } from '../support/servers.js';
import { expectStreamWorks, Site } from '../support/site.js';
import { toolPath } from '../support/tools.js';
import { eventually } from '../support/wait.js';

test('a server that wants TLS before its greeting needs the setting, and a client without it is told so', async () => {
  const authority = await newAuthority();
  const { cert, key } = await authority.server('IP:127.0.0.1');
  const config = `tls { cert_file: "${cert}", key_file: "${key}", handshake_first: true, timeout: 10 }`;
  const nats = await ownServer('nats', {
    args: ['--config', await scratchFile(config)],
    env: { CONTROLFEED_NATS_BIN: dirname(toolPath('nats-server')) },
  });
  const env = { NATS_CA_FILE: authority.cert, NATS_TLS_FIRST: 'true' };
  const site = await Site.create('postgres', { natsUrl: nats.url, env });
  const { refdata, gateway } = await site.startAll();
  await expectStreamWorks(refdata, gateway);

  for (const [settings, reason] of [
    [{ NATS_TLS_FIRST: 'false' }, /NATS_TLS_FIRST=true/],
    [{ NATS_CA_FILE: (await newAuthority('Stranger')).cert }, /unable to verify|self.signed/],
  ] as const) {
    const refused = await site.start('refdata', settings);
    await eventually(() => expect(refused.log).toMatch(reason));
    expect(await refused.metric('nats_connected')).toBe(0);
  }
});
