import { describe, expect, test } from 'vitest';
import { streamOf } from '../support/broker.js';
import { runCommand } from '../support/command.js';
import { DATABASES } from '../support/databases.js';
import { fold, readJournal } from '../support/oracle.js';
import { commit, insertStock } from '../support/plain-writer.js';
import { expectStreamWorks, SEEDED_STOCKS, Site, streaming } from '../support/site.js';
import { eventually, keepBusy, range } from '../support/wait.js';

describe.each(DATABASES)('a gateway over %s', (kind) => {
  test('admits by what REST and plain SQL wrote, and hears of it through the stream', async () => {
    const { site, accounts, refdata, gateway } = await (await Site.create(kind)).startAll();
    const becomes = (expected: string, ticker: string, accountId?: number) =>
      eventually(async () => expect(await gateway.admit(ticker, accountId)).toBe(expected));
    expect(await gateway.post('/risk/admit', { accountId: 22214, ticker: 'NEW' })).toMatchObject({
      status: 422,
      body: { decision: 'REJECTED', reason: 'UNKNOWN_SECURITY' },
    });
    expect(await gateway.admit('IBM', 7)).toBe('UNKNOWN_ACCOUNT');
    expect(await gateway.admit('SQL')).toBe('UNKNOWN_SECURITY');

    await refdata.ok('POST', '/stocks', { ticker: 'NEW', companyName: 'New' });
    await becomes('ACCEPTED', ' new ');
    await accounts.ok('POST', '/account/', { id: 7, displayName: 'Seven' });
    await becomes('ACCEPTED', 'IBM', 7);
    await refdata.ok('DELETE', '/stocks/NEW');
    await becomes('UNKNOWN_SECURITY', 'NEW');
    await site.database.script(`
      BEGIN;
      INSERT INTO stocks (ticker, company_name) VALUES ('SQL', 'Société');
      INSERT INTO stocks_control_outbox (op, record_key, record)
      VALUES ('put', 'SQL', '{"ticker":"SQL","companyName":"Société"}');
      COMMIT;`);
    await becomes('ACCEPTED', 'SQL');

    const version = SEEDED_STOCKS + 3;
    expect(await gateway.ok('GET', '/replica/security/SQL')).toEqual({
      record: { ticker: 'SQL', companyName: 'Société' },
      version,
      epoch: 1,
      watermark: version,
    });
    expect((await gateway.get('/replica/security/NEW')).status).toBe(404);
    expect((await gateway.get('/replica/nothing/NEW')).status).toBe(404);
    expect(await gateway.metric('replica_deltas_total', { via: 'stream' })).toBe(4);
    expect(await gateway.metric('replica_deltas_total', { via: 'journal' })).toBe(0);
  });

  test('sees with ?sync=true what was committed before, though no poll has', async () => {
    const site = await Site.create(kind, { env: { OUTBOX_POLL_INTERVAL_MS: '10000' } });
    const { gateway } = await site.startAll();
    for (const n of range(30)) {
      await commit(site.database, (client) => insertStock(client, `T/${n}`, 'x'));
      expect((await gateway.get(`/replica/security/T/${n}?sync=true`)).status).toBe(200);
    }
  });

  test('that starts while 32 clients write ends equal to the fold, with no quarantine', async () => {
    const site = await Site.create(kind);
    const { refdata } = await site.publishers();
    const stop = keepBusy(32, (client, turn) => {
      const ticker = `T${(client * 7 + turn) % 200}`;
      return turn % 5 === 4
        ? refdata.delete(`/stocks/${ticker}`)
        : refdata.putStock(ticker, `${client} ${turn}`);
    });
    await eventually(async () => expect((await refdata.head()).version).toBeGreaterThan(300));
    const gateway = await site.gateway();
    const { watermark } = await gateway.replica();
    await eventually(async () =>
      expect((await gateway.replica()).watermark).toBeGreaterThan(watermark + 500),
    );
    await stop();

    await site.converged(refdata, gateway);
    expect(await gateway.metric('replica_quarantine_total')).toBe(0);
    const { securities } = await gateway.ok('GET', '/risk/control/snapshot');
    const state = fold(await readJournal(site.database));
    for (const { ticker, sourceVersion } of securities)
      expect(sourceVersion).toBe(state.get(ticker)?.version);
  });

  test('keeps a halt through a rename, a re-bootstrap and a restart, as does a second', async () => {
    const { site, refdata, gateway } = await (await Site.create(kind)).startAll();
    const second = await site.gateway();
    const halt = { ticker: 'ibm', enabled: true, halted: true };
    const headers = { 'x-risk-operator': Buffer.from('Zoë').toString('latin1') };
    expect((await gateway.post('/risk/control/security', halt, headers)).status).toBe(204);
    expect(await gateway.admit('IBM')).toBe('SECURITY_DISABLED');
    await eventually(async () => expect(await second.admit('IBM')).toBe('SECURITY_DISABLED'));

    await refdata.putStock('IBM', 'Renamed');
    for (const source of ['security', 'risk']) await (await streamOf(site, source)).publish('junk');
    for (const copy of [gateway, second]) {
      await eventually(async () => expect(await copy.metric('replica_quarantine_total')).toBe(2));
    }
    await gateway.stop();
    await gateway.start();

    await site.converged(refdata, gateway, second);
    for (const copy of [gateway, second]) {
      expect([await copy.admit('IBM'), await copy.admit('MSFT')]).toEqual([
        'SECURITY_DISABLED',
        'ACCEPTED',
      ]);
      expect((await copy.ok('GET', '/risk/control/snapshot')).securities).toContainEqual({
        ticker: 'IBM',
        companyName: 'Renamed',
        enabled: true,
        halted: true,
        sourceVersion: SEEDED_STOCKS + 1,
      });
    }
    expect((await readJournal(site.database, 'risk'))[0]).toMatchObject({
      key: 'security:IBM',
      actor: 'Zoë',
    });
  });
});

describe('a gateway', () => {
  test('quarantines only the feed that has a bad message, tells its source why, and recovers', async () => {
    const site = await Site.create('postgres');
    const { refdata, gateway } = await site.startAll({ REPLICA_ID: 'gateway-1' });
    const stream = await streamOf(site);
    // With its source away, the quarantine lasts long enough to be looked at.
    await refdata.stop();
    await stream.publish('{"not":"a delta"}');

    await eventually(async () => expect((await gateway.replica()).state).toBe('quarantined'));
    expect((await gateway.get('/replica/security/IBM')).body.code).toBe('REPLICA_NOT_READY');
    expect(await gateway.post('/risk/admit', { accountId: 22214, ticker: 'IBM' })).toMatchObject({
      status: 503,
      body: { reason: 'CONTROL_STATE_STALE' },
    });
    expect(await gateway.ok('GET', '/risk/control/snapshot')).toMatchObject({
      ready: false,
      securities: [],
    });
    expect((await gateway.get('/readyz')).body.message).toBe('security is quarantined');
    expect((await gateway.get('/healthz')).status).toBe(200);
    expect((await gateway.get('/replica/account/22214')).status).toBe(200);
    await gateway.ok('POST', '/risk/control/account', { accountId: 10031, enabled: false });

    await refdata.start();
    await streaming(gateway);
    await expectStreamWorks(refdata, gateway);
    expect((await gateway.ok('GET', '/replica')).sources).toMatchObject({
      security: { bootstraps: 2, quarantines: 1 },
      account: { bootstraps: 1, quarantines: 0 },
    });
    expect(await gateway.admit('IBM', 10031)).toBe('ACCOUNT_DISABLED');
    await eventually(async () =>
      expect((await refdata.ok('GET', '/feeds/security/replicas')).replicas).toMatchObject([
        { id: 'gateway-1', lastQuarantine: { reason: 'malformed', message: '{"not":"a delta"}' } },
      ]),
    );
  });

  test('refuses reads once its source has been away for the bound, and not for good', async () => {
    const site = await Site.create('postgres');
    const { refdata, gateway } = await site.startAll({ MAX_STALENESS_MS: '2000' });
    await refdata.stop();
    await eventually(async () => expect((await gateway.replica()).state).toBe('stale'));
    expect(await gateway.admit('IBM')).toBe('CONTROL_STATE_STALE');
    expect(
      await gateway.metric('replica_staleness_seconds', { source: 'security' }),
    ).toBeGreaterThan(2);

    await refdata.start();
    await gateway.ready();
    expect(await gateway.replica()).toMatchObject({ bootstraps: 1, quarantines: 0 });
  });

  test('takes halts from the command, which leave a disabled security disabled', async () => {
    const { site, gateway } = await (await Site.create('postgres')).startAll();
    const run = async (...args: string[]) => (await runCommand(args, site.env)).stdout;

    expect(await run('halt', 'ibm')).toBe('IBM is halted.\n');
    expect(await gateway.admit('IBM')).toBe('SECURITY_DISABLED');
    await run('unhalt', 'IBM');
    expect(await gateway.admit('IBM')).toBe('ACCEPTED');
    await gateway.ok('POST', '/risk/control/security', {
      ticker: 'IBM',
      enabled: false,
      halted: true,
    });
    await run('unhalt', 'IBM');
    expect(await gateway.admit('IBM')).toBe('SECURITY_DISABLED');
    await run('halt', '--account', '22214');
    expect(await gateway.admit('MSFT')).toBe('ACCOUNT_DISABLED');
  });

  test('admits nothing for a key whose control is a dead letter', async () => {
    const { site, gateway } = await (await Site.create('postgres')).startAll();
    await site.database.query(
      `INSERT INTO risk_control_outbox (op, record_key, record)
       VALUES ('put', 'security:IBM', '{"ticker":"IBM","halted":"yes"}')`,
    );
    expect((await gateway.get('/replica/risk/security:IBM?sync=true')).status).toBe(409);
    expect(await gateway.admit('IBM')).toBe('RECORD_WITHHELD');
  });
});
