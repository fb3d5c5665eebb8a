import { expect, test } from 'vitest';
import { Settings } from '../runtime/settings.js';
import { openDatabase } from './database.js';
import { tlsWaysOf } from './tls.js';
import { hostsOf, readDatabaseUrl } from './url.js';

const read = (URL: string, more = {}) =>
  readDatabaseUrl(new Settings({ URL, ...more }), 'URL', ['postgres', 'mysql']);

test.each([
  ['postgres://u:p@a/d', ['a']],
  ['postgres://u:p,q@a:1/d?options=x,y', ['a:1']],
  ['postgres://u:p,q@a:1,b:2,c/d?target_session_attrs=read-write', ['a:1', 'b:2', 'c']],
  ['postgres://a,b:2', ['a', 'b:2']],
  ['postgres://u:p@[::1]:1,[fe80::2]/d', ['[::1]:1', '[fe80::2]']],
  ['postgres://u:p@%2Frun%2Fa:1,b/d', ['%2Frun%2Fa:1', 'b']],
  ['postgres:///d?host=a,::1&port=7', ['a:7', '[::1]:7']],
  ['postgres://x:9/d?host=a,b', ['a:9', 'b:9']],
  ['postgres://u:p@/d?host=a,b&port=7', ['a:7', 'b:7']],
  ['postgres://u:p@/d?host=/cloudsql/p:r:i&port=7', ['%2Fcloudsql%2Fp%3Ar%3Ai:7']],
  ['postgres://u:p@x:9/d?host=a', ['a:9']],
  ['postgres://u:p@x:9/d?host=', ['x:9']],
  ['mysql://u:p@a:1,b:2/d', ['a:1', 'b:2']],
])('%s has the hosts %j', (text, hosts) => {
  expect(hostsOf(read(text)).map(({ host }) => host)).toEqual(hosts);
});

test('dbname names the database, as it does for libpq', () => {
  expect(read('postgres://a/other?dbname=my%20db').pathname).toBe('/my%20db');
});

test('each host keeps the login, the database and the other parameters', () => {
  expect(hostsOf(read('postgres://u:p%40@a:1,b:2/d?schema=s')).map(String)).toEqual([
    'postgres://u:p%40@a:1/d?schema=s',
    'postgres://u:p%40@b:2/d?schema=s',
  ]);
});

test.each([
  ['postgres://h/d', {}, 'encrypted, plain'],
  ['mysql://h/d', { PGSSLMODE: 'require' }, 'encrypted, plain'],
  ['postgres://h/d?sslmode=prefer', {}, 'encrypted, plain'],
  ['postgres://h/d?sslmode=allow', {}, 'plain, encrypted'],
  ['postgres://h/d?sslmode=disable', { PGSSLMODE: 'require' }, 'plain'],
  ['postgres://h/d?sslmode=disable', { PGSSLROOTCERT: 'system' }, 'plain'],
  ['postgres://h/d?ssl-mode=DISABLED', { PGSSLROOTCERT: '/no/such/file' }, 'plain'],
  ['postgres://h/d?sslmode=require&sslmode=require', {}, 'encrypted'],
  ['postgres://h/d', { PGSSLMODE: 'verify-full' }, 'verified'],
  ['postgres://h/d', { PGSSLROOTCERT: 'system' }, 'verified'],
  ['postgres://h/d?sslrootcert=system', {}, 'verified'],
  ['postgres://h/d?sslrootcert=system', { PGSSLMODE: 'disable' }, 'verified'],
  ['postgres://h/d?sslmode=require', {}, 'encrypted'],
  ['mysql://h/d?ssl-mode=REQUIRED', {}, 'encrypted'],
  ['mysql://h/d?ssl-mode=VERIFY_IDENTITY', {}, 'verified'],
])('%s with %j is %s', (text, env, expected) => {
  const ways = tlsWaysOf(read(text, env)).map((tls) => {
    if (tls === undefined) return 'plain';
    return tls.verifyAuthority && tls.verifyName ? 'verified' : 'encrypted';
  });
  expect(ways.join(', ')).toBe(expected);
});

test.each([
  ['postgres://u:hunter2@a,,b/d', 'host 2: '],
  ['postgres://u:hunter2@a:1,b:x/d', 'host 2: '],
  ['postgres://u:hunter2@a:99999,b/d', 'host 1: '],
  ['postgres://u:hunter2@x/d?host=a,b,c&port=1,2', 'port: give one, or one for each of the 3'],
  ['postgres://u:hunter2,hunter2/hunter2@a,b/d', 'percent-encoded'],
  ['postgres://u:hunter2,hunter2?x=hunter2@a/d', 'host 1: '],
  ['postgres://u:hunter2@a,b/d?target_session_attrs=standby', 'target_session_attrs is "standby"'],
  ['postgres://u:hunter2@a/d?sslrootcert=system&sslmode=require', 'system needs verify-full'],
  ['postgres://u:hunter2@a/d?channel_binding=require&sslmode=disable', 'channel_binding: '],
  ['postgres://u:hunter2@a/d?channel_binding=yes', 'channel_binding is "yes"'],
  ['mysql://u:hunter2@a/d?ssl-mode=REQUIRED&sslmode=disable', 'ssl-mode or sslmode, not both'],
  ['postgres://u:hunter2@a/d?sslmode=require&sslmode=verify-full', 'sslmode has two values'],
  ['mysql://u:hunter2@a/d?ssl-mode=DISABLED&ssl-mode=REQUIRED', 'ssl-mode has two values'],
  ['postgres://u:hunter2@x/d?host=a&host=b', 'host has two values'],
  ['postgres://u:hunter2@a:1,b:2/d?host=c', 'host has two values'],
  ['postgres://u:hunter2@/d', 'expected a URL'],
  ['postgres://u:hunter2@a/d?hostaddr=10.0.0.1', 'hostaddr is not supported'],
  ['postgres://u:hunter2@a/d?gssencmode=require', 'gssencmode=require is not supported'],
  ['mysql://u:hunter2@a/d?oneWriter=1', 'oneWriter is "1"'],
])('%s stops the start, and shows no password', (URL, fault) => {
  const open = () => openDatabase(new Settings({ URL }), 'URL');
  expect(open).toThrow(expect.objectContaining({ code: 'INVALID_SETTING' }));
  expect(open).toThrow(fault);
  expect(open).toThrow(/^URL: (?!.*hunter2)/s);
});
