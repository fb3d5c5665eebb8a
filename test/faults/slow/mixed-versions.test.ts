/** A fleet part of the way through its upgrade from 0.1.0. */
import { beforeAll, describe, expect, test } from 'vitest';
import { BOUND, flood } from '../../support/bad-day.js';
import { DATABASES } from '../../support/databases.js';
import { faultSite } from '../../support/fault-site.js';
import { firstRelease, startOld } from '../../support/first-release.js';
import { expectStreamWorks, streaming } from '../../support/site.js';
import { eventually } from '../../support/wait.js';

beforeAll(firstRelease, 600_000);

describe.each(DATABASES)('on %s', (kind) => {
  test.each(['publishers', 'gateways'])('the %s can be upgraded first', async (first) => {
    const site = await faultSite(kind, { env: BOUND });
    const [accounts, refdata] = await Promise.all([
      startOld(site, 'account'),
      startOld(site, 'refdata'),
    ]);
    const [gateway, other] = [
      await startOld(site, 'subscriber'),
      await startOld(site, 'subscriber'),
    ];
    let round = 0;
    const expectAllWell = async () => {
      const ticker = `R${(round += 1)}`;
      await refdata.putStock(ticker, 'x');
      for (const [halter, follower] of [
        [gateway, other],
        [other, gateway],
      ] as const) {
        await streaming(follower);
        await follower.ok('GET', `/replica/security/${ticker}?sync=true`);
        await halter.ok('POST', '/risk/control/halt', { ticker, halted: halter === gateway });
        const expected = halter === gateway ? 'SECURITY_DISABLED' : 'ACCEPTED';
        await eventually(async () => expect(await follower.admit(ticker)).toBe(expected));
      }
      await refdata.ok('DELETE', `/stocks/${ticker}`);
      await expectStreamWorks(refdata, gateway, other);
      await site.converged(refdata, gateway, other);
    };

    for (const copy of first === 'publishers'
      ? [refdata, accounts, gateway, other]
      : [gateway, other, refdata, accounts]) {
      await copy.stop();
      copy.entry = undefined;
      await copy.start();
      await expectAllWell();
      // A replica of either version can also start, and bootstrap again.
      await refdata.ok('POST', '/feeds/security/epoch', { reason: 'drill' });
      await expectAllWell();
    }
  });

  test('a publisher of 0.1.0, which keeps no sum, stops no snapshot and gets no row blamed', async () => {
    const site = await faultSite(kind);
    const { refdata } = await site.publishers();
    const old = await startOld(site, 'refdata');
    await refdata.stop();
    await flood(site.database, kind, { rows: 15_000 });
    await eventually(() => old.head());
    await refdata.start();

    await site.converged(refdata, await site.gateway());
    expect(await refdata.metric('latest_mismatches_total')).toBe(1);
    await old.stop();
    await eventually(async () =>
      expect(await site.database.count('stocks_source_epoch WHERE sum_offset <> 0')).toBe(1),
    );
    await refdata.stop();
    await refdata.start();
    await site.converged(refdata, await site.gateway());
    expect(await refdata.metric('latest_mismatches_total')).toBe(0);
    expect(await site.database.count('stocks_control_evidence')).toBe(0);
  });
});
