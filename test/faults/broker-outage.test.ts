import { describe, expect, test } from 'vitest';
import { streamOf } from '../support/broker.js';
import { DATABASES } from '../support/databases.js';
import { startFaultSite } from '../support/fault-site.js';
import { readJournal } from '../support/oracle.js';
import { ownServer } from '../support/servers.js';
import { expectStreamWorks, streaming } from '../support/site.js';
import { eventually, keepBusy } from '../support/wait.js';

const BOUND_SECONDS = 5;

describe.each(DATABASES)('with %s', (kind) => {
  test('fault 8: gateways stay ready and current through a long broker outage', async () => {
    const nats = await ownServer('nats');
    const env = { MAX_STALENESS_MS: `${BOUND_SECONDS}000` };
    const { site, refdata, gateway } = await startFaultSite(kind, { natsUrl: nats.url, env });
    const second = await site.gateway();
    const stop = keepBusy(1, async (_, turn) => {
      await refdata.putStock(`T${turn % 20}`, `name ${turn}`);
      for (const copy of [gateway, second]) expect(await copy.admit('MSFT')).toBe('ACCEPTED');
    });

    await nats.stop();
    await gateway.ok('POST', '/risk/control/halt', { ticker: 'IBM', halted: true });
    expect(await gateway.admit('IBM')).toBe('SECURITY_DISABLED');
    await eventually(async () => expect(await second.admit('IBM')).toBe('SECURITY_DISABLED'));
    const born = await site.start('subscriber');
    await eventually(async () =>
      expect(await refdata.metric('outbox_publish_lag_seconds')).toBeGreaterThan(2 * BOUND_SECONDS),
    );
    await refdata.ready();
    await refdata.putStock('DURING', 'x');
    for (const copy of [gateway, born]) {
      expect((await copy.get('/replica/security/DURING?sync=true')).status).toBe(200);
      expect(await copy.metric('replica_deltas_total', { via: 'journal' })).toBeGreaterThan(0);
    }

    const newPublisher = await site.start('refdata');
    await eventually(async () =>
      expect(await newPublisher.metric('outbox_publish_lag_seconds')).toBeGreaterThan(
        2 * BOUND_SECONDS,
      ),
    );

    await nats.start();
    for (const copy of [gateway, second, born]) await streaming(copy);
    await stop();
    await expectStreamWorks(refdata, gateway, second, born);
    await site.converged(refdata, gateway, second, born);
    await eventually(async () => expect(await refdata.metric('outbox_unpublished_rows')).toBe(0));

    const published = await (await streamOf(site)).messages();
    const journal = await readJournal(site.database);
    expect(published.map(({ hash }) => hash)).toEqual(journal.map(({ hash }) => hash));
    expect(await site.database.count('stocks_control_dead_letter')).toBe(0);
    for (const copy of [gateway, second, born])
      expect(await copy.metric('replica_quarantine_total')).toBe(0);
  });
});
