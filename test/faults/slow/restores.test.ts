import { describe, expect, test } from 'vitest';
import { freePort } from '../../../cli/local-servers/index.js';
import { streamOf } from '../../support/broker.js';
import { runCommand } from '../../support/command.js';
import { DATABASES } from '../../support/databases.js';
import { faultSite, startFaultSite } from '../../support/fault-site.js';
import { readJournal } from '../../support/oracle.js';
import { commit, insertStock } from '../../support/plain-writer.js';
import { expectStreamWorks, SEEDED_STOCKS, streaming } from '../../support/site.js';
import { eventually, range } from '../../support/wait.js';

describe.each(DATABASES)('a restore of %s', (kind) => {
  /** A backup at version 100, and a stream and a gateway at 120. */
  async function pastTheBackup() {
    const started = await startFaultSite(kind);
    const { site, refdata, gateway } = started;
    const { database } = site;
    const write = (prefix: string, count: number) =>
      commit(database, async (client) => {
        for (const n of range(count)) await insertStock(client, `${prefix}${n}`, 'x');
      });
    await write('KEPT', 100 - SEEDED_STOCKS);
    await refdata.head();
    const dump = await database.backUp();
    await write('LOST', 20);
    await site.converged(refdata, gateway);
    const stream = await streamOf(site);
    await eventually(async () => expect((await stream.last()).version).toBe(120));

    const expectRestoredHistory = async (size: number) => {
      const stocks = await site.converged(refdata, gateway);
      expect([stocks.size, stocks.has('LOST0'), stocks.has('NEW29')]).toEqual([size, false, true]);
      await streaming(gateway);
      await expectStreamWorks(refdata, gateway);
    };
    return { ...started, database, stream, dump, write, expectRestoredHistory };
  }

  test.each(['restarted', 'paused', 'running'])(
    'fault 3: begins a new epoch, with the relay %s',
    async (relay) => {
      const { site, refdata, database, dump, write, expectRestoredHistory } = await pastTheBackup();
      if (relay === 'restarted') await refdata.stop();
      if (relay === 'paused') refdata.signal('SIGSTOP');
      await database.restore(dump);
      await write('NEW', 30);
      if (relay === 'restarted') await refdata.start();
      if (relay === 'paused') refdata.signal('SIGCONT');

      await eventually(async () => expect((await refdata.head()).epoch).toBe(2));
      await expectRestoredHistory(130);
      const evidence = await site.database.query('SELECT content FROM stocks_control_evidence');
      expect(evidence.map(({ content }) => JSON.parse(content))).toMatchObject([
        { kind: 'epoch', lost: { epoch: 1, version: 120 }, to: { epoch: 2 } },
      ]);
    },
  );

  test.each(['restored', 'rebuilt from nothing'])(
    'fault 4: with the stream lost too, and the database %s, the probe finds the fork',
    async (how) => {
      const { site, refdata, gateway, database, stream, dump, write, expectRestoredHistory } =
        await pastTheBackup();
      await refdata.stop();
      await stream.manager.streams.delete(stream.name);
      if (how === 'restored') await database.restore(dump);
      else await database.recreateEmpty().then(() => runCommand(['migrate'], site.env));
      await write('NEW', 30);
      await refdata.start();

      await expectRestoredHistory(how === 'restored' ? 130 : 30 + SEEDED_STOCKS);
      expect((await refdata.head()).epoch).toBe(1);
      expect(
        await gateway.metric('replica_quarantine_total', { source: 'security', reason: 'fork' }),
      ).toBeGreaterThan(0);
    },
  );

  test('fault 24: leaves a halt in force, as does everything else', async () => {
    const site = await faultSite(kind);
    const riskSite = await faultSite(kind);
    site.env.RISK_DATABASE_URL = riskSite.database.url;
    const { refdata, gateway } = await site.startAll();
    const second = await site.gateway();
    const gateways = [gateway, second];
    const dump = await riskSite.database.backUp();

    await gateway.ok('POST', '/risk/control/security', {
      ticker: 'IBM',
      enabled: true,
      halted: true,
    });
    await gateway.ok('POST', '/risk/control/account', { accountId: 10031, enabled: false });
    await second.ok('GET', '/replica/risk/account:10031?sync=true');
    // Each look on the way must find IBM refused, for one reason or another.
    const stillHalted = async () => {
      const answers = new Set<string>();
      for (const copy of gateways) {
        await eventually(async () => {
          await copy.ok('GET', '/replica/risk/security:IBM?sync=true');
          const answer = await copy.admit('IBM');
          answers.add(answer);
          expect([answer, await copy.admit('MSFT', 10031)]).toEqual([
            'SECURITY_DISABLED',
            'ACCOUNT_DISABLED',
          ]);
        });
      }
      expect(answers).not.toContain('ACCEPTED');
    };

    await refdata.putStock('IBM', 'renamed');
    await refdata.ok('DELETE', '/stocks/IBM');
    await refdata.putStock('IBM', 'added again');
    await site.converged(refdata, ...gateways);
    await stillHalted();
    await (await streamOf(site)).publish('junk');
    await eventually(async () => expect((await second.replica()).bootstraps).toBe(2));
    await stillHalted();
    await gateway.kill();
    await gateway.start();
    await stillHalted();

    await riskSite.database.restore(dump);
    await stillHalted();
    const actors = (await readJournal(riskSite.database, 'risk')).map(({ actor }) => actor);
    expect(actors).toContain('gateway write-back');
    expect(actors).not.toContain('anonymous');
    gateways.push(await site.gateway());
    await stillHalted();
  });
});

test('a halt that was lifted while a gateway was quarantined is not written back', async () => {
  const { site, gateway } = await startFaultSite('postgres');
  const second = await site.gateway();
  await second.ok('POST', '/risk/control/halt', { ticker: 'IBM', halted: true });
  second.signal('SIGSTOP');
  await gateway.ok('POST', '/feeds/risk/epoch', { reason: 'drill' });
  await gateway.ok('POST', '/risk/control/halt', { ticker: 'IBM', halted: false });
  second.signal('SIGCONT');

  await eventually(async () => expect(await second.admit('IBM')).toBe('ACCEPTED'));
  expect((await second.replica('risk')).quarantines).toBeGreaterThan(0);
  expect(await second.metric('gateway_controls_written_back_total')).toBe(0);
});

test('fault 26: two databases on one stream never reach each other’s replicas', async () => {
  const ours = await startFaultSite('postgres');
  const { CONTROLFEED_NAMESPACE } = ours.site.env;
  const theirSite = await faultSite('mariadb');
  for (const name of ['account', 'refdata'] as const) {
    await (await theirSite.start(name, { PORT: String(await freePort()) })).stop();
  }
  theirSite.env.CONTROLFEED_NAMESPACE = CONTROLFEED_NAMESPACE;
  const theirs = await theirSite.startAll();
  // One seed gives one chain, so their next entry links to our replica's hash.
  expect(await theirs.refdata.head()).toEqual(await ours.refdata.head());

  const writeToBoth = async (round: number) => {
    for (const [writer, reader] of [
      [theirs, ours],
      [ours, theirs],
    ] as const) {
      const ticker = `${writer === ours ? 'OURS' : 'THEIRS'}${round}`;
      await writer.refdata.putStock(ticker, 'x');
      await eventually(() => writer.gateway.ok('GET', `/replica/security/${ticker}?sync=true`));
      expect((await reader.gateway.get(`/replica/security/${ticker}`)).status).not.toBe(200);
    }
  };
  const epochs = async () => [
    (await ours.refdata.head()).epoch,
    (await theirs.refdata.head()).epoch,
  ];
  for (const round of range(3)) await writeToBoth(round);
  // A start on the other's tail looks like a restore, and raises that epoch once.
  await theirs.refdata.stop();
  await theirs.refdata.start();
  await eventually(async () => expect(await epochs()).toEqual([1, 2]));
  for (const round of range(3)) await writeToBoth(3 + round);

  expect(await epochs()).toEqual([1, 2]);
  for (const { site, refdata, gateway } of [ours, theirs]) {
    await site.converged(refdata, gateway);
    expect(
      await refdata.metric('relay_foreign_messages_total', { cause: 'other-database' }),
    ).toBeGreaterThan(0);
  }
});
