import { AckPolicy } from 'nats';
import { expect, test } from 'vitest';
import { runCommand, scratchFile } from '../support/command.js';
import { readJournal } from '../support/oracle.js';
import { announce } from '../support/plain-writer.js';
import { eventually } from '../support/wait.js';
import { JavaSubscriber } from './java-subscriber.js';
import { FEEDS, oldSite } from './old-system.js';

test('what the Java subscriber makes of each op', async () => {
  const { site, database, old, takeOver } = await oldSite();
  await takeOver();
  const refdata = await site.start('refdata');
  const { stream } = old.security;
  await eventually(async () => expect(await stream.last()).toMatchObject({ version: 5 }));
  const java = new JavaSubscriber('security', stream, () => refdata.ok('GET', FEEDS.security.path));
  const reaches = (bootstraps: number, undecodable: number, watermark: number) =>
    eventually(() =>
      expect(java).toMatchObject({ ready: true, watermark, counts: { bootstraps, undecodable } }),
    );
  await reaches(1, 0, 5);

  java.halted.add('IBM').add('MSFT');
  await refdata.putStock('IBM', 'Renamed');
  await reaches(1, 0, 6);
  expect([java.names.get('IBM'), ...java.halted]).toEqual(['Renamed', 'MSFT']);

  // Neither may pass for a put, which would lift the halt.
  await refdata.ok('DELETE', '/stocks/MSFT');
  await reaches(1, 1, 6);
  await announce(database, 'put', 'IBM', 'not JSON');
  await reaches(1, 2, 6);
  expect(java.halted).toEqual(new Set(['MSFT']));

  await refdata.putStock('NVDA', 'After the gap');
  await reaches(2, 2, 9);
  await refdata.ok('POST', '/feeds/security/epoch', { reason: 'test' });
  await reaches(3, 2, 10);
  expect([...java.names.keys()].sort()).toEqual(['BRK.B', 'IBM', 'MSFT', 'NONAME', 'NVDA']);
});

test('MIXED_FLEET refuses every delete and control, and nothing else', async () => {
  const { site, database, takeOver } = await oldSite({
    env: { MIXED_FLEET: 'true' },
  });
  await takeOver();
  const { accounts, refdata, gateway } = await site.startAll();
  await database.script(`
    DELETE FROM stocks WHERE ticker = 'NONAME';
    UPDATE stocks SET company_name = 'Edited' WHERE ticker = 'IBM';`);
  await runCommand(['reconcile'], site.env);
  const { findings } = await refdata.ok('GET', '/feeds/security/findings');
  const adopt = (key: string) =>
    refdata.post(`/feeds/security/findings/${findings.find((f: any) => f.key === key).id}/adopt`);

  const halt = { ticker: 'IBM', enabled: true, halted: true };
  for (const { body } of await Promise.all([
    accounts.delete('/account/100'),
    refdata.delete('/stocks/MSFT'),
    adopt('NONAME'),
    gateway.post('/risk/control/halt', halt),
    gateway.post('/risk/control/security', halt),
    gateway.post('/risk/control/account', { accountId: 22214, enabled: false }),
  ])) {
    expect(body).toMatchObject({ statusCode: 409, code: 'MIXED_FLEET' });
  }
  const list = 'Symbol,Name\nIBM,Imported\nBRK.B,Berkshire\n';
  for (const args of [
    ['import', await scratchFile(list), '--replace', '--max-delete', '100%'],
    ['canary'],
    ['halt', 'IBM'],
  ]) {
    expect(await runCommand(args, site.env)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('MIXED_FLEET'),
    });
  }
  expect((await refdata.head()).version).toBe(5);
  expect((await accounts.head('account')).version).toBe(5);
  expect(await gateway.admit('IBM')).toBe('ACCEPTED');

  expect((await adopt('IBM')).status).toBe(200);
  await refdata.ok('POST', '/stocks/import?replace=true', `${list}MSFT,Published\n`);
  await refdata.head();
  const written = (await readJournal(database)).slice(5);
  expect(written.map(({ record }) => record.companyName)).toEqual(['Edited', 'Imported']);

  await refdata.stop();
  await refdata.start({ MIXED_FLEET: 'false' });
  expect((await adopt('NONAME')).status).toBe(200);
  expect(await runCommand(['canary'], site.env)).toMatchObject({ code: 0, stderr: '' });
});

test('doctor warns of a consumer that never probes, and not of one that a replica left', async () => {
  const { site, old, takeOver } = await oldSite();
  await takeOver();
  const { refdata } = await site.startAll();
  const { stream } = old.security;
  const warnings = async () => {
    const { code, stdout } = await runCommand(['doctor', '--json'], site.env);
    expect(code).toBe(0);
    return JSON.parse(stdout).problems.filter(({ cause }: any) => cause === 'unprobed-consumer');
  };
  const [ours] = await stream.consumers();
  await stream.manager.consumers.add(stream.name, {
    durable_name: 'abandoned',
    description: `${ours!.config.description}-dead`,
    ack_policy: AckPolicy.Explicit,
  });
  await eventually(async () => expect(await warnings()).toEqual([]));

  const java = new JavaSubscriber('security', stream, () => refdata.ok('GET', FEEDS.security.path));
  await eventually(async () => {
    expect(java.ready).toBe(true);
    expect(await warnings()).toMatchObject([
      { source: 'security', level: 'warning', what: expect.stringContaining('has 1 consumer') },
    ]);
  });
});
