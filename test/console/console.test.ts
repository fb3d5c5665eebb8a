import { expect, test } from 'vitest';
import { streamOf } from '../support/broker.js';
import { runCommand, scratchFolder } from '../support/command.js';
import { ownServer } from '../support/servers.js';
import { Site } from '../support/site.js';
import { haltRepair, makeDeadLetter, reconcileStocks } from '../support/trouble.js';
import { eventually } from '../support/wait.js';
import { openConsole } from './browser.js';

const SECURITY = '[data-source=security]';
const MARKUP = '<img src=x onerror="document.title=1"><script>alert(1)</script>';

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
  const { page, shows, textOf, screenshot, requested, errors } = await openConsole(service.url);

  await shows('#verdict', /^Nothing is stuck$/);
  await refdata.putStock('NVDA', 'Nvidia');
  await shows(
    SECURITY,
    /JOURNAL\s+v11\s[^]*STREAM\s+v11\s[^]*gateway-0\s+v11, at the head[^]*gateway-1\s+v11/,
  );
  await shows(SECURITY, /LAKE\s+v11\s+at the head\s+Delta version 1/);
  expect(await page.locator('.blocker').count()).toBe(0);
  await screenshot('healthy');

  await makeDeadLetter(site, 'IBM', '{"ticker":"IBM","companyName":null}');
  await reconcileStocks(site);
  await shows(`${SECURITY} .blocker`, /Stuck here\s+JOURNAL/);
  await screenshot('dead-letter');

  await nats.kill();
  await shows('#verdict', /NATS is down/);
  await shows(`${SECURITY} .blocker`, /Stuck here\s+STREAM\s+Down/);
  await screenshot('nats-down');

  await refdata.stop();
  await shows(`${SECURITY} .blocker`, /COMMIT\s+No answer/);
  expect(await textOf('#verdict code')).toBe('controlfeed serve refdata');
  await page.setViewportSize({ width: 400, height: 800 });
  await screenshot('narrow');

  await service.stop();
  await shows('#verdict', /No live picture/);
  expect(await page.locator('#picture.old').count()).toBe(1);
  expect(requested.filter((url) => !url.startsWith(service.url))).toEqual([]);
  expect(errors).toEqual([]);
});

test("it obeys the access rules, acts in the viewer's name, and shows users' text as text", async () => {
  const AUTH_TOKENS = 'ana:operator:s-ana,bo:read:s-bo';
  const env = { AUTH_TOKENS, CONTROLFEED_TOKEN: 's-ana', REPAIR_MAX_ATTEMPTS: '1' };
  const site = await Site.create('mariadb', { env });
  const { refdata } = await site.publishers();
  await site.start('subscriber');
  const asAna = { authorization: 'Bearer s-ana' };
  await eventually(async () => {
    const { replicas } = await refdata.ok('GET', '/feeds/security/status', undefined, asAna);
    expect(replicas).toMatchObject([{ streaming: true }]);
  });
  await haltRepair(site, 'IBM', MARKUP);
  await makeDeadLetter(site, MARKUP, `${MARKUP} is no JSON`);
  await (await streamOf(site)).publish(MARKUP);

  const service = await site.start('console', { CONTROLFEED_TOKEN: 's-bo' });
  const { page, shows, signIn, textOf, screenshot, errors } = await openConsole(service.url);
  await shows('#verdict', /Enter a token/);
  await signIn('wrong');
  await shows('#verdict', /the token is not known/);
  expect(await textOf('#picture')).toBe('');

  await signIn('s-bo');
  await shows('#quarantines', `malformed`);
  await shows('#quarantines pre', MARKUP);
  await shows('#dead-letters', `${MARKUP} is no JSON`);
  await page.getByRole('button', { name: 'Resume' }).click();
  await shows('#notice', /Could not resume.*needs the operator role/);
  await screenshot('findings');

  await signIn('s-ana');
  await page.getByRole('button', { name: 'Resume' }).click();
  await shows('#findings', /IBM.*open, attempts: 0/);
  page.once('dialog', (dialog) => void dialog.accept());
  await page.locator('#findings').getByRole('button', { name: 'Adopt' }).click();
  await shows('#notice', /Adopted/);
  await eventually(async () => expect(await textOf('#findings')).toBe(''));

  await page.getByLabel('Source').selectOption('security');
  await page.getByLabel('Key').fill('IBM');
  await eventually(async () => {
    await page.getByRole('button', { name: 'Show history' }).click();
    expect(await textOf('#entries')).toMatch(
      /put\s+seed\s+.*International[^]*put\s+ana\s+.*<img src=x/,
    );
  });
  await page.locator('#dead-letters').getByRole('button', { name: MARKUP }).click();
  await shows('#entries', /withheld/);

  expect(await page.locator('main img, main script').count()).toBe(0);
  expect(errors).toEqual([]);
});

test('an open console refuses foreign pages, and lends its own token to no one who may not act', async () => {
  const site = await Site.create('postgres');
  const open = await site.start('console');
  const act = '/api/findings/security/0123456789abcdef/adopt';
  expect((await open.post(act, undefined, { origin: 'http://other.example' })).status).toBe(403);
  expect((await open.get('/api/history?source=nope&key=K')).status).toBe(404);
  expect((await open.get('/')).headers['content-security-policy']).toContain("default-src 'none'");

  const viewing = await site.start('console', {
    AUTH_ANONYMOUS_ROLE: 'read',
    CONTROLFEED_TOKEN: 'op',
  });
  expect((await viewing.get('/api/status')).status).toBe(200);
  expect((await viewing.post(act)).status).toBe(401);
});
