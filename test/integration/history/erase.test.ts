import { cp, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { subscribe } from '../../../services/control-feed-subscriber/public.js';
import { streamOf } from '../../support/broker.js';
import { runCommand, scratchFolder } from '../../support/command.js';
import { DATABASES } from '../../support/databases.js';
import { lakeText, startWriter } from '../../support/lake.js';
import { ownServer } from '../../support/servers.js';
import { Site } from '../../support/site.js';
import { ACCESS } from '../../support/audited.js';
import { eventually, range } from '../../support/wait.js';
import { commandsOn, filesIn, historyRig, recordsIn } from './rig.js';

const SECRET = 'Zebedee';

describe.each(DATABASES)('on %s', (kind) => {
  test("a key's past is in no store afterwards, and every chain verifies", async () => {
    const nats = await ownServer('nats');
    const [LAKE_URL, cacheDir] = [await scratchFolder(), await scratchFolder()];
    const rig = await historyRig(kind, { env: { NATS_ADDRESS: nats.url, LAKE_URL } });
    const { database, source, auditor } = rig;
    const writer = await startWriter(rig.env, rig.definition);
    const cached = subscribe(rig.definition, { env: rig.env, cacheDir, id: 'cached' });
    onTestFinished(() => cached.close());
    const settle = async () => {
      const version = await rig.version();
      await eventually(async () =>
        expect(await writer.metric('lake_frontier_version')).toBe(version),
      );
      await Promise.all([rig.held(), cached.sync()]);
      return version;
    };

    const innocent = await rig.put('other', 'Alice');
    for (const n of range(12)) await rig.put('p', `${SECRET} ${n}`).then(settle);
    await rig.announce('SELECT 1', 'put', 'p', { id: 'p', name: [SECRET] });
    const tainted = await rig.put('p', `${SECRET} mended`);
    await database.query(`UPDATE things SET name = '${SECRET} by hand' WHERE id = 'p'`);
    await rig.repair();
    await rig.pruneBefore(6);
    await database.query(
      'UPDATE things_control_replica SET quarantined_at = seen_at, quarantine = ?',
      [
        JSON.stringify({
          reason: 'gap',
          detail: '',
          message: `{"key":"p","record":{"name":"${SECRET}"}}`,
        }),
      ],
    );
    await source.delete('p');
    const deleted = await settle();

    const places = async () => {
      const texts = {
        database: await database.backUp(),
        stream: [...(await filesIn(nats.dataDir)).values()].join(),
        lake: await lakeText(LAKE_URL),
        archive: [...(await filesIn(rig.archive)).values()].join(),
      };
      return Object.entries(texts).flatMap(([place, text]) =>
        text.includes(SECRET) ? [place] : [],
      );
    };
    await eventually(async () =>
      expect(await places()).toEqual(['database', 'stream', 'lake', 'archive']),
    );
    expect((await rig.erase('p', { dryRun: true })).output).toContain(
      '10 records in the journal, 4 in the archive, 1 dead letters',
    );

    const { code, output } = await rig.erase('p');
    for (const line of [
      'journal: 10 records',
      'dead letters: 1',
      'findings: 1',
      'overwritten rows: those of 1',
      'stream: 13 messages',
      'archive: 4 records',
      'lake: ',
    ])
      expect(output).toContain(`Cleared ${line}`);
    expect(output).toContain('Cannot reach backups');
    expect([code, await places()]).toEqual([0, []]);
    await cached.close();
    expect([...(await filesIn(cacheDir)).values()].join()).toMatch(/^(?![^]*Zebedee)[^]*Alice/);

    expect((await rig.snapshot(tainted)).body).toMatchObject({
      statusCode: 410,
      message: expect.stringContaining('erased'),
    });
    expect((await rig.service.get(`/feeds/things/records/p?at=${tainted}`)).status).toBe(410);
    expect((await rig.service.ok('GET', `/feeds/things/records/other?at=${tainted}`)).version).toBe(
      innocent,
    );
    expect(Object.keys(recordsIn((await rig.snapshot(deleted)).text))).toEqual(['other']);
    expect((await rig.revert(tainted)).output).toContain(
      'LEFT "p": the record that it had then has been erased',
    );
    const { entries } = await rig.service.ok(
      'GET',
      `/feeds/things/journal?key=p&after=${tainted - 1}`,
    );
    expect(entries).toMatchObject([{ op: 'put', erased: true }, { op: 'delete' }]);

    const last = await rig.put('other', 'Alice again');
    await eventually(async () => expect(await writer.metric('lake_frontier_version')).toBe(last));
    const env = { ...rig.env, REPLICA_FORGET_AFTER_MS: '8000' };
    const full = await runCommand(['reconcile', '--full', '--source', 'things'], env);
    expect(full.stdout).toMatch(/things lake at[^]*Clean\./);
    const report = join(await scratchFolder(), 'evidence');
    await runCommand(['evidence', 'export', 'things', report], rig.env);
    expect((await runCommand(['evidence', 'verify', report])).stdout).toContain('is intact');
    expect((await auditor.evidence()).filter(({ kind }) => kind === 'erase')).toMatchObject([
      { key: 'p', reason: 'a test' },
    ]);
    expect((await rig.source.head()).epoch).toBe(1);
  });

  test('what 0.1.0 wrote is erased too, and what its evidence holds is named', async () => {
    const fixtures = 'test/compatibility/releases/0.1.0';
    const LAKE_URL = await scratchFolder();
    await cp(`${fixtures}/lake`, LAKE_URL, { recursive: true });
    const site = await Site.create(kind, { env: { ...ACCESS, LAKE_URL } });
    await site.database.loadFixture(await readFile(`${fixtures}/${kind}.sql`, 'utf8'));
    const refdata = await site.start('refdata');
    await startWriter(site.env);
    const { erase } = commandsOn(site.env, 'security');
    for (const ticker of ['BRK%2FA', 'GS']) await refdata.ok('DELETE', `/stocks/${ticker}`);
    const everything = async () =>
      [
        await site.database.backUp(),
        await lakeText(join(LAKE_URL, 'security')),
        JSON.stringify(await streamed(site)),
      ].join();

    expect(await erase('BRK/A')).toMatchObject({
      code: 0,
      output: expect.stringContaining('Cleared evidence'),
    });
    expect((await erase('GS')).output).toMatch(
      /Cannot reach evidence: an earlier release sealed .* number 4\. .*breaking the chain/,
    );
    const text = await everything();
    expect([/Name \d 😀|Goldman/u.test(text), text.match(/By hand/g)?.length]).toEqual([false, 1]);
    const { stdout } = await runCommand(
      ['reconcile', '--full', '--source', 'security', '--json'],
      site.env,
    );
    expect(JSON.parse(stdout)).toMatchObject({
      uncovered: [],
      findings: [{ key: 'MS', class: 'dead-lettered' }],
    });
  });
});

/** It may have holes. */
async function streamed(site: Site) {
  const { manager, name, info } = await streamOf(site);
  const reads = range((await info()).state.last_seq).map((n) =>
    manager.streams.getMessage(name, { seq: n + 1 }),
  );
  return (await Promise.allSettled(reads)).flatMap((one) =>
    one.status === 'fulfilled' ? [one.value.string()] : [],
  );
}

test('a current record stays, a stranger is refused, and a place that was missed is named', async () => {
  const LAKE_URL = await scratchFolder();
  const rig = await historyRig('postgres', {
    env: { MAX_STALENESS_MS: '2000', LAKE_COMMIT_INTERVAL_MS: '1' },
  });
  await rig.put('p', SECRET);
  const writer = await startWriter({ ...rig.env, LAKE_URL }, rig.definition);
  await eventually(async () => expect(await writer.metric('lake_frontier_version')).toBe(1));
  await eventually(async () =>
    expect(
      (await rig.service.ok('POST', '/feeds/things/erase/dry-run', { key: 'p' })).hasLake,
    ).toBe(true),
  );
  await writer.stop();
  await rig.put('p', 'Renamed');
  await expect(rig.erase('q')).rejects.toThrow('has never had the key "q"');

  expect(await rig.erase('p')).toMatchObject({
    code: 1,
    output: expect.stringContaining(
      'NOT CLEARED lake: the source has one, and LAKE_URL is not set',
    ),
  });
  expect(await rig.erase('p', {}, { LAKE_URL })).toMatchObject({
    code: 1,
    output: expect.stringContaining('it is at version 1, and its writer must reach 2'),
  });
  await startWriter({ ...rig.env, LAKE_URL }, rig.definition);
  const { code, output } = await rig.erase('p', {}, { LAKE_URL, MAX_STALENESS_MS: '30000' });
  expect(output).toContain('has a current record, which stays');
  expect([
    code,
    (await rig.held()).p.name,
    (await lakeText(LAKE_URL)).match(/Zebedee|Renamed/)![0],
  ]).toEqual([0, 'Renamed', 'Renamed']);
  await rig.expectClean();
});

test('a record that is emptied by hand does not pass for erased', async () => {
  const rig = await historyRig('postgres');
  for (const id of ['a', 'a', 'b', 'b']) await rig.put(id, `${Math.random()}`);
  await rig.expectClean();
  await rig.database.query('UPDATE things_control_journal SET record = NULL WHERE version = 1');
  const fault = async () => (await rig.auditor.run({ full: true })).uncovered[0]?.reason;
  expect(await fault()).toBe('the record at version 1 does not match its digest');
  await rig.erase('b');
  expect(await fault()).toMatch(
    /^the record of ".+" at version 1 has gone, and no erasure is on record/,
  );
});

test('a key that only an archive has is found there, and a typo in a key or a place is no success', async () => {
  const rig = await historyRig('postgres');
  await rig.put('p', SECRET);
  await rig.source.delete('p', { actor: 'ann' });
  await rig.put('o', 'Other');
  await rig.pruneBefore((await rig.put('o', 'Another')) + 1);

  await expect(rig.erase('P')).rejects.toThrow('has never had the key "P"');
  const asked = await rig.service.post('/feeds/things/erase', { key: 'P', reason: 'a test' });
  expect(asked.status).toBe(404);
  const { code, output } = await rig.erase('p', { archive: `${rig.archive}-typo` });
  expect(output).toContain('0 records in the journal, 1 in the archive');
  expect([code, output]).toEqual([
    1,
    expect.stringMatching(/NOT CLEARED archive: .*-typo.*has no files/),
  ]);
  expect([...(await filesIn(rig.archive)).values()].join()).not.toContain(SECRET);
  await rig.expectClean();
});

test("an archive's files from a history that was lost are cleared too, whatever their versions", async () => {
  const [lost, rig] = [await historyRig('postgres'), await historyRig('postgres')];
  for (const n of range(5)) await lost.put('p', `${SECRET} ${n}`);
  await lost.put('o', 'Other');
  await lost.pruneBefore(7);

  expect((await rig.erase('p', { archive: lost.archive })).code).toBe(0);
  expect([...(await filesIn(lost.archive)).values()].join()).not.toContain(SECRET);
  await rig.service.ok('POST', '/feeds/things/epoch', { reason: 'a restore' });
  expect((await rig.erase('q', { dryRun: true })).output).toContain('only if a restore lost it');
});

test('the row of a key that is withheld is said to stay', async () => {
  const rig = await historyRig('postgres');
  await rig.put('w', SECRET);
  await rig.database.query(
    "INSERT INTO things_control_outbox (op, record_key, record) VALUES ('put', 'w', '{')",
  );
  expect((await rig.erase('w')).output).toContain('has a current record, which stays');
});
