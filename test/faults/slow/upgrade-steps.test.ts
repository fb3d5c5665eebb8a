/** The steps of docs/guides/upgrade.md, in their order, on a whole installation of 0.1.0. */
import { beforeAll, expect, test } from 'vitest';
import { runCommand, scratchFolder } from '../../support/command.js';
import { DATABASES } from '../../support/databases.js';
import { faultSite } from '../../support/fault-site.js';
import { FIRST_ENTRY as old, firstRelease, startOld } from '../../support/first-release.js';
import { rawTable } from '../../support/lake.js';
import { streaming, type Copy } from '../../support/site.js';
import { eventuallyByCommand } from '../../support/wait.js';

beforeAll(firstRelease, 600_000);

test.each(DATABASES)('the guide leads from 0.1.0 to this release and back, on %s', async (kind) => {
  const lake = { LAKE_URL: await scratchFolder(), LAKE_COMMIT_INTERVAL_MS: '1' };
  const site = await faultSite(kind, { env: lake });
  const replace = async (copy: Copy, entry?: string) => {
    await copy.stop();
    await Object.assign(copy, { entry }).start();
  };
  const succeeds = async (args: string[], entry?: string, env = site.env) => {
    const { code, stdout, stderr } = await runCommand(args, env, entry);
    expect(code, stdout + stderr).toBe(0);
  };

  const [accounts, refdata] = await Promise.all([
    startOld(site, 'account'),
    startOld(site, 'refdata'),
  ]);
  const gateway = await startOld(site, 'subscriber', { REPLICA_ID: 'subscriber' });
  const writer = await startOld(site, 'lake-writer', { REPLICA_ID: 'lake-writer' });
  const table = await rawTable(lake);
  await gateway.ok('POST', '/risk/control/halt', { ticker: 'IBM', halted: true });
  let round = 0;
  const expectServing = async () => {
    const ticker = `R${(round += 1)}`;
    await refdata.putStock(ticker, 'x');
    await streaming(gateway);
    await site.converged(refdata, gateway);
    expect([await gateway.admit(ticker), await gateway.admit('IBM')]).toEqual([
      'ACCEPTED',
      'SECURITY_DISABLED',
    ]);
  };
  await expectServing();
  await table.reaches(refdata);

  await succeeds(['reconcile', '--full'], old);
  await succeeds(['migrate']);
  await expectServing();
  for (const copy of [accounts, refdata, gateway, writer]) {
    await replace(copy);
    await expectServing();
  }
  await table.reaches(refdata);
  await eventuallyByCommand(() => succeeds(['doctor']));
  await succeeds(['reconcile', '--full']);

  await writer.stop();
  for (const copy of [gateway, refdata, accounts]) {
    await replace(copy, old);
    await expectServing();
  }
  const newLake = { ...lake, LAKE_URL: await scratchFolder() };
  await Object.assign(writer, { entry: old }).start(newLake);
  await (await rawTable(newLake)).reaches(refdata);
  await succeeds(['reconcile', '--full'], old, { ...site.env, ...newLake });
});
