import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { DATABASES } from '../support/databases.js';
import { Site } from '../support/site.js';
import { range } from '../support/wait.js';
import { oldSite } from './old-system.js';

const origin = 'http://front-end.test:18093';

/** A stand-in for the people service, on loopback. */
async function peopleService(...known: string[]) {
  const people = {
    url: '',
    asked: [] as string[],
    fault: undefined as number | 'hang' | undefined,
  };
  const server = createServer((request, response) => {
    people.asked.push(request.url!);
    const name = new URL(request.url!, people.url).searchParams.get('LogonId')!;
    if (people.fault === 'hang') return;
    response.writeHead(people.fault ?? (known.includes(name) ? 200 : 404)).end('{}');
  });
  const stop = () => {
    server.close();
    server.closeAllConnections();
  };
  onTestFinished(stop);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  people.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return Object.assign(people, { stop });
}

test("TraderX's front end and trade service get their answers with no token, and no more", async () => {
  const people = await peopleService('user03');
  const { site, takeOver } = await oldSite({
    env: {
      AUTH_ANONYMOUS_ROLE: 'write',
      AUTH_TOKENS: 'ops:operator:s-ops',
      CORS_ALLOWED_ORIGINS: origin,
      PEOPLE_SERVICE_URL: people.url,
    },
  });
  await takeOver();
  const { accounts, refdata, gateway } = await site.startAll();

  const fromPage = async (method: string, path: string, body?: object) => {
    const service = path.startsWith('/stocks') ? refdata : accounts;
    const preflight = await service.call('OPTIONS', path, undefined, {
      origin,
      'access-control-request-method': method,
      'access-control-request-headers': 'content-type',
    });
    expect(preflight).toMatchObject({
      status: 204,
      headers: {
        'access-control-allow-origin': origin,
        'access-control-allow-headers': 'content-type',
        'access-control-allow-methods': expect.stringContaining(method),
      },
    });
    const headers = { origin, 'content-type': 'application/json' };
    const answer = await service.call(method, path, body, headers);
    expect(answer.headers['access-control-allow-origin']).toBe(origin);
    return answer.status === 200 ? answer.body : answer.status;
  };
  const user = (accountId: number, username: string) => ({ accountId, username });

  const renamed = { id: 22214, displayName: 'Renamed' };
  expect(await fromPage('POST', '/account/', renamed)).toEqual(renamed);
  const added = await fromPage('POST', '/account/', { displayName: 'Added' });
  expect(added).toEqual({ id: 65001, displayName: 'Added' });
  expect(await fromPage('GET', '/account/')).toEqual(expect.arrayContaining([renamed, added]));
  expect(await fromPage('GET', '/stocks')).toHaveLength(4);

  expect(await fromPage('GET', '/accountuser/65000')).toEqual(user(65000, 'user01'));
  expect(await fromPage('GET', '/accountuser/22214')).toBe(404);
  expect(await fromPage('POST', '/accountuser/', user(100, 'user03'))).toEqual(user(100, 'user03'));
  expect(await fromPage('POST', '/accountuser/', user(100, 'user03'))).toEqual(user(100, 'user03'));
  expect(await fromPage('POST', '/accountuser/', user(100, 'user04'))).toBe(404);
  expect(await fromPage('PUT', '/accountuser/', user(9, 'user04'))).toEqual(user(9, 'user04'));
  for (const method of ['POST', 'PUT']) {
    for (const id of [1, 2 ** 40]) {
      expect(await fromPage(method, '/accountuser/', user(id, 'user03'))).toBe(404);
    }
  }
  expect(await fromPage('GET', '/accountuser/')).toEqual([
    user(9, 'user04'),
    user(100, 'user03'),
    user(65000, 'user01'),
    user(65000, 'user02'),
  ]);

  for (const shape of ['/%/$', '//%/$', '/%//$']) {
    const path = (list: string, key: string) => shape.replace('%', list).replace('$', key);
    expect(await accounts.ok('GET', path('account', '22214'))).toEqual(renamed);
    expect((await refdata.ok('GET', path('stocks', 'BRK.B'))).companyName).toBe('Berkshire');
    expect((await accounts.get(path('account', '1'))).status).toBe(404);
    expect((await refdata.get(path('stocks', 'NONE'))).status).toBe(404);
  }

  const halt = { ticker: 'IBM', enabled: true, halted: true };
  const closed = await Promise.all([
    gateway.post('/risk/control/halt', halt),
    gateway.post('/risk/control/security', halt),
    gateway.post('/risk/control/account', { accountId: 22214, enabled: false }),
    refdata.post(`/feeds/security/findings/${'0'.repeat(16)}/adopt`),
    accounts.post('/feeds/account/epoch', { reason: 'x' }),
  ]);
  expect(closed.map(({ status }) => status)).toEqual(closed.map(() => 401));
  expect(await gateway.admit('IBM')).toBe('ACCEPTED');
  await gateway.ok('POST', '/risk/control/security', halt, { 'x-risk-control-token': 's-ops' });
  expect(await gateway.admit('IBM')).toBe('SECURITY_DISABLED');
});

test('the people service is asked for the exact name, and its failure is no verdict', async () => {
  const username = 'a&b=c #é+%';
  const people = await peopleService(username);
  const site = await Site.create('postgres', {
    env: { PEOPLE_SERVICE_URL: `${people.url}/base/` },
  });
  const accounts = await site.start('account');
  await accounts.ok('POST', '/accountuser/', { accountId: 11413, username });
  expect(people.asked).toEqual(['/base/People/GetPerson?LogonId=a%26b%3Dc%20%23%C3%A9%2B%25']);

  const expectUnavailable = async (why: RegExp) =>
    expect(
      (await accounts.post('/accountuser/', { accountId: 42422, username })).body,
    ).toMatchObject({
      statusCode: 503,
      code: 'SERVICE_UNAVAILABLE',
      message: expect.stringMatching(why),
    });
  for (const fault of [500, 401, 302]) {
    people.fault = fault;
    await expectUnavailable(new RegExp(`^the people service .* it answered ${fault}`));
  }
  people.fault = 'hang';
  await expectUnavailable(/no answer in 3000 ms/);
  people.stop();
  await expectUnavailable(/^the people service at .* is unavailable/);
  expect((await accounts.get('/accountuser/42422')).status).toBe(404);
});

describe.each(DATABASES)('account users on %s', (kind) => {
  test('are seeded once, and never onto an account that was there before', async () => {
    const site = await Site.create(kind);
    await site.database.script(`
      CREATE TABLE accounts (id INTEGER PRIMARY KEY, displayname VARCHAR(50));
      INSERT INTO accounts VALUES (22214, 'Real book');`);
    const [accounts] = await Promise.all([site.start('account'), site.start('account')]);
    const last = { accountId: 44044, username: 'sample-user-3' };
    expect(await accounts.ok('GET', '/accountuser')).toEqual([
      { accountId: 10031, username: 'sample-user-1' },
      last,
    ]);
    expect((await accounts.get(`/accountuser/${2 ** 40}`)).status).toBe(404);
    expect((await accounts.delete(`/account/${2 ** 40}`)).status).toBe(404);

    await accounts.ok('DELETE', '/account/10031');
    await accounts.ok('PUT', '/account/', { id: 10031, displayName: 'Another' });
    await accounts.stop();
    await accounts.start();
    expect(await accounts.ok('GET', '/accountuser')).toEqual([last]);
  });

  test('are listed across pages, checked by field, and in no feed', async () => {
    const site = await Site.create(kind, { env: { SEED: 'false' } });
    const accounts = await site.start('account');
    for (const id of [1, 2, 3]) await accounts.ok('PUT', '/account/', { id, displayName: 'x' });
    const users = [1, 2, 3].flatMap((accountId) =>
      range(700).map((n) => ({ accountId, username: `user${1000 + n}` })),
    );
    const values = users.map(({ accountId, username }) => `(${accountId}, '${username}')`);
    await site.database.query(
      `INSERT INTO accountusers VALUES (4, 'of no account'), ${values.join()}`,
    );
    const added = await accounts.ok('POST', '/accountuser/', { accountId: 3, username: 'zz' });
    expect(await accounts.ok('GET', '/accountuser/')).toEqual([...users, added]);

    for (const username of [' ', 'a\0', 'x'.repeat(256), null]) {
      const { body } = await accounts.post('/accountuser/', { accountId: 1, username });
      expect(body).toMatchObject({ statusCode: 400, message: expect.stringMatching(/^username/) });
    }
    expect((await accounts.head('account')).version).toBe(3);
  });
});
