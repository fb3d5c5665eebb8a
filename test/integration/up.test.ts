import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '../../cli/local-servers/index.js';
import { runCommand, scratchFile, scratchFolder, spawnCommand } from '../support/command.js';
import { Endpoint } from '../support/endpoint.js';
import { eventually } from '../support/wait.js';

test('`up` runs the whole system, keeps its data, and leaves nothing running', async () => {
  const data = await scratchFolder();
  const url = async () => `http://127.0.0.1:${await freePort()}`;
  const env = {
    ACCOUNT_SERVICE_URL: await url(),
    REFERENCE_DATA_URL: await url(),
    SUBSCRIBER_URL: await url(),
    STOCKS_SEED_FILE: await scratchFile('Symbol,Security\nIBM,IBM\nBRK.B,"Berkshire, Inc."\n'),
  };
  const gateway = new Endpoint(env.SUBSCRIBER_URL);
  const up = async () => {
    const { child, output, exited } = spawnCommand(['up', '--data', data], env);
    const interrupt = () => (child.kill('SIGINT'), exited);
    onTestFinished(async () => {
      await interrupt();
    });
    await eventually(() => expect(output.stdout + output.stderr).toContain('Press Ctrl-C'));
    return { output, interrupt };
  };

  const first = await up();
  expect(first.output.stdout).toContain(`curl ${env.SUBSCRIBER_URL}/risk/admit`);
  expect((await gateway.ok('GET', '/replica')).sources).toMatchObject({
    account: { count: 7 },
    security: { count: 2 },
  });
  await runCommand(['import', await scratchFile('Ticker|Name\nNEW|New\n')], env);
  await runCommand(['halt', 'IBM'], env);

  await eventually(async () =>
    expect(await readFile(join(data, 'logs/reconciler.log'), 'utf8')).toMatch(
      /security table:[^]*security lake at Delta version[^]*Clean\./,
    ),
  );
  const wiring = parseEnv(await readFile(join(data, 'env'), 'utf8')) as Record<string, string>;
  expect((await runCommand(['reconcile', '--full'], wiring)).stdout).toContain('Clean.');
  expect(first.output.stdout).toMatch(new RegExp(`console +${wiring.CONSOLE_URL}\n`));
  expect(await new Endpoint(wiring.CONSOLE_URL!).ok('GET', '/api/status')).toMatchObject({
    ok: true,
  });
  const pidFiles = [
    'console',
    'lake-writer',
    'reconciler',
    'account',
    'refdata',
    'subscriber',
    'nats/server',
    'postgres/server',
    'mariadb/server',
  ];
  const pids = await Promise.all(
    pidFiles.map(async (name) => parseInt(await readFile(join(data, `${name}.pid`), 'utf8'))),
  );
  expect((await first.interrupt()).code).toBe(0);
  for (const pid of pids) expect(() => process.kill(pid, 0)).toThrow('ESRCH');

  await up();
  expect([await gateway.admit('NEW'), await gateway.admit('IBM')]).toEqual([
    'ACCEPTED',
    'SECURITY_DISABLED',
  ]);
  expect((await gateway.replica()).epoch).toBe(1);
});
