import { describe, expect, test, vi } from 'vitest';
import type { Env } from '../../support/command.js';
import { Endpoint } from '../../support/endpoint.js';
import { rawClient, requestHead } from '../../support/raw-client.js';
import { eventually, range } from '../../support/wait.js';
import { KIB, MIB, JSON_TYPE, TOO_LARGE, tooMany, serve, publisher, gate } from './publisher.js';

describe('a request', () => {
  test('may have a body of 64 KiB, and a larger one is refused before it has been sent', async () => {
    const { refdata } = await publisher();
    const body = '{"companyName":"x"}'.padEnd(64 * KIB);
    const put = (headers: Env) => requestHead('PUT /stocks/A', { ...JSON_TYPE, ...headers });

    const announced = put({ 'content-length': String(body.length + 1) });
    const endless = `${put({ 'transfer-encoding': 'chunked' })}ffffff\r\n${body} `;
    for (const unfinished of [announced, endless]) {
      expect(await (await rawClient(refdata, unfinished)).answer()).toMatchObject(TOO_LARGE);
    }
    expect((await refdata.put('/stocks/A', body)).status).toBe(200);
  });

  test('may nest 32 levels deep', async () => {
    const { refdata } = await publisher();
    const put = (depth: number) =>
      refdata.put(
        '/stocks/A',
        `{"companyName":"x","deep":${'['.repeat(depth - 1)}${']'.repeat(depth - 1)}}`,
      );
    for (const depth of [33, 30_000]) expect(await put(depth)).toMatchObject(TOO_LARGE);
    expect((await put(32)).status).toBe(200);
  });

  test('that never reaches a route is still refused with a code', async () => {
    const service = await serve(() => undefined);
    const answerTo = async (sent: string) => (await rawClient(service, sent)).answer();
    const padding = 'x'.repeat(17 * KIB);
    expect(await answerTo(requestHead('GET /healthz', { padding }))).toMatchObject(TOO_LARGE);
    expect(await answerTo('not http\r\n\r\n')).toMatchObject({ body: { code: 'INVALID_INPUT' } });
    await service.ok('GET', '/healthz');
  });
});

test('a record over 256 KiB is refused, and nothing is written', async () => {
  const { source, database } = await publisher();
  const write = (bytes: number) => {
    const empty = { ticker: 'A', companyName: 'x', notes: '' };
    const record = { ...empty, notes: 'n'.repeat(bytes - JSON.stringify(empty).length) };
    return source.write({ op: 'put', record }, 'test');
  };
  await expect(write(256 * KIB + 1)).rejects.toThrow('the limit is 262144');
  expect(await database.count('stocks')).toBe(0);
  expect(await write(256 * KIB)).toBe('created');
});

describe('an import', () => {
  const LIST = 'ticker,name\nIBM,International Business Machines\n';
  const head = (bytes: number, headers = {}) =>
    requestHead('POST /stocks/import', {
      'content-type': 'text/csv',
      'content-length': bytes,
      ...headers,
    });
  const load = (refdata: Endpoint) => refdata.post('/stocks/import', LIST);
  const loadsAgain = (refdata: Endpoint) =>
    eventually(async () => expect((await load(refdata)).status).toBe(200));

  test('over 64 MiB is refused before it has been sent, and gives up its place', async () => {
    const { refdata } = await publisher();
    for (let tries = 0; tries < 3; tries++) {
      const client = await rawClient(refdata, head(64 * MIB + 1));
      expect(await client.answer()).toMatchObject(TOO_LARGE);
    }
    await loadsAgain(refdata);
  });

  test('is refused while two are arriving, until one of them leaves', async () => {
    const { refdata } = await publisher();
    const stalled = await Promise.all(
      range(2).map(() => rawClient(refdata, head(MIB, { expect: '100-continue' }))),
    );
    for (const client of stalled) await client.answerBegun();

    expect(await load(refdata)).toMatchObject(tooMany('2 imports'));
    await refdata.putStock('A', 'Other writes go on');
    stalled[0]!.leave();
    await loadsAgain(refdata);
  });

  test('whose client has left keeps its place for as long as it holds its list', async () => {
    const { refdata, source } = await publisher();
    const batch = gate();
    const drain = vi.spyOn(source, 'drain').mockReturnValue(batch.opened);
    const closed = vi.fn();
    refdata.server.on('request', (_, response) => response.on('close', closed));
    const clients = await Promise.all(
      range(2).map(() => rawClient(refdata, head(LIST.length) + LIST)),
    );
    await eventually(() => expect(drain).toHaveBeenCalledTimes(2));
    for (const client of clients) client.leave();
    await eventually(() => expect(closed).toHaveBeenCalledTimes(2));

    drain.mockRestore();
    expect(await load(refdata)).toMatchObject(tooMany('2 imports'));
    batch.open();
    await loadsAgain(refdata);
  });

  test('has a deadline again once it is done, so that an unread report cannot keep its place', async () => {
    const { refdata } = await publisher();
    let timeoutMs: number | undefined;
    refdata.server.once('request', ({ socket }, response) =>
      response.prependListener('finish', () => (timeoutMs = socket.timeout)),
    );
    await load(refdata);
    expect(timeoutMs).toBe(90_000);
  });
});
