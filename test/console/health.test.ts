import { expect, test } from 'vitest';
import { runCommand, scratchFolder } from '../support/command.js';
import { ownServer } from '../support/servers.js';
import { Site } from '../support/site.js';
import { makeDeadLetter, reconcileStocks } from '../support/trouble.js';
import { eventually } from '../support/wait.js';
import { openConsole } from './browser.js';

const SECURITY = '[data-source=security]';

test('it follows a healthy system live, and marks where a broken one is stuck', async () => {
  const nats = await ownServer('nats');
  const site = await Site.create('postgres', {
    natsUrl: nats.url,
    env: { LAKE_URL: await scratchFolder() },
  });
  const { refdata } = await site.startAll({ REPLICA_ID: 'gateway-0' });
  await site.gateway({ REPLICA_ID: 'gateway-1' });
  await site.start('lake-writer', { REPLICA_ID: 'lake-writer-0' });
  await runCommand(['reconcile'], site.env);
  const service = await site.start('console');
  const { page, shows, textOf, screenshot } = await openConsole(service.url);

  await shows('#verdict', /^\s*Nothing is stuck$/);
  await shows('.plots', /Lag to the stream\s+0 s\s+Changes a second\s+0\s+Ready replicas\s+9/);
  await refdata.putStock('NVDA', 'Nvidia');
  await shows(
    SECURITY,
    /JOURNAL\s+v11\s[^]*STREAM\s+v11\s[^]*gateway-0\s+v11, at the head[^]*gateway-1\s+v11/,
  );
  await shows(SECURITY, /LAKE\s+v11\s+at the head\s+Delta version 1/);
  await eventually(async () => {
    await refdata.putStock('NVDA', String(Math.random()));
    const plot = page.getByRole('img', { name: 'Changes a second' });
    expect(await plot.getAttribute('aria-label')).toMatch(/from 0 to (?!0$)/);
  });
  expect(await page.locator('.plots canvas').count()).toBe(3);
  expect(await page.locator('.blocker').count()).toBe(0);

  await makeDeadLetter(site, 'IBM', '{"ticker":"IBM","companyName":null}');
  await reconcileStocks(site);
  await shows(`${SECURITY} .blocker`, /Stuck here\s+JOURNAL/);
  await shows(SECURITY, '1 finding');
  await screenshot('dead-letter');

  await nats.kill();
  await shows('#verdict', /NATS is down/);
  await shows(`${SECURITY} .blocker`, /Stuck here\s+STREAM\s+Down/);

  await refdata.stop();
  await shows(`${SECURITY} .blocker`, /COMMIT\s+No answer/);
  expect(await textOf('#verdict code')).toBe('controlfeed serve refdata');

  await service.stop();
  await shows('#verdict', /No live picture/);
  expect(await page.locator('#picture.old').count()).toBe(1);
});

test('fault 40: the page is out of date within 5 s of its service hanging, and says so of a source that hangs', async () => {
  const site = await Site.create('postgres', { processes: true });
  const { refdata } = await site.startAll();
  await runCommand(['reconcile'], site.env);
  const service = await site.start('console');
  const { page, shows, textOf, screenshot } = await openConsole(service.url);
  await page.clock.install();
  await page.reload();
  await shows('#verdict', 'Nothing is stuck');

  // The page's own clock is moved, so that a slow machine cannot decide the outcome.
  service.signal('SIGSTOP');
  await page.clock.runFor(4900);
  expect(await textOf('#verdict')).toMatch(/Out of date\s+The console's service has not answered/);
  expect(await page.locator('#picture.old').count()).toBe(1);
  expect(await page.title()).toMatch(/^Out of date/);
  await screenshot('out-of-date');
  service.signal('SIGCONT');
  await shows('#verdict', 'Nothing is stuck');

  refdata.signal('SIGSTOP');
  await shows(SECURITY, /Out of date: no answer for|No answer/);
  expect(await page.locator('#verdict.ok').count()).toBe(0);
  await runCommand(['halt', 'IBM'], site.env);
  await shows('[data-source=risk]', /JOURNAL\s+v1\s/);
  refdata.signal('SIGCONT');
  await eventually(async () =>
    expect(await page.locator('.old, #verdict:not(.ok)').count()).toBe(0),
  );
});
