import { expect, test } from 'vitest';
import { streamOf } from '../support/broker.js';
import { Site } from '../support/site.js';
import { haltRepair, makeDeadLetter, reconcileStocks } from '../support/trouble.js';
import { eventually } from '../support/wait.js';
import { openConsole, ROWS } from './browser.js';

const MARKUP = '<img src=x onerror="alert(1)"><script>alert(1)</script>';
const NASTY = `${MARKUP}\u001b[2J\u202eend`;
const SHOWN = `${MARKUP}\\u001b[2J\\u202eend`;
const AUTH_TOKENS = 'ana:operator:s-ana,bo:read:s-bo';
const bearer = (secret: string) => ({ authorization: `Bearer ${secret}` });

test("it says who is signed in, offers a read token no action, and shows users' text as text", async () => {
  const env = { AUTH_TOKENS, CONTROLFEED_TOKEN: 's-ana', REPAIR_MAX_ATTEMPTS: '1' };
  const site = await Site.create('mariadb', { env });
  const { refdata } = await site.publishers();
  const gateway = await site.start('subscriber');
  await eventually(async () => {
    const { replicas } = await refdata.ok(
      'GET',
      '/feeds/security/status',
      undefined,
      bearer('s-ana'),
    );
    expect(replicas).toMatchObject([{ streaming: true }]);
  });
  const id = await haltRepair(site, 'IBM', NASTY);
  await makeDeadLetter(site, MARKUP, `${NASTY} is no JSON`, NASTY);
  await makeDeadLetter(site, 'A\u0007B', '{}');
  await site.database.query(
    "INSERT INTO stocks_control_outbox (op, record_key, record, actor) VALUES ('put', 'MS', ?, ?)",
    [JSON.stringify({ ticker: 'MS', companyName: NASTY, [NASTY]: 1 }), NASTY],
  );
  await reconcileStocks(site);
  await gateway.ok(
    'POST',
    '/risk/control/halt',
    { ticker: 'C', halted: true, reason: NASTY },
    { ...bearer('s-ana'), 'x-risk-operator': MARKUP },
  );
  await (await streamOf(site)).publish(NASTY);

  const service = await site.start('console', { CONTROLFEED_TOKEN: 's-bo' });
  const { page, shows, signIn, textOf, button, go } = await openConsole(service.url);
  await shows('#verdict', /Enter a token/);
  await signIn('wrong');
  await shows('#verdict', /the token is not known/);
  expect(await textOf('#picture')).toBe('');
  await page.route('**/api/me', (route) => route.abort(), { times: 3 });
  await signIn('s-bo');
  await shows('#account', /^bo read\s+Sign out$/);

  const expectText = async () => {
    expect(await page.locator('main img, main script').count()).toBe(0);
    expect(`${await page.title()} ${await page.locator('main').textContent()}`).not.toMatch(
      /[\p{Cc}\u202e]/u,
    );
  };
  const inJson = SHOWN.replaceAll('"', '\\"');
  for (const [hash, ...texts] of [
    ['#/', MARKUP.slice(0, 10)],
    ['#/source?source=security', 'malformed', SHOWN],
    ['#/halts', SHOWN, `${MARKUP} (ana)`],
    ['#/records?source=security', inJson, SHOWN],
    ['#/records?source=security&key=MS', inJson, SHOWN],
    [`#/records?source=security&key=${encodeURIComponent(MARKUP)}`, MARKUP, 'withheld'],
    [`#/records?source=security&key=${encodeURIComponent(NASTY)}`, `has no key ${SHOWN}`],
    ['#/compare?source=security&from=10', inJson],
    ['#/findings?source=security', inJson, 'halted'],
    ['#/dead-letters?source=security', `${SHOWN} is no JSON`],
  ]) {
    await go(hash!);
    for (const text of texts) await shows('main', text);
    await expectText();
    const buttons = await page.locator('main button').allInnerTexts();
    expect(buttons.filter((name) => !['Show', 'Compare', 'Filter'].includes(name))).toEqual([]);
    expect(await page.getByRole('checkbox').count()).toBe(0);
  }

  for (const [path, body] of [
    [`/api/findings/security/${id}/resume`],
    [`/api/findings/security/${id}/adopt`],
    ['/api/controls/halt', { ticker: 'C', halted: false }],
    ['/api/controls/enable', { ticker: 'C', enabled: false }],
    ['/api/controls/account', { accountId: 22214, enabled: false }],
    ['/api/sources/security/revert/dry-run', { to: 1 }],
    ['/api/sources/security/revert', { to: 1, reason: 'no' }],
  ] as [string, object?][]) {
    expect((await service.post(path, body, bearer('s-bo'))).status).toBe(403);
  }
  expect((await service.get('/api/sources/security/erasures', bearer('s-bo'))).status).toBe(400);

  await button('Sign out').click();
  await shows('#verdict', /Enter a token/);
  expect(await textOf('#picture')).toBe('');
  await page.reload();
  await signIn('s-ana');
  await shows('#account', /^ana operator\s+Sign out$/);

  await go('#/halts');
  await button('Lift').click();
  await shows('dialog', SHOWN);
  await expectText();
  await go('#/findings?source=security&text=ibm');
  await eventually(async () => expect(await page.locator(ROWS).count()).toBe(1));
  await button('Adopt').click();
  await shows('dialog', inJson);
  await expectText();
  await button('Adopt 1 row').click();
  await shows('#notice', 'Adopted IBM');
  await go('#/records?source=security&key=IBM');
  await shows('[aria-label=History]', /\sana\s[^]*<img src=x[^]*\sseed\s/);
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

test('a console with no rules of its own goes by those of the sources, and shares nothing between tokens', async () => {
  const site = await Site.create('postgres');
  await site.start('refdata', { AUTH_TOKENS });
  const service = await site.start('console');
  expect(await service.ok('GET', '/api/me', undefined, bearer('s-bo'))).toEqual({
    name: 'bo',
    role: 'read',
  });
  expect((await service.get('/api/me')).status).toBe(401);

  const listing = '/api/sources/security/listing';
  expect((await service.get(listing, bearer('s-bo'))).body.entries).toHaveLength(10);
  expect((await service.get(listing)).status).toBe(401);
  const standing = async (headers = {}) =>
    (await service.get('/api/overview', headers)).body.sources[1].standing;
  await eventually(async () => expect(await standing(bearer('s-bo'))).toBeDefined());
  expect(await standing()).toBeUndefined();
});
