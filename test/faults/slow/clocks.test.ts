import { setTimeout as letPass } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { fakeWallClock } from '../../support/faketime.js';
import { startFaultSite } from '../../support/fault-site.js';
import { expectStreamWorks } from '../../support/site.js';
import { eventually, range } from '../../support/wait.js';

const BOUND_MS = 4000;
const HOUR_MS = 3_600_000;
const env = { MAX_STALENESS_MS: String(BOUND_MS) };

test('fault 13: a subscriber that was suspended past its bound serves nothing old', async () => {
  const { refdata, gateway } = await startFaultSite('postgres', { env });
  gateway.signal('SIGSTOP');
  // These are in its socket queue when it wakes, beside the delta and ahead of any timer.
  const reads = Promise.all(range(20).map(() => gateway.get('/replica/security/IBM')));
  await refdata.putStock('IBM', 'new');
  await letPass(BOUND_MS + 100);
  gateway.signal('SIGCONT');

  const seen = (await reads).map(({ body }) => body.code ?? body.record.companyName);
  expect(seen).toContain('REPLICA_NOT_READY');
  expect(seen.filter((answer) => answer !== 'REPLICA_NOT_READY' && answer !== 'new')).toEqual([]);
  await eventually(async () => expect((await gateway.stocks()).get('IBM')).toBe('new'));
});

test('fault 25: a wall clock that steps by an hour changes nothing', async () => {
  const wallClock = await fakeWallClock();
  const { site, refdata, gateway } = await startFaultSite('postgres', {
    env: { ...env, ...wallClock.env },
  });
  const step = async (hours: number, ...services: (typeof gateway)[]) => {
    await wallClock.set(`${hours < 0 ? '' : '+'}${hours}h`);
    for (const service of services) {
      await eventually(async () => {
        const itsTime = Date.parse(String((await service.get('/healthz')).headers.date));
        expect(Math.round((itsTime - Date.now()) / HOUR_MS) + 0).toBe(hours);
      });
    }
  };

  for (const hours of [1, -1]) {
    await step(hours, refdata, gateway);
    expect(await gateway.admit('IBM')).toBe('ACCEPTED');
    await expectStreamWorks(refdata, gateway);
    await site.converged(refdata, gateway);
    expect(await refdata.metric('outbox_publish_lag_seconds')).toBeLessThan(HOUR_MS / 2000);
  }
  expect(await gateway.replica()).toMatchObject({ bootstraps: 1, quarantines: 0 });

  // Going back must not lengthen the bound either.
  await refdata.stop();
  await step(-2, gateway);
  await eventually(async () => expect(await gateway.admit('IBM')).toBe('CONTROL_STATE_STALE'));
});
