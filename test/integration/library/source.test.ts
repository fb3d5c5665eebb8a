import Fastify from 'fastify';
import { expect, onTestFinished, test } from 'vitest';
import { Surveyor } from '../../../services/console/survey.js';
import { createSource } from '../../../shared/publisher/public/source.js';
import { Settings } from '../../../shared/runtime/settings.js';
import { runCommand, scratchFile } from '../../support/command.js';
import { Endpoint } from '../../support/endpoint.js';
import { limits, limitsSite, runningLimits } from './limits.js';

const record = { desk: 'fx/rates', bookID: 1, maxQuantity: 5 };

test("the plugin serves a feed under a prefix, and leaves the caller's own routes alone", async () => {
  const { env, follow } = await limitsSite('mariadb');
  const source = createSource(limits, { env });
  const app = Fastify();
  onTestFinished(() => app.close());
  await app.register(source.plugin, { prefix: '/internal' });
  const body = { type: 'object', required: ['n'], properties: { n: { type: 'number' } } };
  app.post('/mine', { schema: { body } }, (request) => request.body);
  const url = await app.listen({ host: '127.0.0.1', port: 0 });

  await source.ready();
  await source.put(record, { actor: 'ana' });
  const replica = follow({ url: `${url}/internal` });
  await replica.ready();
  expect(replica.get(record)).toEqual(record);

  const surveyor = new Surveyor([limits], new Settings({ ...env, LIMITS_URL: `${url}/internal` }));
  onTestFinished(() => surveyor.close());
  expect((await surveyor.survey()).sources).toMatchObject([{ head: { version: 1 } }]);

  const server = new Endpoint(url);
  expect((await server.post('/mine', {})).body.code).toBe('FST_ERR_VALIDATION');
  expect((await server.post('/internal/feeds/limits/head', {})).body.code).toBe('INVALID_INPUT');
  const fromAfar = await app.inject({
    url: '/internal/feeds/limits/head',
    remoteAddress: '192.0.2.1',
  });
  expect(fromAfar.statusCode).toBe(403);

  await app.close();
  expect(source.isReady).toBe(false);
});

test('a source that cannot run says why, and does not end the process', async () => {
  const { env, database } = await limitsSite('postgres');
  await database.query('CREATE TABLE limits_control_outbox (other int)');
  const source = createSource(limits, { env });
  await expect(source.ready()).rejects.toMatchObject({ code: 'SCHEMA_INCOMPATIBLE' });
  expect(() => createSource(limits, { env: {} })).toThrow('LIMITS_DATABASE_URL: not set');
});

test('the record routes', async () => {
  const { source, replica } = await runningLimits('postgres');
  const server = new Endpoint(source.url);
  expect(await server.ok('PUT', '/records', record)).toEqual(record);
  expect(await server.ok('GET', '/records')).toEqual([record]);
  expect(await server.ok('GET', '/records/fx/rates%7C1')).toEqual(record);
  expect((await server.put('/records', { desk: 'x' })).body.message).toContain('bookID');
  expect((await server.put('/records', { ...record, desk: 'x'.repeat(41) })).status).toBe(422);
  for (const key of ['fx', 'fx%7Cone', 'fx%7C1%7C2']) {
    expect([
      (await server.get(`/records/${key}`)).status,
      (await server.delete(`/records/${key}`)).status,
    ]).toEqual([404, 404]);
  }
  expect((await server.delete('/records/fx%2Frates%7C1')).status).toBe(204);
  await replica.sync();
  expect([replica.size, replica.position?.version]).toEqual([0, 2]);
});

const ENTRY = new URL('../../../dist/shared/feed/public.js', import.meta.url).href;
const define = (options: string) =>
  `import { defineSource, z } from '${ENTRY}';
   export default [defineSource({ schema: z.object({ id: z.int() }), key: ['id'], table: { name: 't' }, ${options} })];`;

test.each([
  ['syntax error(', 'cannot load'],
  ['export const limits = { name: "limits" };', 'exports nothing that defineSource made'],
  [define('name: "Bad Name"'), 'must be up to 32 lower-case letters'],
  [define('name: "security"'), 'the name "security" is taken'],
  [define('name: "console"'), 'the name "console" is taken'],
  [define('name: "lake"'), 'the URL setting "LAKE_URL" is taken'],
  [define('name: "mine", tablePrefix: "stocks"'), 'the table prefix "stocks" is taken'],
])('a bad sources module is refused by name: %#', async (text, fault) => {
  const CONTROLFEED_SOURCES = await scratchFile(text, 'my sources.mjs');
  expect(await runCommand(['status'], { CONTROLFEED_SOURCES })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(new RegExp(`^controlfeed: CONTROLFEED_SOURCES: .*${fault}`)),
  });
});
