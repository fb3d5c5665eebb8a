import { describe, expect, test } from 'vitest';
import { runCommand } from '../support/command.js';
import { readJournal } from '../support/oracle.js';
import { expectStreamWorks, Site } from '../support/site.js';
import { eventually, range } from '../support/wait.js';
import { JavaSubscriber } from './java-subscriber.js';
import { FEEDS, oldSite, tableOf } from './old-system.js';

const namesOfTables = async ({ database }: Site) =>
  (await database.query('SHOW TABLES')).map((row) => String(Object.values(row)[0])).sort();

async function findingsOf(site: Site) {
  const { stdout } = await runCommand(['reconcile', '--full', '--json'], site.env);
  const { findings, uncovered } = JSON.parse(stdout);
  expect(uncovered).toEqual([]);
  return findings as any[];
}

test('every row reaches the replica, nothing is seeded, and the reconciler is clean', async () => {
  const many = range(1200).map((n) => `('T${n}', 'name ${n}')`);
  const { site, database, old, takeOver } = await oldSite({
    rows: `INSERT INTO stocks VALUES ${many.join()};`,
  });
  await old.account.write(101, 'Never published');
  await old.security.write('IBM', 'Renamed, and never published');
  const business = 'CHECKSUM TABLE accounts, accountusers, trades, stocks';
  const before = await database.query(business);

  expect((await takeOver()).stdout).toContain('account: taken over, at version 6 of epoch 5');
  const { accounts, refdata, gateway } = await site.startAll();

  expect(await database.query(business)).toEqual(before);
  expect(await database.count('traderx_stocks_control_outbox WHERE NOT published')).toBe(1);
  expect(await site.converged(refdata, gateway)).toEqual(await tableOf(database, 'security'));
  const held = (await gateway.ok('GET', '/risk/control/snapshot')).accounts;
  expect(new Map(held.map((a: any) => [String(a.accountId), a.displayName]))).toEqual(
    await tableOf(database, 'account'),
  );
  expect(await gateway.admit('IBM', 101)).toBe('ACCEPTED');
  expect((await readJournal(database))[0]).toMatchObject({ op: 'epoch', epoch: 2, version: 1 });
  expect(await findingsOf(site)).toEqual([]);

  await eventually(async () =>
    expect(await old.account.stream.messages()).toMatchObject([
      { epoch: 4, accountId: 100 },
      ...range(6).map((n) => ({ epoch: 5, version: n + 1 })),
    ]),
  );
  await expectStreamWorks(refdata, gateway);
  for (const publisher of [accounts, refdata]) {
    expect(await publisher.metric('relay_foreign_messages_total')).toBe(0);
  }
  await eventually(async () => {
    const { stdout } = await runCommand(['doctor', '--json'], site.env);
    expect(JSON.parse(stdout).problems).toEqual([]);
  });

  // An old publisher that is still running can write nothing, and is noticed if it publishes.
  await expect(old.security.write('LATE', 'x')).rejects.toThrow(/Unknown column/);
  expect((await refdata.get('/stocks/LATE')).status).toBe(404);
  await old.security.stream.publish({ epoch: 1, version: 2, ticker: 'IBM', companyName: 'x' });
  await eventually(async () =>
    expect(await refdata.metric('relay_foreign_messages_total')).toBe(1),
  );

  expect((await takeOver()).stdout).toContain('account: taken over already');
  expect(await accounts.head('account')).toMatchObject({ epoch: 5, version: 6 });
});

test('a running Java subscriber follows through the takeover, the way back, and a second takeover', async () => {
  const { site, database, old, migrate, takeOver } = await oldSite();
  const feeds = ['account', 'security'] as const;
  const [account, security] = feeds.map(
    (feed) => new JavaSubscriber(feed, old[feed].stream, () => old[feed].snapshot()),
  );
  const java = { account: account!, security: security! };
  const inStep = (epochs: Record<string, number>) =>
    eventually(async () => {
      for (const feed of feeds) {
        const names = await tableOf(database, feed);
        names.delete('zz z');
        expect(java[feed]).toMatchObject({ ready: true, epoch: epochs[feed] });
        expect(java[feed].names).toEqual(names);
      }
    });
  await inStep({ account: 4, security: 1 });
  // It sorts last and is withheld, so the newest delta is one that the subscriber cannot decode.
  await old.security.write('zz z', 'Withheld');
  await old.security.write('NVDA', 'Never published');
  await old.account.write(100, 'Renamed, and never published');

  await takeOver();
  const ours = { account: await site.copy('account'), security: await site.copy('refdata') };
  const startOurs = async () => {
    for (const feed of feeds) {
      java[feed].snapshot = () => ours[feed].ok('GET', FEEDS[feed].path);
      await ours[feed].start();
    }
  };
  java.security.halted.add('IBM');
  await startOurs();
  await inStep({ account: 5, security: 2 });
  expect(java.security.halted).toEqual(new Set());

  await ours.account.ok('POST', '/account/', { displayName: 'Added' });
  await ours.account.ok('POST', '/account/', { id: 22214, displayName: 'Renamed' });
  await ours.account.ok('POST', '/account/', { id: 65005, displayName: 'Chosen id' });
  await inStep({ account: 5, security: 2 });
  expect(java.account.counts).toEqual({ bootstraps: 2, applied: 3, undecodable: 0 });
  await database.query("DELETE FROM stocks WHERE ticker = 'zz z'");
  await ours.security.putStock('ORCL', 'Added');
  await ours.security.putStock('IBM', 'Renamed');
  await inStep({ account: 5, security: 2 });

  await Promise.all(feeds.map((feed) => ours[feed].stop()));
  expect(await migrate('--to-traderx')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("account: TraderX's again, at epoch 6; ours are retired_6_*"),
  });
  expect((await migrate('--to-traderx')).stdout).toContain("security: TraderX's already");
  expect(await database.count('retired_6_account_control_journal')).toBe(8);
  expect(await database.count('account_control_outbox WHERE NOT published')).toBe(1);
  for (const feed of feeds) {
    java[feed].snapshot = () => old[feed].snapshot();
    await old[feed].publish();
  }
  await inStep({ account: 6, security: 3 });
  const [{ id }] = await database.query('SELECT NEXTVAL(accounts_seq) AS id');
  expect(id).toBeGreaterThan(65005);
  await old.account.write(id, 'Added by TraderX');
  await old.security.write('IBM', 'Renamed by TraderX');
  await Promise.all(feeds.map((feed) => old[feed].publish()));
  await inStep({ account: 6, security: 3 });

  await takeOver();
  await startOurs();
  await inStep({ account: 7, security: 4 });
  const stocks = await site.converged(ours.security, await site.gateway());
  expect(stocks.get('IBM')).toBe('Renamed by TraderX');
  expect(await ours.security.metric('relay_foreign_messages_total')).toBe(0);
});

describe('nothing is changed', () => {
  test('by an ordinary start or migration, which stops and names the command, or by a dry run', async () => {
    const { site, migrate } = await oldSite({ rows: "INSERT INTO stocks VALUES ('aapl', 'x');" });
    const before = await namesOfTables(site);
    const env = { ...site.env, PORT: '0' };
    for (const result of await Promise.all([
      migrate(),
      runCommand(['serve', 'account'], env),
      runCommand(['serve', 'refdata'], { ...env, MIGRATE_ON_START: 'false' }),
    ])) {
      expect(result).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('run `controlfeed migrate --from-traderx`'),
      });
    }
    expect(await migrate('--from-traderx', '--dry-run')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('account: TraderX is at epoch 4; rows: 4'),
      stderr: expect.stringMatching(/"aapl" stays in the table, and is withheld: .*upper case/),
    });
    expect((await migrate('--dry-run')).code).toBe(2);
    expect((await migrate('--from-traderx', '--to-traderx')).code).toBe(2);
    expect(await namesOfTables(site)).toEqual(before);
  });

  test.each([
    ['ALTER TABLE stocks ENGINE=MyISAM', 'must use InnoDB'],
    ['CREATE TABLE stocks_control_journal (n INT)', 'rename or drop stocks_control_journal'],
    ['CREATE TABLE traderx_stocks_source_epoch (n INT)', 'or drop traderx_stocks_source_epoch'],
    ['ALTER TABLE stocks_source_epoch ADD other INT', "neither TraderX's nor ours"],
    ['DROP TABLE stocks_source_epoch, stocks_control_outbox', 'REFDATA_DATABASE_URL leads to no'],
  ])('in either source, if one cannot be taken over: %s', async (damage, fault) => {
    const { site, database, migrate } = await oldSite();
    await database.query(damage);
    const before = await namesOfTables(site);
    expect(await migrate('--from-traderx')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(fault),
    });
    expect(await namesOfTables(site)).toEqual(before);
  });
});

test('a null name is the empty name everywhere, even one that becomes null later', async () => {
  const { site, database, takeOver } = await oldSite();
  await takeOver();
  const { accounts, refdata, gateway } = await site.startAll();
  const expectEmpty = async (id: number) => {
    const account = { id, displayName: '' };
    expect(await accounts.ok('GET', `/account/${id}`)).toEqual(account);
    expect(await accounts.ok('GET', '/account/')).toContainEqual(account);
    expect((await accounts.ok('GET', FEEDS.account.path)).records).toContainEqual(account);
    const { record } = await gateway.ok('GET', `/replica/account/${id}?sync=true`);
    expect(record).toEqual({ accountId: id, displayName: '' });
    expect(await findingsOf(site)).toEqual([]);
  };
  await expectEmpty(9);
  expect(await refdata.ok('GET', '/stocks/NONAME')).toEqual({ ticker: 'NONAME', companyName: '' });
  const head = await accounts.head('account');
  await accounts.ok('PUT', '/account/', { id: 9, displayName: '' });
  expect(await accounts.head('account')).toEqual(head);

  await database.query('UPDATE accounts SET displayname = NULL WHERE id = 100');
  const findings = await findingsOf(site);
  expect(findings).toMatchObject([{ store: 'table', class: 'digest-mismatch', key: '100' }]);
  await accounts.ok('POST', `/feeds/account/findings/${findings[0].id}/adopt`);
  await expectEmpty(100);
});

test('a row that cannot be a record is kept and withheld, and can be mended', async () => {
  const { site, database, takeOver } = await oldSite({
    rows: `INSERT INTO stocks VALUES ('aapl', 'Apple'), ('BRK?A', 'x'); INSERT INTO accounts VALUES (0, 'x');`,
  });
  const { stderr } = await takeOver();
  expect(stderr.match(/"[^"]+"(?= stays)/g)).toEqual(['"0"', '"aapl"', '"BRK?A"']);
  const { refdata, gateway } = await site.startAll();
  expect(await database.count('stocks')).toBe(6);
  expect((await gateway.get('/replica/security/aapl')).status).toBe(409);
  expect(await gateway.admit('aapl')).toBe('UNKNOWN_SECURITY');
  expect((await refdata.put('/stocks/AAPL', { companyName: 'Other' })).status).toBe(409);
  expect((await findingsOf(site)).map(({ key }) => key).sort()).toEqual(['0', 'BRK?A', 'aapl']);

  await database.script(`
    BEGIN;
    UPDATE stocks SET ticker = 'AAPL' WHERE ticker = 'aapl';
    INSERT INTO stocks_control_outbox (op, record_key, record)
    VALUES ('delete', 'aapl', NULL), ('put', 'AAPL', '{"ticker":"AAPL","companyName":"Apple"}');
    COMMIT;`);
  await eventually(async () => expect(await gateway.admit('aapl')).toBe('ACCEPTED'));
  expect((await findingsOf(site)).map(({ key }) => key).sort()).toEqual(['0', 'BRK?A']);
});

test.each(['latin1', 'utf8mb3'])('%s columns refuse what they cannot hold', async (charset) => {
  const { site, database, takeOver } = await oldSite({ charset });
  await takeOver();
  const { accounts, refdata, gateway } = await site.startAll();
  expect((await gateway.ok('GET', '/replica/account/65000')).record.displayName).toBe('Société');

  const refusals = await Promise.all([
    ...['🙂', 'x'.repeat(51), `${'x'.repeat(50)} `].flatMap((displayName) =>
      [100, 200].map((id) => accounts.put('/account/', { id, displayName })),
    ),
    accounts.put('/account/', { id: 2 ** 31, displayName: 'x' }),
    refdata.put(`/stocks/${'A'.repeat(17)}`, { companyName: 'x' }),
    refdata.put(`/stocks/${encodeURIComponent('𠀀')}`, { companyName: 'x' }),
    ...['x'.repeat(16), '🙂'].map((username) =>
      accounts.put('/accountuser/', { accountId: 100, username }),
    ),
  ]);
  expect(refusals.map(({ status }) => status)).toEqual(refusals.map(() => 422));
  await accounts.ok('PUT', '/account/', { id: 100, displayName: 'Room for a space ' });
  expect((await accounts.get(`/account/${2 ** 31}`)).status).toBe(404);
  expect((await accounts.delete(`/account/${2 ** 31}`)).status).toBe(404);
  expect((await refdata.get(`/stocks/${encodeURIComponent('𠀀')}`)).status).toBe(404);
  for (const id of [22214, 65000]) {
    expect((await accounts.delete(`/account/${id}`)).body.code).toBe('ROW_REFERENCED');
  }
  expect(await database.count('accountusers')).toBe(2);

  const list = `Symbol,Name\nIBM,🙂\nMSFT,🙂\nLONG,${'x'.repeat(121)}\n𠀀,x\nNESN,Nestlé\n`;
  const report = await refdata.ok('POST', '/stocks/import', list);
  expect(report.created).toBe(1);
  expect(report.rejected.map(({ line }: any) => line)).toEqual([2, 3, 4, 5]);
  expect(await findingsOf(site)).toEqual([]);

  await database.query(
    "INSERT INTO stocks_control_outbox (op, record_key) VALUES ('delete', '𠀀')",
  );
  await refdata.head();
  expect(await findingsOf(site)).toEqual([]);
});

test('new ids come from accounts_seq, beside any other program that draws from it', async () => {
  const { site, database, takeOver } = await oldSite({
    rows: `SELECT SETVAL(accounts_seq, 70000); INSERT INTO accounts VALUES (70001, 'In the way');`,
  });
  await takeOver();
  const accounts = await site.start('account');
  const create = async () => (await accounts.ok('POST', '/account/', { displayName: 'x' })).id;
  const draw = async () => (await database.query('SELECT NEXTVAL(accounts_seq) AS id'))[0].id;
  expect(await create()).toBe(70002);
  const ids = await Promise.all(range(40).map((n) => (n % 2 === 0 ? create() : draw())));
  expect(new Set(ids).size).toBe(40);
  expect(Math.min(...ids)).toBeGreaterThan(70002);
});
