import { expect, test } from 'vitest';
import { runCommand, spawnCommand } from '../support/command.js';
import { tcpProxy } from '../support/proxies.js';
import { Site } from '../support/site.js';
import { eventually } from '../support/wait.js';

const AS_BY_DEFAULT = { FIRST_CONTACT_TIMEOUT_MS: '' };

test('migrate, reconcile and canary wait for a network that comes late', async () => {
  const { site, refdata } = await (await Site.create('postgres')).startAll();
  const env: Record<string, string | undefined> = { ...site.env, ...AS_BY_DEFAULT };
  const links = [];
  for (const name of Object.keys(site.env).filter((one) => /_(URL|ADDRESS)$/.test(one))) {
    const link = await tcpProxy(env[name]!);
    link.freeze();
    links.push(link);
    env[name] = link.url;
  }
  const commands = ['migrate', 'reconcile', 'canary'].map((name) => spawnCommand([name], env));
  for (const { output } of commands)
    await eventually(() => expect(output.stderr).toContain('Waiting up to 30 s, since '));
  for (const link of links) {
    link.thaw();
    link.cut();
  }
  expect(await Promise.all(commands.map(({ exited }) => exited))).toMatchObject([
    { code: 0, stdout: expect.stringContaining('security: up to date') },
    { code: 0, stdout: expect.stringContaining('Clean.') },
    { code: 0, stdout: expect.stringContaining('reached a gateway') },
  ]);

  await refdata.stop();
  expect(
    await runCommand(['canary'], { ...site.env, FIRST_CONTACT_TIMEOUT_MS: '600' }),
  ).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^Waiting up to 0.6 s.*\ncontrolfeed: .* is unavailable/),
  });
});

test.each(['postgres', 'mariadb'] as const)(
  'a wrong password on %s is not waited out',
  async (kind) => {
    const { database } = await Site.create(kind);
    const REFDATA_DATABASE_URL = Object.assign(new URL(database.url), { password: 'hunter2' }).href;
    const { code, stderr } = await runCommand(['migrate'], {
      REFDATA_DATABASE_URL,
      ...AS_BY_DEFAULT,
    });
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/authentication failed|Access denied/),
    ]);
    expect(stderr).not.toMatch(/Waiting|hunter2/);
  },
);
