import { expect, test } from 'vitest';
import { streamOf } from '../../support/broker.js';
import { faultSite } from '../../support/fault-site.js';
import { httpProxy } from '../../support/proxies.js';
import { streaming } from '../../support/site.js';
import { eventually } from '../../support/wait.js';

async function behindProxy() {
  const site = await faultSite('postgres');
  const { refdata } = await site.publishers();
  const proxy = await httpProxy(refdata.url);
  const gateway = await site.gateway({ REFERENCE_DATA_URL: proxy.url });
  const stream = await streamOf(site);
  const onSnapshot = (rewrite: (text: string) => string | Promise<string>) => {
    proxy.rewrite = ({ url }, text) => (url!.endsWith('/snapshot') ? rewrite(text) : text);
  };
  return { site, refdata, gateway, onSnapshot, forceBootstrap: () => stream.publish('junk') };
}

test('fault 16: a damaged snapshot, or one of a replaced history, is never served', async () => {
  const { site, refdata, gateway, onSnapshot, forceBootstrap } = await behindProxy();
  const other = await (await faultSite('postgres')).start('refdata');
  await other.putStock('IBM', 'from another history');
  await refdata.putStock('IBM', 'International');
  const foreign = (await other.get('/feeds/security/snapshot')).text;

  for (const [reason, detail, damage] of [
    ['snapshot-invalid', /cut short/, (text: string) => text.slice(0, text.lastIndexOf('{'))],
    [
      'snapshot-invalid',
      /checksum/,
      (text: string) => text.replace('International', 'Internationam'),
    ],
    ['fork', /journal lacks the snapshot's/, () => foreign],
  ] as const) {
    const { bootstraps, quarantines } = await gateway.replica();
    onSnapshot(damage);
    await forceBootstrap();
    await eventually(async () => expect((await gateway.replica()).state).toBe('quarantined'));
    const statuses = new Set<number>();
    await eventually(async () => {
      statuses.add((await gateway.get('/replica/security/IBM')).status);
      expect((await gateway.replica()).quarantines).toBeGreaterThan(quarantines + 2);
    });
    expect([...statuses]).toEqual([503]);
    expect(await gateway.replica()).toMatchObject({
      bootstraps,
      lastQuarantine: { reason, detail: expect.stringMatching(detail) },
    });

    onSnapshot((text) => text);
    await streaming(gateway);
    await site.converged(refdata, gateway);
  }
});

test('fault 16: a snapshot that is delayed past a newer one does not take the replica back', async () => {
  const { site, refdata, gateway, onSnapshot, forceBootstrap } = await behindProxy();
  const delayed: (() => void)[] = [];
  onSnapshot((text) =>
    delayed.length > 0 ? text : new Promise((resolve) => delayed.push(() => resolve(text))),
  );
  await forceBootstrap();
  await eventually(() => expect(delayed).toHaveLength(1));
  await refdata.ok('DELETE', '/stocks/IBM');
  await streaming(gateway);
  expect(gateway.log).toMatch(/the snapshot could not be loaded/);

  delayed[0]!();
  expect((await site.converged(refdata, gateway)).has('IBM')).toBe(false);
  expect((await gateway.replica()).bootstraps).toBe(2);
});
