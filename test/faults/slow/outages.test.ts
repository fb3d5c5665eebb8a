import { describe, expect, test } from 'vitest';
import { DATABASES } from '../../support/databases.js';
import { faultSite, startFaultSite } from '../../support/fault-site.js';
import { commit, insertStock, stockTable } from '../../support/plain-writer.js';
import { tcpProxy } from '../../support/proxies.js';
import { ownServer, sharedUrl } from '../../support/servers.js';
import { expectStreamWorks, streaming } from '../../support/site.js';
import type { Endpoint } from '../../support/endpoint.js';
import { eventually, range } from '../../support/wait.js';

const env = { MAX_STALENESS_MS: '4000' };

const becomes = (gateway: Endpoint, ticker: string, answer: string) =>
  eventually(async () => expect(await gateway.admit(ticker)).toBe(answer));

describe.each(DATABASES)('with %s', (kind) => {
  test('fault 5: a database that is killed mid-poll drops readiness, and its backlog drains', async () => {
    const server = await ownServer(kind);
    const { site, refdata, gateway } = await startFaultSite(kind, {
      databaseServerUrl: server.url,
      env,
    });
    const headLock = await site.database.begin();
    await headLock.query('SELECT * FROM stocks_source_epoch FOR UPDATE');
    await Promise.all(range(50).map((n) => refdata.putStock(`T${n}`, 'x')));
    await eventually(async () => expect(await refdata.metric('outbox_unpublished_rows')).toBe(50));

    await server.kill();
    await eventually(async () => expect((await refdata.get('/readyz')).status).toBe(503));
    const lag = await refdata.metric('outbox_publish_lag_seconds');
    for (const answer of [
      await refdata.put('/stocks/IBM', { companyName: 'x' }),
      await gateway.post('/risk/control/halt', { ticker: 'IBM', halted: true }),
    ]) {
      expect(answer.body).toMatchObject({ statusCode: 503, code: 'DATABASE_UNAVAILABLE' });
    }
    await eventually(async () => expect((await gateway.replica('risk')).state).toBe('stale'));
    expect(await gateway.admit('IBM')).toBe('CONTROL_STATE_STALE');
    expect(await refdata.metric('outbox_publish_lag_seconds')).toBeGreaterThan(lag);
    for (const service of [refdata, gateway])
      expect((await service.get('/healthz')).status).toBe(200);

    await server.start();
    await becomes(gateway, 'T49', 'ACCEPTED');
    await refdata.ready();
    await expectStreamWorks(refdata, gateway);
    expect(await site.converged(refdata, gateway)).toEqual(await stockTable(site.database));
  });

  test('fault 12: a link to the database that goes silent stops reads, and mends itself', async () => {
    const site = await faultSite(kind, { env });
    const link = await tcpProxy(site.database.url);
    site.env.REFDATA_DATABASE_URL = link.url;
    const { refdata, gateway } = await site.startAll();
    // Fills the pool, so that there are many dead connections to get past.
    await Promise.all(range(50).map(() => refdata.ok('GET', '/stocks/IBM')));

    link.freeze();
    await commit(site.database, (client) => insertStock(client, 'UNSEEN', 'x'));
    expect((await refdata.put('/stocks/IBM', { companyName: 'x' })).status).toBe(503);
    await becomes(gateway, 'UNSEEN', 'CONTROL_STATE_STALE');
    await eventually(async () => expect((await refdata.get('/readyz')).status).toBe(503));

    link.thaw();
    await becomes(gateway, 'UNSEEN', 'ACCEPTED');
    await refdata.ready();
    await expectStreamWorks(refdata, gateway);
    await refdata.stop();
  });
});

test('fault 12: a link to the source that goes silent stops reads, though deltas still come', async () => {
  const site = await faultSite('postgres', { env });
  const { refdata } = await site.publishers();
  const link = await tcpProxy(refdata.url);
  const gateway = await site.gateway({ REFERENCE_DATA_URL: link.url });

  link.freeze();
  await expectStreamWorks(refdata, gateway);
  await becomes(gateway, 'PING', 'CONTROL_STATE_STALE');
  expect((await gateway.replica('account')).ready).toBe(true);
  link.thaw();
  await becomes(gateway, 'PING', 'ACCEPTED');
  expect(await gateway.replica()).toMatchObject({ bootstraps: 1, quarantines: 0 });
});

test('fault 12: a link to NATS that goes silent leaves replicas on the journal until it is back', async () => {
  const link = await tcpProxy(sharedUrl('nats'));
  const { site, refdata, gateway } = await startFaultSite('postgres', { natsUrl: link.url });
  link.freeze();
  await refdata.putStock('SILENT', 'x');
  await becomes(gateway, 'SILENT', 'ACCEPTED');
  expect(await gateway.metric('replica_deltas_total', { via: 'journal' })).toBe(1);
  for (const service of [refdata, gateway]) {
    await eventually(async () => expect(await service.metric('nats_connected')).toBe(0));
  }

  link.thaw();
  await streaming(gateway);
  await expectStreamWorks(refdata, gateway);
  await site.converged(refdata, gateway);
  expect(await gateway.metric('replica_quarantine_total')).toBe(0);
  link.freeze();
  await Promise.all([refdata.stop(), gateway.stop()]);
});

test('a source on a read-only server gives no head', async () => {
  const server = await ownServer('mariadb');
  const site = await faultSite('mariadb', { databaseServerUrl: server.url });
  const refdata = await site.start('refdata');
  await site.database.query('SET GLOBAL read_only = ON');
  expect((await refdata.get('/feeds/security/head')).body.message).toContain(
    'must lead to the primary',
  );
});
