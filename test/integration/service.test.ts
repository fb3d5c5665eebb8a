import { describe, expect, test } from 'vitest';
import { freePort } from '../../cli/local-servers/index.js';
import { runCommand, scratchFile } from '../support/command.js';
import { DATABASES } from '../support/databases.js';
import { renameStock } from '../support/plain-writer.js';
import { Site } from '../support/site.js';
import { eventually } from '../support/wait.js';

const bearer = (secret: string) => ({ authorization: `Bearer ${secret}` });
const AUTH_TOKENS = 'r:read:s-read,w:write:s-write,rec:reconciler:s-rec,ops:operator:s:op';
const stock = { ticker: 'NEW', companyName: 'New' };
const control = { accountId: 1, enabled: false };

describe('access', () => {
  test('goes by role, and the journal records whose token it was', async () => {
    const env = {
      AUTH_TOKENS_FILE: await scratchFile(`${AUTH_TOKENS}\n`),
      CONTROLFEED_TOKEN: 's-read',
    };
    const site = await Site.create('postgres', { env });
    const { refdata } = await site.publishers();
    const gateway = await site.start('subscriber');
    const statuses = async (headers = {}) =>
      [
        await refdata.get('/feeds/security/snapshot', headers),
        await gateway.post('/risk/admit', { accountId: 22214, ticker: 'IBM' }, headers),
        await refdata.put('/stocks/NEW', stock, headers),
        await gateway.post('/risk/control/account', control, headers),
      ].map(({ status }) => status);

    expect(await statuses()).toEqual([401, 401, 401, 401]);
    expect(await statuses(bearer('wrong'))).toEqual([401, 401, 401, 401]);
    expect(await statuses(bearer('s-read'))).toEqual([200, 200, 403, 403]);
    expect(await statuses(bearer('s-rec'))).toEqual([200, 200, 403, 403]);
    expect(await statuses(bearer('s-write'))).toEqual([200, 200, 200, 403]);
    expect(await statuses({ 'x-risk-control-token': 's:op', 'x-risk-operator': 'ana' })).toEqual([
      401, 401, 401, 204,
    ]);
    expect(await statuses(bearer('s:op'))).toEqual([200, 200, 200, 204]);

    const journal = async (service: typeof refdata, path: string) =>
      (await service.ok('GET', path, undefined, bearer('s-read'))).entries;
    expect(await journal(refdata, '/feeds/security/journal?key=NEW')).toMatchObject([
      { actor: 'w' },
    ]);
    expect(await journal(gateway, '/feeds/risk/journal')).toMatchObject([{ actor: 'ana (ops)' }]);
    expect(refdata.log + gateway.log).not.toMatch(/s-read|s-write|s:op/);
  });

  test('is needed on every documented route but health and metrics', async () => {
    const site = await Site.create('postgres', { env: { AUTH_TOKENS } });
    const open = new Set<string>();
    const all = new Set<string>();
    for (const name of ['account', 'refdata', 'subscriber'] as const) {
      const service = await (await site.copy(name)).launch();
      const { paths } = await service.ok('GET', '/openapi.json', undefined, bearer('s-read'));
      for (const [path, methods] of Object.entries<object>(paths)) {
        for (const method of Object.keys(methods)) {
          const { status } = await service.call(
            method.toUpperCase(),
            path.replace(/\{\w+\}/g, '1'),
          );
          all.add(`${method} ${path}`);
          if (status !== 401) open.add(path);
        }
      }
      const operations = Object.values<object>(paths).flatMap(Object.values);
      const ids = operations.map(({ operationId }) => operationId);
      expect(ids).toEqual([...new Set(ids)].filter((id) => /^[a-z]+[A-Z]\w*$/.test(id)));
      if (name === 'subscriber') expect(ids).toContain('getReplicaBySourceByKey');
      if (name === 'account') {
        expect(ids).toEqual(
          expect.arrayContaining(['getAccountById', 'postAccount', 'putAccount']),
        );
        const accountIds = Object.entries<object>(paths)
          .filter(([path]) => /^\/account.*\{id\}/.test(path))
          .flatMap(([, methods]) => Object.values(methods).map((one) => one.parameters[0].schema));
        expect(accountIds).toEqual(Array(3).fill({ type: 'integer', format: 'int64' }));
      }
      if (name === 'refdata') {
        const { schema } = paths['/stocks'].post.requestBody.content['application/json'];
        expect(schema.required).toEqual(['ticker', 'companyName']);
      }
    }
    expect([...open].sort()).toEqual(['/health', '/healthz', '/metrics', '/readyz']);
    expect([...all]).toEqual(
      expect.arrayContaining([
        'put /account/',
        'post /stocks/import',
        'get /replica/{source}/{key}',
      ]),
    );
  });

  test('can be given to anonymous clients, but not to a wrong token or a foreign page', async () => {
    const env = {
      AUTH_TOKENS,
      AUTH_ANONYMOUS_ROLE: 'write',
      CORS_ALLOWED_ORIGINS: 'https://app.example/',
    };
    const refdata = await (await Site.create('postgres', { env })).start('refdata');
    expect((await refdata.post('/stocks', stock, { host: 'refdata.internal' })).status).toBe(201);
    expect((await refdata.post('/stocks', stock, bearer('wrong'))).status).toBe(401);
    expect((await refdata.post('/stocks', stock, { origin: 'https://other.example' })).status).toBe(
      403,
    );
    expect((await refdata.post('/feeds/security/epoch', { reason: 'x' })).status).toBe(401);

    const allowed = async (origin: string) => {
      const headers = { origin, 'access-control-request-method': 'PUT' };
      return (await refdata.call('OPTIONS', '/stocks/NEW', undefined, headers)).headers[
        'access-control-allow-origin'
      ];
    };
    expect(await allowed('https://app.example')).toBe('https://app.example');
    expect(await allowed('https://other.example')).toBeUndefined();
  });

  test('with no rules is refused to foreign Host and Origin headers', async () => {
    const refdata = await (await Site.create('postgres')).start('refdata');
    const status = async (headers: Record<string, string>) =>
      (await refdata.get('/stocks', headers)).status;
    expect(await status({ host: 'localhost:1' })).toBe(200);
    expect(await status({ origin: refdata.url })).toBe(200);
    expect(await status({ host: '127.0.0.1.rebound.example' })).toBe(403);
    expect(await status({ origin: 'https://other.example' })).toBe(403);
    expect(await status({ origin: 'null' })).toBe(403);
  });
});

test('a bad setting stops the process with its name, and never shows a secret', async () => {
  const { env } = await Site.create('postgres');
  const cases = [
    [
      { REFDATA_DATABASE_URL: '' },
      /REFDATA_DATABASE_URL: not set; expected a URL that starts with postgres:/,
    ],
    [
      { REFDATA_DATABASE_URL: 'oracle://u:hunter2@127.0.0.1/x' },
      /REFDATA_DATABASE_URL: expected a URL/,
    ],
    [
      { REFDATA_DATABASE_URL: 'mysql://u:hunter2@127.0.0.1/x?ssl=true' },
      /REFDATA_DATABASE_URL: .*"ssl"/,
    ],
    [{ AUTH_TOKENS: 'a:read:ok,b:boss:hunter2' }, /AUTH_TOKENS: item 2: role: expected a role/],
    [{ AUTH_TOKENS_FILE: await scratchFile('\n') }, /AUTH_TOKENS_FILE: .* is empty/],
    [{ REFDATA_DATABASE_URL: 'postgres://localhost:/hunter2@127.0.0.1/x' }, /percent-encoded/],
    [{ HOST: '0.0.0.0' }, /HOST: .*loopback only/],
    [{ OUTBOX_POLL_INTERVAL_MS: '25ms' }, /OUTBOX_POLL_INTERVAL_MS: expected a whole number/],
    [{ STOCKS_SEED_FILE: await scratchFile('a,b\n1,2\n') }, /STOCKS_SEED_FILE: /],
  ] as const;
  for (const [bad, message] of cases) {
    const { code, stdout, stderr } = await runCommand(['serve', 'refdata'], {
      ...env,
      PORT: '0',
      ...bad,
    });
    expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
    expect(stdout + stderr).not.toContain('hunter2');
  }
});

describe.each(DATABASES)('a service on %s', (kind) => {
  test('stays alive without its servers, says why it is not ready, and logs no password', async () => {
    const site = await Site.create(kind);
    const wrong = Object.assign(new URL(site.database.url), { password: 'hunter2' });
    const closed = Object.assign(new URL(wrong), { port: await freePort() });
    for (const url of [wrong, closed]) {
      const env = {
        REFDATA_DATABASE_URL: url.href,
        NATS_ADDRESS: `nats://u:hunter2@${closed.host}`,
      };
      const refdata = await (await site.copy('refdata', env)).launch();
      await eventually(async () =>
        expect((await refdata.get('/readyz')).body.message).toContain('is unavailable'),
      );
      expect((await refdata.get('/healthz')).status).toBe(200);
      const { status, text } = await refdata.post('/stocks', stock);
      expect(status).toBe(503);
      expect(refdata.log).toContain('NATS is unavailable');
      expect(refdata.log + text).not.toContain('hunter2');
    }
  });

  test('finishes the write under way on SIGTERM, and exits with 0', async () => {
    const site = await Site.create(kind, { processes: true });
    const { refdata, gateway } = await site.startAll();
    const holder = await site.database.begin();
    await renameStock(holder, 'IBM', 'held');
    const write = refdata.put('/stocks/IBM', { companyName: 'last' });
    await eventually(async () => expect(await site.database.lockWaiters()).toBe(1));

    const stopped = refdata.stop();
    await eventually(() => expect(refdata.log).toContain('stopping'));
    await holder.query('ROLLBACK');
    expect((await write).status).toBe(200);
    await Promise.all([stopped, gateway.stop()]);
  });
});

test('every metric of the contract is there before anything has happened', async () => {
  const site = await Site.create('postgres');
  const gateway = await (await site.copy('subscriber')).launch();
  const source = 'security';
  for (const [name, labels] of [
    ['replica_ready', { source }],
    ['replica_source_watermark', { source }],
    ['replica_quarantine_total', { source, reason: 'snapshot-invalid' }],
    ['replica_deltas_total', { source, via: 'journal' }],
    ['outbox_unpublished_rows', { source: 'risk' }],
    ['outbox_publish_lag_seconds', { source: 'risk' }],
  ] as const) {
    expect(await gateway.metric(name, labels)).toBe(0);
  }
  expect(await gateway.metric('replica_staleness_seconds', { source })).toBeGreaterThan(0);
});
