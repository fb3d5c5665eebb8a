import { expect, test } from 'vitest';
import { freePort } from '../../../cli/local-servers/index.js';
import { streamOf } from '../../support/broker.js';
import { startFaultSite } from '../../support/fault-site.js';
import { fold, readJournal } from '../../support/oracle.js';
import { ownServer } from '../../support/servers.js';
import { expectStreamWorks, streaming } from '../../support/site.js';
import { eventually, keepBusy, range } from '../../support/wait.js';

test("fault 23: killing the stream's leader under load loses nothing", async () => {
  const routes = await Promise.all(
    range(3).map(async () => `nats://127.0.0.1:${await freePort()}`),
  );
  const nodes = await Promise.all(
    routes.map((route, n) =>
      ownServer('nats', {
        args: [
          '--name',
          `${n}`,
          '--cluster_name',
          'test',
          '--cluster',
          route,
          '--routes',
          routes.join(),
        ],
      }),
    ),
  );
  const { site, refdata, gateway } = await startFaultSite('postgres', {
    natsUrl: nodes.map(({ url }) => url).join(),
    env: { NATS_STREAM_REPLICAS: '3' },
  });
  const stream = await streamOf(site);
  const leader = () =>
    eventually(async () => {
      const { config, cluster } = await stream.info();
      expect([config.num_replicas, cluster?.leader]).toEqual([3, expect.any(String)]);
      return cluster!.leader!;
    });

  const written: string[] = [];
  const reads: any[] = [];
  const stop = keepBusy(4, async (client, turn) => {
    await refdata.putStock(`T${client}`, `${client} ${turn}`);
    written.push(`${client} ${turn}`);
    const { status, body } = await gateway.get(`/replica/security/T${client}`);
    if (status === 200) reads.push(body);
  });
  await eventually(() => expect(reads.length).toBeGreaterThan(100));
  const killed = await leader();
  await nodes[Number(killed)]!.kill();
  await eventually(async () => expect(await leader()).not.toBe(killed));
  const readsSoFar = reads.length;
  await eventually(() => expect(reads.length).toBeGreaterThan(readsSoFar + 100));
  await stop();

  await streaming(gateway);
  await expectStreamWorks(refdata, gateway);
  await site.converged(refdata, gateway);
  const journal = await readJournal(site.database);
  const names = journal
    .filter(({ key }) => /^T\d$/.test(key))
    .map(({ record }) => record.companyName);
  expect(names.sort()).toEqual(written.sort());
  for (const { record, version, watermark } of reads) {
    expect(fold(journal, watermark).get(record.ticker)).toMatchObject({ record, version });
  }
  await eventually(async () =>
    expect((await stream.messages()).map(({ hash }) => hash)).toEqual(
      journal.map(({ hash }) => hash),
    ),
  );
  expect((await refdata.head()).epoch).toBe(1);
});
