import { once } from 'node:events';
import { connect } from 'node:http2';
import { expect, test } from 'vitest';
import { freePort } from '../../../cli/local-servers/index.js';
import { eventually } from '../../support/wait.js';
import { startSeaweedfs } from './bundled-servers.js';
import { CHART, render } from './release.js';

/** Whether a gRPC server takes up a connection that shows no certificate. */
async function greets(port: string | number | undefined) {
  const session = connect(`http://127.0.0.1:${port}`);
  const closed = new Promise((resolve) => session.once('close', () => resolve(false)));
  const greeted = once(session, 'remoteSettings').then(
    () => true,
    () => false,
  );
  return Promise.race([greeted, closed]).finally(() => session.destroy());
}

test("the bundled S3 server's gRPC port, which listens beside S3, talks to no one", async () => {
  const { args, env } = (await render('staging')).command('seaweedfs');
  const bare = Object.fromEntries(
    Object.entries(env).filter(([name]) => !name.startsWith('WEED_')),
  );
  const answers = [env, bare].map(async (own) => {
    const script = `${CHART}/files/seaweedfs-start.sh`;
    const s3 = await startSeaweedfs({ args, env: own }, await freePort(), script);
    await eventually(() => s3.ok('GET', '/healthz'));
    return greets(s3.grpcPort);
  });
  expect(await Promise.all(answers)).toEqual([false, true]);
});
