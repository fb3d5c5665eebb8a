/** What can stand between a replica that is starting and its first answer. */
import { rm, writeFile } from 'node:fs/promises';
import { describe, expect, test } from 'vitest';
import { freePort } from '../../../cli/local-servers/index.js';
import { flood, problemsOf, untilDiagnosed } from '../../support/bad-day.js';
import { runCommand, scratchFolder } from '../../support/command.js';
import { DATABASES } from '../../support/databases.js';
import { faultSite } from '../../support/fault-site.js';
import { Site } from '../../support/site.js';
import { moduleOf } from '../../support/table-rig.js';
import { reconcileStocks } from '../../support/trouble.js';
import { eventually, range } from '../../support/wait.js';

const SNAPSHOT = '/feeds/security/snapshot';
const LATEST = 'stocks_control_latest';

const DAMAGE = {
  IBM: `UPDATE ${LATEST} SET record = '{"companyName":"Forged","ticker":"IBM"}' WHERE record_key = 'IBM'`,
  ZZZ: `INSERT INTO ${LATEST} VALUES ('ZZZ', 1, 'put', '{"companyName":"Forged","ticker":"ZZZ"}', '')`,
  MSFT: `DELETE FROM ${LATEST} WHERE record_key = 'MSFT'`,
  MS: `UPDATE ${LATEST} SET version = version - 1 WHERE record_key = 'MS'`,
};

describe.each(DATABASES)('on %s', (kind) => {
  async function start(rows = 0) {
    const site = await Site.create(kind);
    const { refdata } = await site.publishers();
    if (rows > 0) await flood(site.database, kind, { rows });
    await eventually(() => refdata.head());
    const latest = () => site.database.query(`SELECT * FROM ${LATEST} ORDER BY record_key`);
    const mended = async () =>
      (
        await site.database.query(
          "SELECT content FROM stocks_control_evidence WHERE kind = 'latest-mended' ORDER BY number",
        )
      ).flatMap(({ content }) => JSON.parse(content).keys);
    return { site, database: site.database, refdata, latest, mended };
  }

  test.each([0, 15_000])(
    'fault 35: a damaged latest is never served, and is mended, with %i more rows',
    async (rows) => {
      const { site, database, refdata, latest, mended } = await start(rows);
      const sound = await latest();
      for (const [at, damage] of Object.values(DAMAGE).entries()) {
        expect(await database.query(damage)).toEqual([{ affected: 1 }]);
        const gateway = await site.gateway();
        await site.converged(refdata, gateway);
        expect(await gateway.replica()).toMatchObject({ bootstraps: 1, quarantines: 0 });
        await gateway.stop();
        await eventually(async () =>
          expect(await mended()).toEqual(Object.keys(DAMAGE).slice(0, at + 1)),
        );
        expect(await latest()).toEqual(sound);
      }
      expect(await refdata.metric('latest_mended_rows_total')).toBe(4);
      await untilDiagnosed(site.env, 'latest-mended');
    },
  );

  test("fault 35: nor is it in TraderX's snapshot, and even an empty one is rebuilt", async () => {
    const { database, refdata, latest } = await start(1200);
    const [sound, snapshot] = [await latest(), await refdata.ok('GET', '/stocks/control-snapshot')];
    await database.query(`DELETE FROM ${LATEST}`);
    expect(await refdata.ok('GET', '/stocks/control-snapshot')).toEqual(snapshot);
    await eventually(async () => expect(await latest()).toEqual(sound));
  });

  test('fault 35: damage that no snapshot would show is mended once a reconciler has met it', async () => {
    const { site, database, mended } = await start();
    await database.query(`UPDATE ${LATEST} SET digest = 'x' WHERE record_key = 'IBM'`);
    expect((await reconcileStocks(site)).uncovered).toMatchObject([{ store: 'table' }]);
    await eventually(async () => expect(await mended()).toEqual(['IBM']));
    expect((await reconcileStocks(site)).uncovered).toEqual([]);
  });

  test.each([
    ['lacks an entry', "DELETE FROM stocks_control_journal WHERE record_key = 'MS'"],
    [
      'has a changed entry',
      "UPDATE stocks_control_journal SET op = 'delete' WHERE record_key = 'MS'",
    ],
    [
      'has an entry made to look like a delete',
      "UPDATE stocks_control_journal SET op = 'delete', record = NULL, digest = '' WHERE record_key = 'MS'",
    ],
    ...Object.entries({
      empty: "''",
      'that of a later entry': "'NEWER'",
      ...(kind !== 'postgres' && { 'not UTF-8': "X'4DD3'" }),
    }).map(([what, key]) => [
      `has an entry whose key is now ${what}`,
      `UPDATE stocks_control_journal SET record_key = ${key} WHERE record_key = 'MS'`,
    ]),
  ])('fault 35: a journal that %s is not copied into latest, or served', async (_, damage) => {
    const { site, database, refdata, latest } = await start();
    await refdata.putStock('NEWER', 'x');
    await refdata.head();
    await database.script(`${DAMAGE.IBM}; ${damage}`);
    const damaged = await latest();
    expect(await refdata.get(SNAPSHOT)).toMatchObject({
      status: 503,
      body: { code: 'JOURNAL_INCONSISTENT' },
    });
    await untilDiagnosed(site.env, 'journal-damaged');
    expect(await latest()).toEqual(damaged);
  });

  test('fault 35: an entry that is hidden by its key is noticed, even before the first audit', async () => {
    const { site, database, refdata, latest } = await start();
    const sound = await latest();
    await database.script(`UPDATE stocks_control_journal SET record_key = '' WHERE record_key = 'MS';
      UPDATE stocks_source_epoch SET sum_offset = NULL`);
    expect((await refdata.get(SNAPSHOT)).body.code).toBe('JOURNAL_INCONSISTENT');
    await untilDiagnosed(site.env, 'journal-damaged');
    expect(await latest()).toEqual(sound);
  });

  test.each([
    ["the head's sum", DAMAGE.MSFT],
    ['the versions in latest', `${DAMAGE.IBM}; UPDATE stocks_source_epoch SET sum_offset = NULL`],
  ])(
    'fault 35: with %s as witness, damage to an entry long replaced stops no snapshot',
    async (_, damage) => {
      const { database, refdata } = await start();
      await database.query(
        "UPDATE stocks_control_journal SET digest = 'x' WHERE record_key = 'MS'",
      );
      await refdata.putStock('MS', 'Renamed');
      const sound = (await refdata.get(SNAPSHOT)).text;
      expect(sound).toContain('Renamed');
      await database.script(damage);
      expect((await refdata.get(SNAPSHOT)).text).toBe(sound);
    },
  );
});

test('fault 36: the 1,001st replica works, and only the list is bounded', async () => {
  const site = await Site.create('postgres');
  const { refdata } = await site.publishers();
  for (const n of range(1000)) await refdata.ok('POST', '/feeds/security/head', { id: `r${n}` });
  const gateway = await site.gateway();
  await refdata.putStock('NEW', 'x');
  await gateway.ok('GET', '/replica/security/NEW?sync=true');
  expect(await refdata.metric('source_known_replicas')).toBe(1000);
  await untilDiagnosed(site.env, 'replicas-unlisted');
});

test('fault 37: a gateway can be set to stay ready without a source that is down', async () => {
  const env = {
    CONTROLFEED_SOURCES: await moduleOf('{ id: z.int() }'),
    THINGS_URL: `http://127.0.0.1:${await freePort()}`,
  };
  const site = await faultSite('postgres', { env });
  await site.publishers();
  const strict = await (await site.copy('subscriber')).launch();
  const easy = await site.start('subscriber', { OPTIONAL_SOURCES: 'things' });

  await eventually(async () => expect(await strict.admit('IBM')).toBe('ACCEPTED'));
  expect(await strict.get('/readyz')).toMatchObject({
    status: 503,
    text: expect.stringContaining('things'),
  });
  expect([await easy.admit('IBM'), (await easy.ok('GET', '/replica')).ready]).toEqual([
    'ACCEPTED',
    true,
  ]);
  expect((await easy.get('/replica/things/1')).body.code).toBe('REPLICA_NOT_READY');
  expect(await easy.metric('gateway_source_optional', { source: 'things' })).toBe(1);
  for (const [names, cause] of [
    ['things, risk', 'no order can be admitted without risk'],
    ['thing', 'there is no source "thing"'],
  ]) {
    const { code, stdout, stderr } = await runCommand(['serve', 'subscriber'], {
      ...site.env,
      OPTIONAL_SOURCES: names,
    });
    expect([code !== 0, (stdout + stderr).replaceAll('\\', '')]).toEqual([
      true,
      expect.stringContaining(cause!),
    ]);
  }
});

test('fault 38: with TMPDIR full, a snapshot is refused with the cause, until there is room', async () => {
  const site = await faultSite('postgres');
  const TMPDIR = await scratchFolder();
  const refdata = await site.copy('refdata', { TMPDIR });
  // A small file system that only this process has.
  const mount = 'mount -t tmpfs -o size=2m tmpfs "$TMPDIR" && exec "$@"';
  refdata.wrapper = ['unshare', '--map-root-user', '--mount', 'sh', '-c', mount, 'sh'];
  await refdata.start();
  const filler = `/proc/${refdata.pid}/root${TMPDIR}/filler`;
  await expect(writeFile(filler, Buffer.alloc(3 << 20))).rejects.toThrow('ENOSPC');

  const full = {
    status: 503,
    body: { code: 'SPOOL_UNAVAILABLE', message: expect.stringMatching(`${TMPDIR}.*ENOSPC`) },
  };
  expect(await refdata.get(SNAPSHOT)).toMatchObject(full);
  expect((await untilDiagnosed(site.env, 'spool-full')).why).toContain(TMPDIR);
  expect(await refdata.metric('snapshot_spool_failing')).toBe(1);
  await refdata.putStock('A', 'x');
  await rm(filler);
  await eventually(async () =>
    expect(JSON.stringify(await problemsOf(site.env))).not.toContain('spool-full'),
  );
  expect((await refdata.get(SNAPSHOT)).status).toBe(200);

  // One that outgrows the room is cut off, since it has begun. Those who ask next are told why.
  await flood(site.database, 'postgres', { rows: 30_000 });
  await eventually(() => refdata.head());
  await expect(refdata.get(SNAPSHOT)).rejects.toThrow();
  expect(await refdata.get(SNAPSHOT)).toMatchObject(full);
});
