import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseEnv, promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { freePort, runningIn } from '../../cli/local-servers/index.js';
import { signalProcess } from '../../cli/local-servers/process/signals.js';
import { runCommand, scratchFolder, spawnCommand } from '../support/command.js';
import { eventually } from '../support/wait.js';
import { openConsole } from './browser.js';

test(
  'under `up`, the advice for a process that has stopped works as it is pasted',
  { timeout: 300_000 },
  async () => {
    const data = join(await scratchFolder(), "ana's data");
    const url = async () => `http://127.0.0.1:${await freePort()}`;
    const env = {
      CONTROLFEED_BUILT_INS: 'account,risk',
      ACCOUNT_SERVICE_URL: await url(),
      SUBSCRIBER_URL: await url(),
    };
    const { child, output, exited } = spawnCommand(['up', '--data', data], env);
    const interrupt = () => (child.kill('SIGINT'), exited);
    onTestFinished(async () => {
      await interrupt();
    });
    await eventually(() => expect(output.stdout + output.stderr).toContain('Press Ctrl-C'));
    const wiring = parseEnv(await readFile(join(data, 'env'), 'utf8')) as Record<string, string>;
    const { shows, textOf } = await openConsole(wiring.CONSOLE_URL!);
    const paste = (command: string) =>
      promisify(execFile)('sh', ['-c', command], {
        cwd: tmpdir(),
        env: { PATH: process.env.PATH },
      });
    const doctor = async () =>
      JSON.parse((await runCommand(['doctor', '--json'], wiring)).stdout).problems as any[];

    for (const [pidFile, name, symptom] of [
      ['account', 'account', 'The account service is down'],
      ['lake-writer', 'lake-writer', 'has stalled'],
      ['nats/server', 'nats', 'NATS is down'],
    ] as const) {
      await shows('#verdict', 'Nothing is stuck');
      const stopped = runningIn(join(data, `${pidFile}.pid`))!;
      signalProcess(stopped, 'SIGSTOP');
      await shows('#verdict h2', symptom);
      const command = await textOf('#verdict code');
      expect(JSON.stringify(await doctor())).not.toMatch(/kubectl|controlfeed serve|nats-server/);
      expect((await paste(command)).stdout).toContain(`${name} was restarted`);
      expect(runningIn(join(data, `${pidFile}.pid`))).not.toBe(stopped);
    }
    await shows('#verdict', 'Nothing is stuck');
    expect((await runCommand(['restart', 'nothing', '--data', data])).stderr).toContain(
      'it runs account, subscriber',
    );

    await interrupt();
    expect((await doctor())[0]).toMatchObject({
      mend: expect.stringContaining('`up` has ended'),
      command: expect.stringMatching(/ up --data '.*s data'$/),
    });
  },
);

test.each([
  [{}, 'not set'],
  [{ CONTROLFEED_TOKEN: 'other' }, 'not one of AUTH_TOKENS'],
])('`up` with AUTH_TOKENS and %o names what is missing', async (env, fault) => {
  const { code, stdout, stderr } = await runCommand(['up', '--data', await scratchFolder()], {
    AUTH_TOKENS: 'ana:operator:s-ana',
    ...env,
  });
  expect([code, stdout]).toEqual([2, '']);
  expect(stderr).toMatch(
    new RegExp(`CONTROLFEED_TOKEN.*${fault}.*set it to the secret of a token in AUTH_TOKENS`),
  );
  expect(stderr).not.toContain('s-ana');
});
