import { rm } from 'node:fs/promises';
import { describe, expect, test } from 'vitest';
import { security } from '../../shared/sources/index.js';
import { runCommand, scratchFolder } from '../support/command.js';
import { TestDatabase } from '../support/databases.js';
import { expectedRows, importStocks, rawTable, startWriter } from '../support/lake.js';
import { readJournal } from '../support/oracle.js';
import { tcpProxy } from '../support/proxies.js';
import { ownS3 } from '../support/s3.js';
import { Site } from '../support/site.js';
import { eventually, keepBusy, range } from '../support/wait.js';
import { deltaRs } from './delta-rs.js';

describe.each(['a folder', 'S3'])('in %s', (place) => {
  test('two writers at once neither lose nor repeat a commit', async () => {
    const env = place === 'S3' ? (await ownS3()).env : { LAKE_URL: await scratchFolder() };
    const site = await Site.create('postgres', {
      processes: true,
      env: { ...env, LAKE_COMMIT_INTERVAL_MS: '1' },
    });
    const refdata = await site.start('refdata');
    const writers = await Promise.all(
      ['4', '7'].map(async (LAKE_BUCKETS) =>
        (await site.copy('lake-writer', { LAKE_BUCKETS })).launch(),
      ),
    );
    const total = async (name: string) =>
      (await Promise.all(writers.map((w) => w.metric(name, { source: 'security' })))).reduce(
        (a, b) => a + b,
      );

    const stop = keepBusy(1, (_, turn) => refdata.putStock(`T${turn % 20}`, `Turn ${turn}`));
    await eventually(async () => expect(await total('lake_conflicts_total')).toBeGreaterThan(2));
    await eventually(async () => expect(await total('lake_commits_total')).toBeGreaterThan(11));
    await stop();
    const table = await rawTable(env);
    await table.reaches(refdata);

    const versions = (await table.frontiers()).map(({ version }) => version);
    expect(versions).toEqual([...new Set(versions)].sort((a, b) => a - b));
    await eventually(async () => expect(await total('lake_commits_total')).toBe(versions.length));
    const [journal, reader] = [await readJournal(site.database), deltaRs(env)];
    for (const [at, version] of versions.entries()) {
      expect((await reader.read(at)).rows).toEqual(expectedRows(journal, version));
    }
  });
});

test('commits wait for the batch or the interval, and an idle source makes none', async () => {
  const env = {
    LAKE_URL: await scratchFolder(),
    LAKE_BATCH_CHANGES: '3',
    LAKE_COMMIT_INTERVAL_MS: '86400000',
  };
  const site = await Site.create('postgres', { env });
  const refdata = await site.start('refdata');
  const table = await rawTable(env);
  const writer = await startWriter(site.env);
  await table.reaches(refdata);
  for (const n of range(6)) {
    await refdata.putStock('IBM', `Name ${n}`);
    await eventually(async () =>
      expect(await writer.metric('replica_source_watermark')).toBe(11 + n),
    );
    if (n % 3 === 2) await table.reaches(refdata);
  }
  await writer.stop();
  const successor = await startWriter({ ...site.env, LAKE_COMMIT_INTERVAL_MS: '1' });
  await eventually(() => successor.ok('GET', '/readyz'));

  expect((await table.frontiers()).map(({ version }) => version)).toEqual([10, 13, 16]);
  expect(
    (await table.entries()).at(-1)!.filter((action) => action.add ?? action.remove),
  ).toHaveLength(2);
});

test('the lake follows a restore, and no writer from before can undo that', async () => {
  const env = { LAKE_URL: await scratchFolder() };
  const site = await Site.create('postgres', {
    processes: true,
    env: { ...env, LAKE_COMMIT_INTERVAL_MS: '1' },
  });
  const refdata = await site.start('refdata');
  const table = await rawTable(env);
  const old = await (await site.copy('lake-writer')).launch();
  await refdata.head();
  const backup = await site.database.backUp();
  await importStocks(refdata, 30, 'Lost');
  const lost = await table.reaches(refdata);
  const [lostJournal, lostDump] = [await readJournal(site.database), await site.database.backUp()];
  const lostDeltaVersion = (await table.entries()).length - 1;

  old.signal('SIGSTOP');
  await refdata.stop();
  await site.database.restore(backup);
  await refdata.start();
  await eventually(async () => expect((await refdata.head()).epoch).toBe(2));
  await refdata.putStock('NEW', 'New');
  const successor = await startWriter(site.env);
  const restored = await table.reaches(refdata);
  expect(restored.version).toBeLessThan(lost.version);
  await successor.stop();

  old.signal('SIGCONT');
  await eventually(async () =>
    expect(await old.metric('lake_frontier_version', { source: 'security' })).toBe(
      restored.version,
    ),
  );
  await eventually(async () =>
    expect(await old.metric('replica_source_epoch', { source: 'security' })).toBe(2),
  );

  // The lost history lives on in a database of its own, with a writer that follows it.
  const relic = await TestDatabase.create('postgres');
  await relic.script(lostDump);
  const apart = { CONTROLFEED_NAMESPACE: `${site.env.CONTROLFEED_NAMESPACE}x` };
  const relicSource = await site.start('refdata', { ...apart, REFDATA_DATABASE_URL: relic.url });
  await relicSource.putStock('RELIC', 'Relic');
  const relicWriter = await startWriter({
    ...site.env,
    ...apart,
    REFERENCE_DATA_URL: relicSource.url,
  });
  await eventually(async () =>
    expect((await relicWriter.get('/readyz')).body.message).toContain(
      'the history that the table has left',
    ),
  );

  expect((await table.frontiers()).slice(lostDeltaVersion)).toEqual([lost, restored]);
  const reader = deltaRs(env);
  expect((await reader.read()).rows).toEqual(expectedRows(await readJournal(site.database)));
  expect((await reader.read(lostDeltaVersion)).rows).toEqual(expectedRows(lostJournal));
});

test('a commit whose answer is lost is not repeated, and an outage makes no dead letter', async () => {
  const { env } = await ownS3();
  const proxy = await tcpProxy(env.AWS_ENDPOINT_URL);
  const site = await Site.create('postgres', { env });
  const refdata = await site.start('refdata');
  const table = await rawTable(env);
  const writer = await startWriter({ ...site.env, AWS_ENDPOINT_URL: proxy.url });
  await table.reaches(refdata);

  let stage = 'waiting';
  proxy.tap = (chunk, direction) => {
    if (stage === 'waiting' && /^PUT \S+\.json/.test(chunk.toString())) stage = 'sent';
    if (stage === 'sent' && direction === 'down') stage = 'out';
    if (stage !== 'out') return chunk;
    proxy.cut();
    return undefined;
  };
  await refdata.putStock('A', 'Committed, and not told');
  await eventually(async () =>
    expect(await writer.metric('lake_failures_total')).toBeGreaterThan(1),
  );
  await refdata.putStock('B', 'During the outage');
  await eventually(async () => {
    const { stdout } = await runCommand(['doctor', '--json'], site.env);
    expect(JSON.parse(stdout).problems).toContainEqual(
      expect.objectContaining({ cause: 'lake-failing' }),
    );
  });

  stage = 'over';
  await table.reaches(refdata);
  expect((await table.frontiers()).map(({ version }) => version)).toEqual([10, 11, 12]);
  expect(await table.paths('_dead_letters/')).toEqual([]);

  await writer.stop();
  await refdata.putStock('C', 'With no writer');
  await eventually(async () => {
    expect((await runCommand(['status'], site.env)).stdout).toMatch(
      /lake +version 1\d, \d behind, Delta version \d, 0 writers/,
    );
    expect((await runCommand(['doctor'], site.env)).stdout).toContain(
      'security: No lake writer is running',
    );
  });
});

test("a table that is someone else's, or whose log has a hole, is left alone and named", async () => {
  const env = { LAKE_URL: await scratchFolder() };
  const site = await Site.create('postgres', { env });
  const refdata = await site.start('refdata');
  const [table, reader] = [await rawTable(env), deltaRs(env)];
  const refusal = async (reason: string) => {
    const entries = await table.entries();
    const writer = await startWriter(site.env);
    await refdata.putStock('IBM', reason);
    await eventually(async () =>
      expect((await writer.get('/readyz')).body.message).toContain(reason),
    );
    await writer.stop();
    expect(await table.entries()).toEqual(entries);
  };

  await reader.python('write_deltalake(uri, pa.table({"precious": [1]}))');
  await refusal('controlfeed did not make it');
  await rm(`${env.LAKE_URL}/security`, { recursive: true });

  const writer = await startWriter(site.env);
  for (const n of range(3)) {
    await table.reaches(refdata);
    await refdata.putStock('IBM', `Name ${n}`);
  }
  await table.reaches(refdata);
  await writer.stop();
  await reader.withTable(
    'table.alter.set_table_properties({"delta.enableChangeDataFeed": "true"})',
  );
  await refusal('needs a newer Delta writer');
  await table.storage.delete(`_delta_log/${'1'.padStart(20, '0')}.json`);
  await refusal('its log has no version 1');
});

test('a log that refuses entries for long does not fill the storage', async () => {
  const { env } = await ownS3();
  const proxy = await tcpProxy(env.AWS_ENDPOINT_URL);
  const site = await Site.create('postgres', { env: { ...env, LAKE_BUCKETS: '1' } });
  const refdata = await site.start('refdata');
  const table = await rawTable(env);
  const writer = await startWriter({ ...site.env, AWS_ENDPOINT_URL: proxy.url });
  await table.reaches(refdata);
  const dataFiles = async () => (await table.paths()).filter((path) => path.startsWith('v'));

  proxy.tap = (chunk) => {
    if (!/^PUT \S+\.json/.test(chunk.toString())) return chunk;
    proxy.cut();
    return undefined;
  };
  const stop = keepBusy(1, (_, turn) => refdata.putStock('IBM', `Turn ${turn}`));
  await eventually(async () =>
    expect(await writer.metric('lake_failures_total')).toBeGreaterThan(4),
  );
  await stop();
  expect(await dataFiles()).toHaveLength(2);

  proxy.tap = (chunk) => chunk;
  await table.reaches(refdata);
  expect((await deltaRs(env).read()).rows).toEqual(expectedRows(await readJournal(site.database)));
});

test('a writer with a wider schema stores what the last one refused, with no new change', async () => {
  const site = await Site.create('postgres', { env: { LAKE_URL: await scratchFolder() } });
  const refdata = await site.start('refdata');
  const reader = deltaRs(site.env);
  const narrow = {
    ...security,
    schema: security.schema.refine((stock: any) => stock.ticker !== 'IBM'),
  };
  for (const [definition, count] of [
    [narrow, 9],
    [security, 10],
  ] as const) {
    const writer = await startWriter(site.env, definition);
    await eventually(() => writer.ok('GET', '/readyz'));
    expect((await reader.read()).rows).toHaveLength(count);
    await writer.stop();
  }
  expect((await refdata.head()).version).toBe(10);
});
