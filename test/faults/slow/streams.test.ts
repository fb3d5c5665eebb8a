import { cp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { streamOf } from '../../support/broker.js';
import { scratchFolder } from '../../support/command.js';
import { faultSite, startFaultSite } from '../../support/fault-site.js';
import { hashOf } from '../../support/oracle.js';
import { tcpProxy } from '../../support/proxies.js';
import { ownServer, sharedUrl } from '../../support/servers.js';
import { expectStreamWorks, SEEDED_STOCKS, streaming } from '../../support/site.js';
import { eventually, range } from '../../support/wait.js';

test('fault 9: a broker that comes back with an old store is filled again, with no new write', async () => {
  const nats = await ownServer('nats');
  const site = await faultSite('mariadb', { natsUrl: nats.url });
  const refdata = await site.start('refdata');
  const stream = await streamOf(site);
  const [store, copy] = [join(nats.dataDir, 'store'), await scratchFolder()];
  const holds = (count: number) =>
    eventually(async () =>
      expect((await stream.messages()).map(({ version }) => version)).toEqual(
        range(count).map((n) => n + 1),
      ),
    );

  for (const n of range(80 - SEEDED_STOCKS)) await refdata.putStock(`A${n}`, 'x');
  await holds(80);
  await nats.stop();
  await cp(store, copy, { recursive: true });
  await nats.start();
  for (const n of range(20)) await refdata.putStock(`B${n}`, 'x');
  await holds(100);

  await nats.stop();
  await rm(store, { recursive: true });
  await cp(copy, store, { recursive: true });
  refdata.signal('SIGSTOP');
  await nats.start();
  await holds(80);
  refdata.signal('SIGCONT');
  await holds(100);
  expect((await refdata.head()).epoch).toBe(1);
});

test('fault 10: a live replica converges after its stream or consumer is taken away', async () => {
  const { site, refdata, gateway } = await startFaultSite('postgres');
  const stream = await streamOf(site);
  const { streams, consumers } = stream.manager;
  const faults = {
    purge: () => streams.purge(stream.name),
    delete: () => streams.delete(stream.name),
    async recreate() {
      refdata.signal('SIGSTOP');
      await streams.delete(stream.name);
      await streams.add({ name: stream.name, subjects: [stream.subject] });
      refdata.signal('SIGCONT');
    },
    consumer: async () => consumers.delete(stream.name, (await stream.consumers())[0]!.name),
  };

  for (const [name, inject] of Object.entries(faults)) {
    const { resumes } = await gateway.replica();
    await inject();
    if (name !== 'purge') {
      await eventually(async () =>
        expect((await gateway.replica()).resumes).toBeGreaterThan(resumes),
      );
    }
    await eventually(async () =>
      expect((await stream.info()).state.messages).toBe((await refdata.head()).version),
    );
    await streaming(gateway);
    await expectStreamWorks(refdata, gateway);
    await site.converged(refdata, gateway);
  }
  expect(await refdata.metric('relay_refills_total')).toBeGreaterThanOrEqual(3);
  expect(await gateway.replica()).toMatchObject({ epoch: 1, quarantines: 0, bootstraps: 1 });
});

test('fault 11: the probe notices that the last delta was lost', async () => {
  const link = await tcpProxy(sharedUrl('nats'));
  const { refdata, gateway } = await startFaultSite('postgres', {}, { NATS_ADDRESS: link.url });
  let dropped = 0;
  link.tap = (chunk) => {
    const frame = /H?MSG [^\r]*\r\n(NATS\/1\.0[^{]*)?\{[^\r]*"LAST"[^\r]*\r\n/;
    return Buffer.from(
      chunk.toString('latin1').replace(frame, () => (dropped++, '')),
      'latin1',
    );
  };
  await refdata.putStock('LAST', 'x');

  const answers = new Set<string>();
  await eventually(async () =>
    expect(answers.add(await gateway.admit('LAST'))).toContain('ACCEPTED'),
  );
  expect(answers).not.toContain('CONTROL_STATE_STALE');
  expect([dropped, await gateway.metric('replica_deltas_total', { via: 'journal' })]).toEqual([
    1, 1,
  ]);
  await expectStreamWorks(refdata, gateway);
  expect((await gateway.replica()).quarantines).toBe(0);
});

test('fault 14: a bad message quarantines its source alone, is never served, and moves no epoch', async () => {
  const { site, refdata, gateway } = await startFaultSite('postgres');
  const stream = await streamOf(site);
  const forge = async (changes: object) => {
    const head = await refdata.head();
    const record = { ticker: 'EVIL', companyName: 'x' };
    const entry = { epoch: 1, version: head.version + 1, op: 'put', key: 'EVIL', record };
    return { ...entry, hash: hashOf(head.hash, { ...entry, ...changes }), ...changes };
  };

  for (const [reason, message] of [
    ['malformed', async () => '\0junk'],
    ['gap', () => forge({ version: 1_000_000 })],
    ['epoch-change', () => forge({ epoch: Number.MAX_SAFE_INTEGER })],
    ['fork', () => forge({ hash: 'f'.repeat(64) })],
  ] as const) {
    const foreign = await refdata.metric('relay_foreign_messages_total');
    await stream.publish(await message());
    const answers = new Set<string>();
    await eventually(async () => {
      answers.add(await gateway.admit('EVIL'));
      expect(await gateway.metric('replica_quarantine_total', { reason })).toBe(1);
      expect(await refdata.metric('relay_foreign_messages_total')).toBe(foreign + 1);
    });
    expect(answers).not.toContain('ACCEPTED');
    await streaming(gateway);
    await expectStreamWorks(refdata, gateway);
    await site.converged(refdata, gateway);
  }

  // Not even a publisher that starts on an absurd epoch takes it for its own.
  await stream.publish(await forge({ epoch: Number.MAX_SAFE_INTEGER }));
  await refdata.stop();
  await refdata.start();
  await streaming(gateway);
  await expectStreamWorks(refdata, gateway);
  expect((await refdata.head()).epoch).toBe(1);
  expect(await gateway.replica('account')).toMatchObject({ bootstraps: 1, quarantines: 0 });
});
