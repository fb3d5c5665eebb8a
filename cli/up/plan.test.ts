import { expect, test } from 'vitest';
import { makePlan } from './plan.js';

const serversFor = (env: NodeJS.ProcessEnv) =>
  Object.fromEntries(makePlan(env).servers.map(({ kind, settings }) => [kind, settings]));

test('with no settings, every server is private and the ports are the usual ones', () => {
  expect(serversFor({ NATS_ADDRESS: '' })).toEqual({
    nats: ['NATS_ADDRESS'],
    postgres: ['ACCOUNT_DATABASE_URL', 'RISK_DATABASE_URL'],
    mariadb: ['REFDATA_DATABASE_URL'],
  });
  expect(makePlan({ PORT: '3000' }).services.map(({ port }) => port)).toEqual([
    18088, 18085, 18110, 18120, 18100,
  ]);
});

test('a private server supplies only what is given in no form', () => {
  expect(
    serversFor({
      NATS_BROKER_HOST: 'broker',
      ACCOUNT_DATABASE_URL: 'postgres://db/accounts',
      REFDATA_DATABASE_URL_FILE: 'url.txt',
    }),
  ).toEqual({ postgres: ['RISK_DATABASE_URL'] });
});

test.each([
  [{ ACCOUNT_SERVICE_URL: 'http://localhost:9001/' }, 'http://127.0.0.1:9001', '127.0.0.1'],
  [{ ACCOUNT_SERVICE_URL: 'http://[::1]:9001' }, 'http://[::1]:9001', '::1'],
  [{ HOST: '127.0.0.2' }, 'http://127.0.0.2:18088', '127.0.0.2'],
  [{ HOST: '0.0.0.0' }, 'http://127.0.0.1:18088', '0.0.0.0'],
])('%o places the account service', (env, url, host) => {
  expect(makePlan(env).services[0]).toMatchObject({ name: 'account', url, host });
});

test.each([
  [{ SUBSCRIBER_URL: 'http://gateway.example:18110' }, 'SUBSCRIBER_URL: expected a loopback URL'],
  [{ SUBSCRIBER_URL: '18110' }, 'SUBSCRIBER_URL: expected a URL'],
  [{ SUBSCRIBER_URL: 'http://localhost:0' }, 'SUBSCRIBER_URL: expected a port'],
  [{ SUBSCRIBER_URL: 'http://localhost:18088' }, 'ACCOUNT_SERVICE_URL and SUBSCRIBER_URL'],
  [{ HOST: 'laptop' }, 'HOST: expected a loopback address'],
])('%o is refused by name', (env, message) => {
  expect(() => makePlan(env)).toThrow(message);
});
