import { describe, expect, test } from 'vitest';
import { DATABASES } from '../support/databases.js';
import { readJournal, sha256 } from '../support/oracle.js';
import { Site } from '../support/site.js';
import { range } from '../support/wait.js';

describe.each(DATABASES)('the account routes on %s', (kind) => {
  async function start(env = {}) {
    const site = await Site.create(kind, { env });
    return { database: site.database, accounts: await site.start('account') };
  }

  test('serve the seed, with the checksum that TraderX expects', async () => {
    const { accounts } = await start();
    const list = await accounts.ok('GET', '/account/');
    expect(list.map(({ id }: any) => id)).toEqual([
      10031, 11413, 22214, 42422, 44044, 52355, 62654,
    ]);
    expect(await accounts.ok('GET', '//account//22214/')).toEqual({
      id: 22214,
      displayName: 'Test Account 20',
    });
    expect(await accounts.ok('GET', '/account/control-snapshot')).toEqual({
      schemaVersion: 1,
      sourceEpoch: 1,
      watermark: 7,
      count: 7,
      checksum: 'sha256:1825441c8981612b80c0dc86edd1720fe10eb1dc823e3d3d52a217c2e25d47c6',
      records: list,
    });
  });

  test('list by number, where keys sort as text', async () => {
    const { accounts } = await start({ SEED: 'false' });
    expect(await accounts.ok('GET', '/account')).toEqual([]);
    const ids = [9, 10, 100, Number.MAX_SAFE_INTEGER];
    for (const id of ids.toReversed())
      await accounts.ok('PUT', '/account', { id, displayName: 'é' });

    const records = ids.map((id) => ({ id, displayName: 'é' }));
    expect(await accounts.ok('GET', '/account')).toEqual(records);
    expect(await accounts.ok('GET', '/account/control-snapshot')).toMatchObject({
      records,
      checksum: `sha256:${sha256(ids.map((id) => `${id}:é;`).join(''))}`,
    });
  });

  test('upsert with POST and PUT alike, and add no entry for what is already there', async () => {
    const { accounts, database } = await start({ SEED: 'false' });
    for (const [method, displayName] of [
      ['POST', 'first'],
      ['PUT', 'first'],
      ['POST', 'second'],
      ['PUT', 'third'],
    ] as const) {
      const answer = await accounts.call(method, '/account/', { id: 7, displayName });
      expect(answer).toMatchObject({ status: 200, body: { id: 7, displayName } });
    }
    expect((await accounts.delete('/account/7')).status).toBe(204);
    expect((await accounts.delete('/account/7')).status).toBe(404);
    expect((await accounts.get('/account/7')).body).toEqual({
      statusCode: 404,
      error: 'Not Found',
      message: 'there is no account 7',
      code: 'NOT_FOUND',
    });

    await accounts.head('account');
    const journal = await readJournal(database, 'account');
    expect(journal.map(({ op, record }) => record?.displayName ?? op)).toEqual([
      'first',
      'second',
      'third',
      'delete',
    ]);
  });

  test('give each new account the next free id from 65000, and never one that was used', async () => {
    const site = await Site.create(kind);
    const copies = await Promise.all([site.start('account'), site.start('account')]);
    const create = async (id: unknown, copy = copies[0]) =>
      (await copy.ok('POST', '/account/', { id, displayName: 'same' })).id as number;

    await create(65001);
    expect([
      await create(undefined),
      await create(null),
      await create(0),
      await create(-1),
    ]).toEqual([65000, 65002, 65003, 65004]);
    await copies[0].ok('DELETE', '/account/65004');
    await create(65005);
    await copies[0].ok('DELETE', '/account/65005');
    const ids = await Promise.all(range(40).map((n) => create(null, copies[n % 2])));
    expect(ids.toSorted()).toEqual(range(40).map((n) => 65006 + n));
  });

  test('refuse bad input by its field', async () => {
    const { accounts } = await start();
    for (const [body, message] of [
      ['{"id":1}', /^displayName: /],
      ['{"id":"1","displayName":"x"}', /^id: /],
      ['{"id":1.5,"displayName":"x"}', /^id: /],
      ['{"id":9007199254740993,"displayName":"x"}', /9007199254740993.*"id"/],
      ['{"id":1,"id":2,"displayName":"x"}', /"id" appears twice/],
      ['{"id":1,"displayName":"a\\u0000b"}', /^displayName: must not contain NUL/],
      [JSON.stringify({ displayName: 'x'.repeat(513) }), /^displayName: .* 512/],
      ['{"id":', /^body: it is not JSON/],
      ['[]', /^body: /],
      ['', /^body: /],
      [Buffer.from('{"displayName":"\xe9"}', 'latin1'), /not UTF-8/],
    ] as const) {
      expect((await accounts.post('/account/', body)).body).toMatchObject({
        statusCode: 400,
        code: 'INVALID_INPUT',
        message: expect.stringMatching(message),
      });
    }
    expect((await accounts.get('/account/abc')).body.message).toBe('id: must be a whole number');
    expect((await accounts.head('account')).version).toBe(7);
  });
});
