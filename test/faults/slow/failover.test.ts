import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { freePort } from '../../../cli/local-servers/index.js';
import {
  BOUND,
  BOUND_MS,
  keepAdmitting,
  problemsOf,
  untilDiagnosed,
} from '../../support/bad-day.js';
import { streamOf } from '../../support/broker.js';
import { runCommand } from '../../support/command.js';
import { DATABASES, type DatabaseKind } from '../../support/databases.js';
import { testBroker } from '../../support/embedded.js';
import type { Endpoint } from '../../support/endpoint.js';
import { faultSite, startFaultSite } from '../../support/fault-site.js';
import { ownServer } from '../../support/servers.js';
import { copyOf, replicatedPair } from '../../support/standby.js';
import { eventually } from '../../support/wait.js';

const SUPERSEDED = { status: 503, body: { code: 'SUPERSEDED' } };

/** Only the stocks are on the pair. */
async function withStandby(kind: DatabaseKind) {
  const pair = await replicatedPair(kind);
  const { database } = await faultSite(kind, { databaseServerUrl: pair.primary.url });
  const promoted = database.on(pair.standby.url);
  const old = await startFaultSite(kind, { env: { REFDATA_DATABASE_URL: database.url, ...BOUND } });
  await old.refdata.putStock('SHARED', 'x');
  const { version } = await old.refdata.head();
  await eventually(async () => {
    expect(await promoted.count('stocks_control_journal')).toBe(version);
    expect(await promoted.count('stocks_source_epoch WHERE lineage IS NOT NULL')).toBe(1);
    // The new side can name only a replica whose report has reached it, and reports are saved behind the probes.
    expect(await promoted.count('stocks_control_replica')).toBe(1);
  });

  const port = String(await freePort());
  const newEnv = { REFERENCE_DATA_URL: `http://127.0.0.1:${port}` };
  const startNewSide = (env = {}) =>
    old.site.start('refdata', { PORT: port, REFDATA_DATABASE_URL: promoted.url, ...env });
  return { ...pair, ...old, database, promoted, newEnv, startNewSide };
}

async function expectFenced(refdata: Endpoint) {
  for (const answer of await Promise.all([
    refdata.get('/feeds/security/head'),
    refdata.post('/feeds/security/head', { id: 'r', acceptsPending: true }),
    refdata.get('/feeds/security/snapshot'),
    refdata.get('/feeds/security/snapshot', { 'cache-control': 'max-stale' }),
    refdata.get('/stocks/control-snapshot'),
    refdata.put('/stocks/LATE', { companyName: 'x' }),
    refdata.delete('/stocks/MSFT'),
    refdata.post('/feeds/security/resync', {}),
  ])) {
    expect(answer).toMatchObject(SUPERSEDED);
  }
  expect((await refdata.get('/readyz')).status).toBe(503);
}

describe.each(DATABASES)('a failover of %s', (kind) => {
  test.each(['has everything', 'is behind'])(
    'fault 28: when the standby %s, the old side stops, and stays so',
    { timeout: 180_000 },
    async (standing) => {
      const rig = await withStandby(kind);
      const { site, refdata, gateway, database, promoted, newEnv } = rig;
      await rig.promote();
      if (standing === 'is behind') {
        await refdata.putStock('LOST', 'x');
        await eventually(async () =>
          expect((await (await streamOf(site)).last()).key).toBe('LOST'),
        );
      }
      const stopAdmitting = keepAdmitting(gateway, 'IBM');
      const successor = await rig.startNewSide();
      const newGateway = await site.gateway(newEnv);
      await successor.ok('DELETE', '/stocks/IBM');
      const deletedMs = performance.now();

      // Both are primaries, and they differ.
      const ibm = "stocks WHERE ticker = 'IBM'";
      expect([await database.count(ibm), await promoted.count(ibm)]).toEqual([1, 0]);
      await database.query("UPDATE stocks SET company_name = 'still writable' WHERE ticker = 'MS'");
      await eventually(() => expectFenced(refdata));
      await eventually(async () => expect(await newGateway.admit('IBM')).toBe('UNKNOWN_SECURITY'));
      await sleep(deletedMs + BOUND_MS + 500 - performance.now());
      const refused = { answer: 'CONTROL_STATE_STALE', afterMs: deletedMs + BOUND_MS };
      expect((await stopAdmitting(refused)).since(deletedMs + BOUND_MS)).toEqual(
        new Set(['CONTROL_STATE_STALE']),
      );

      const [oldAddress, newAddress] = [database, promoted].map(({ url }) =>
        url.replace(/.*@/, ''),
      );
      const labels = { database: oldAddress!, successor: newAddress! };
      expect(await refdata.metric('source_superseded', labels)).toBe(1);
      expect(await untilDiagnosed(site.env, 'superseded')).toMatchObject({
        why: expect.stringMatching(`${oldAddress}.*${newAddress}`),
        command: 'controlfeed epoch bump security',
      });
      const fromNewSide = { ...site.env, ...newEnv, SUBSCRIBER_URL: newGateway.url };
      await untilDiagnosed(fromNewSide, 'old-primary-running');
      await untilDiagnosed(fromNewSide, 'replica-superseded');
      expect(JSON.stringify(await problemsOf(fromNewSide))).not.toMatch(/token/i);

      // With no one left to ask, only the old database's own record can hold it.
      const { epoch } = await successor.head();
      await Promise.all([successor.stop(), refdata.kill(), gateway.kill()]);
      await rig.primary.kill();
      await rig.primary.start();
      await Promise.all([refdata.launch(), gateway.launch()]);
      await eventually(() => expectFenced(refdata));
      await eventually(async () =>
        expect((await gateway.replica()).fault?.code).toBe('SUPERSEDED'),
      );
      expect(await gateway.admit('IBM')).toBe('CONTROL_STATE_STALE');
      await successor.start();
      expect((await successor.head()).epoch).toBe(epoch);
      expect(epoch).toBe(standing === 'is behind' ? 2 : 1);
      await successor.putStock('AFTER', 'x');
      await eventually(async () => expect(await newGateway.admit('AFTER')).toBe('ACCEPTED'));

      expect(
        (await runCommand(['epoch', 'bump', 'security', '--reason', 'back'], site.env)).code,
      ).toBe(0);
      await eventually(() => expectFenced(successor));
      await eventually(async () => expect(await gateway.admit('IBM')).toBe('ACCEPTED'));
      const kinds = await database.query(
        'SELECT kind FROM stocks_control_evidence ORDER BY number',
      );
      expect(kinds.map((row) => row.kind)).toEqual(['superseded', 'epoch']);
    },
  );

  test('fault 28: an old side that was down confirms no one when it comes back', async () => {
    const rig = await withStandby(kind);
    const { refdata, gateway } = rig;
    await refdata.kill();
    await rig.promote();
    await (await rig.startNewSide()).ok('DELETE', '/stocks/IBM');
    await gateway.kill();
    await gateway.launch();

    const stopAdmitting = keepAdmitting(gateway, 'IBM');
    await refdata.launch();
    await eventually(async () => expect((await gateway.replica()).fault?.code).toBe('SUPERSEDED'));
    expect((await stopAdmitting()).all).toEqual(new Set(['CONTROL_STATE_STALE']));
    expect(await rig.database.count("stocks_control_journal WHERE op = 'epoch'")).toBe(0);
  });
});

test('fault 28: with no broker between them, a replica that has met both carries the news', async () => {
  const rig = await withStandby('postgres');
  const { refdata } = rig;
  await rig.promote();
  const successor = await rig.startNewSide({
    CONTROLFEED_NAMESPACE: 'elsewhere' + rig.database.name.slice(5),
  });
  await eventually(async () =>
    expect(await rig.promoted.count('stocks_source_epoch WHERE term > 0')).toBe(1),
  );
  const probe = (to: Endpoint, claim?: string) =>
    to.post('/feeds/security/head', { id: 'r', claim });
  const ofOldSide = (await probe(refdata)).body.claim;

  await eventually(async () => {
    const { claim } = (await probe(successor, ofOldSide)).body;
    expect((await probe(refdata, claim.replace('"term":', '"term":1'))).status).toBe(200);
    expect(await probe(refdata, claim)).toMatchObject(SUPERSEDED);
  });
  await expectFenced(refdata);
  await successor.putStock('AFTER', 'x');
});

test('an answer that is forged, or is an echo, supersedes no one', async () => {
  const site = await faultSite('postgres');
  const forgeries = [
    (question: string) => question,
    (question: string) =>
      question.replace('"term":0', '"term":9').replace('"instance":"', '"instance":"x'),
    () => 'junk',
  ];
  let asked = 0;
  const subject = `${site.env.CONTROLFEED_NAMESPACE}.audit.security.primary`;
  testBroker(site.env).subscribeAlways(subject, (message) => {
    message.respond(forgeries[asked++ % forgeries.length]!(message.string()));
  });
  const refdata = await site.start('refdata');
  await eventually(() => expect(asked).toBeGreaterThan(forgeries.length));
  await refdata.putStock('A', 'x');
  expect(await refdata.metric('source_superseded')).toBe(0);
});

test('a copy of the files that was never promoted is named, until an operator chooses', async () => {
  const real = await ownServer('postgres');
  const site = await faultSite('postgres', { databaseServerUrl: real.url });
  const refdata = await site.start('refdata');
  await eventually(async () =>
    expect(await site.database.count('stocks_source_epoch WHERE lineage IS NOT NULL')).toBe(1),
  );
  await real.stop();
  const clone = await ownServer('postgres', { prepare: (dataDir) => copyOf(real, dataDir) });
  await real.start();
  const twin = await site.start('refdata', {
    REFDATA_DATABASE_URL: site.database.on(clone.url).url,
  });

  expect((await untilDiagnosed(site.env, 'two-primaries')).what).toContain(String(clone.port));
  expect(await refdata.metric('source_other_primary')).toBe(1);
  await refdata.ok('POST', '/feeds/security/epoch', { reason: 'this is the real one' });
  await eventually(() => expectFenced(twin));
  await eventually(async () => expect(await refdata.metric('source_other_primary')).toBe(0));
});
