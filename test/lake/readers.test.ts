import { readFile, utimes } from 'node:fs/promises';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { defineSource } from '../../shared/feed/index.js';
import { newCommitFolder } from '../../shared/lake/layout.js';
import { auditedSource } from '../support/audited.js';
import { scratchFolder } from '../support/command.js';
import { expectedRows, importStocks, rawTable, startWriter } from '../support/lake.js';
import { readJournal } from '../support/oracle.js';
import { ownS3 } from '../support/s3.js';
import { Site } from '../support/site.js';
import { makeDeadLetter } from '../support/trouble.js';
import { eventually, range } from '../support/wait.js';
import { deltaRs, HASH } from './delta-rs.js';

const AWKWARD_NAMES = [
  '\uFEFFmarked',
  '',
  '😀',
  '\uFFFD',
  `"quoted", \n'line'`,
  'é'.repeat(512),
  '😀'.repeat(300),
  ' '.repeat(300),
];

describe.each(['a folder', 'S3'])('in %s', (place) => {
  test('delta-rs reads the fold at every version, and after a checkpoint and a vacuum', async () => {
    const env = place === 'S3' ? (await ownS3()).env : { LAKE_URL: await scratchFolder() };
    const site = await Site.create('postgres', { env: { ...env, LAKE_BUCKETS: '4' } });
    const refdata = await site.start('refdata');
    const [table, reader] = [await rawTable(env), deltaRs(env)];
    const writer = await startWriter(site.env);
    for (const change of [
      () => importStocks(refdata, 300),
      ...AWKWARD_NAMES.map((name, n) => () => refdata.putStock(`É${n}`, name)),
      () => refdata.ok('DELETE', '/stocks/IBM'),
      () => makeDeadLetter(site, 'MS', 'junk'),
      ...range(3).map((n) => () => refdata.putStock('T1', `Renamed ${n}`)),
    ]) {
      await change();
      await table.reaches(refdata);
    }
    await eventually(async () =>
      expect(await table.storage.get('_delta_log/_last_checkpoint')).toBeDefined(),
    );

    const journal = await readJournal(site.database);
    const frontiers = await table.frontiers();
    expect(frontiers.length).toBeGreaterThan(12);
    for (const [deltaVersion, { version, hash }] of frontiers.entries()) {
      expect(await reader.read(deltaVersion)).toEqual({
        deltaVersion,
        txn: version,
        hash,
        properties: expect.objectContaining({ 'controlfeed.source': 'security' }),
        rows: expectedRows(journal, version),
      });
    }
    // Wrong statistics would make it pass over the file that has the row.
    for (const name of AWKWARD_NAMES) {
      const code = `result = table.to_pyarrow_table(filters=[("companyName", "=", name)]).num_rows`;
      expect(await reader.withTable(code, { name })).toBe(1);
    }

    await writer.stop();
    const live = await table.livePaths();
    const successor = await startWriter({ ...site.env, LAKE_RETENTION_MS: '1000' });
    await eventually(async () => {
      const paths = await table.paths();
      expect(paths.filter((path) => path.startsWith('v'))).toEqual(live.sort());
      expect(paths.filter((path) => path.startsWith('_delta_log'))[0]).toMatch(/0010\.checkpoint/);
    });
    expect(await reader.read()).toMatchObject({
      deltaVersion: frontiers.length - 1,
      txn: journal.length,
      rows: expectedRows(journal),
    });
    const atCheckpoint = await reader.withTable(`result = ${HASH}`, { version: 10 });
    expect(atCheckpoint).toBe(frontiers[10].hash);

    // With the log gone, the whole position must come from the checkpoint.
    await successor.stop();
    const third = await startWriter(site.env);
    await refdata.putStock('LAST', 'Last');
    await table.reaches(refdata);
    expect((await reader.read()).rows).toEqual(expectedRows(await readJournal(site.database)));
    expect(await third.metric('lake_files_written_total')).toBe(1);
  });
});

test('a vacuum keeps what the retention needs and what a rival may be about to commit, however old', async () => {
  const env = { LAKE_URL: await scratchFolder() };
  const site = await Site.create('postgres', { env });
  const refdata = await site.start('refdata');
  const table = await rawTable(env);
  const writer = await startWriter(site.env);
  await table.reaches(refdata);
  await refdata.putStock('IBM', 'Renamed');
  await table.reaches(refdata);
  await writer.stop();

  const uncommitted = (version: number) => `${newCommitFolder(version)}${'0'.repeat(64)}.parquet`;
  const [abandoned, underWay] = [uncommitted(1), uncommitted(2)];
  for (const path of [underWay, abandoned, 'notes.txt'])
    await table.storage.create(path, Buffer.from('x'));
  const { paths } = table;
  const before = await paths();
  for (const path of before.filter((one) => !one.startsWith('_'))) {
    await utimes(`${env.LAKE_URL}/security/${path}`, 0, 0);
  }

  const successor = await startWriter(site.env);
  await eventually(async () => expect(await successor.metric('lake_files_deleted_total')).toBe(1));
  expect(await paths()).toEqual(before.filter((path) => path !== abandoned));
  expect((await deltaRs(env).read(0)).rows).toEqual(
    expectedRows(await readJournal(site.database), 10),
  );
});

test('columns take their types from the schema, and what they cannot hold is a dead letter', async () => {
  const limits = defineSource({
    name: 'limits',
    schema: z.object({
      book: z.int(),
      ceiling: z.coerce.number().nullable(),
      active: z.boolean().optional(),
      tags: z.array(z.string()).optional(),
    }),
    key: ['book'],
    table: { name: 'limits', columns: { book: 'book' } },
    settings: { databaseUrl: 'RISK_DATABASE_URL', serviceUrl: 'LIMITS_URL' },
    port: 0,
  });
  const { site, source, service, target, find } = await auditedSource(
    'postgres',
    limits,
    'CREATE TABLE limits (book BIGINT PRIMARY KEY)',
  );
  const big = Number.MAX_SAFE_INTEGER;
  for (const record of [
    { book: big, ceiling: 0.1, active: false, tags: ['a'], extra: 1 },
    { book: -1, ceiling: null },
    { book: 3, ceiling: '7' },
  ]) {
    await source.write({ op: 'put', record }, 'test');
  }
  const env = { ...site.env, LAKE_URL: await scratchFolder() };
  const writer = await startWriter(env, limits);
  const table = await rawTable(env, 'limits');
  await table.reaches(service);

  const reader = deltaRs({ LAKE_URL: env.LAKE_URL }, 'limits');
  const types = 'result = [str(field.type) for field in table.to_pyarrow_table().schema]';
  expect(await reader.withTable(types)).toEqual([
    'string',
    'int64',
    'int64',
    'double',
    'bool',
    'string',
  ]);
  const { rows, properties } = await reader.read();
  expect(rows).toEqual([
    { _key: '-1', _version: 2, book: -1, ceiling: null, active: null, tags: null },
    { _key: String(big), _version: 1, book: big, ceiling: 0.1, active: false, tags: '["a"]' },
  ]);
  for (const [where, count] of [
    ['pc.field("active") == False', 1],
    ['pc.field("ceiling") == 0.1', 1],
    ['pc.field("tags").is_null()', 1],
    [`pc.field("book") >= -1`, 2],
  ] as const) {
    const code = `import pyarrow.compute as pc\nresult = table.to_pyarrow_table(filters=${where}).num_rows`;
    expect(await reader.withTable(code), where).toBe(count);
  }
  const letters = await table.storage.get(properties['controlfeed.deadLetters']);
  expect(JSON.parse(Buffer.from(letters!).toString())).toEqual({
    key: '3',
    version: 3,
    state: 'refused',
    reason: 'ceiling: its column holds a double',
    record: { book: 3, ceiling: '7' },
  });
  await eventually(async () => expect(await writer.metric('lake_dead_letters')).toBe(1));
  Object.assign(target, { lake: { storage: table.storage, commitIntervalMs: 1 } });
  expect(await find()).toEqual(['lake dead-lettered 3']);
});

test("the manual's query for a past version runs as written", async () => {
  const folder = await scratchFolder();
  const site = await Site.create('postgres', { env: { LAKE_URL: `${folder}/.controlfeed/lake` } });
  const refdata = await site.start('refdata');
  const table = await rawTable(site.env);
  await startWriter(site.env);
  for (const name of ['Eleven', 'Twelve', 'Thirteen']) {
    await table.reaches(refdata);
    await refdata.putStock('IBM', name);
  }
  await table.reaches(refdata);

  const [, sample] = /```python\n([^]*?)```/.exec(await readFile('docs/guides/lake.md', 'utf8'))!;
  const code = `import contextlib, io, os
os.chdir(folder)
with contextlib.redirect_stdout(io.StringIO()) as printed: exec(sample, {})
result = printed.getvalue()`;
  expect(await deltaRs({}).python(code, { folder, sample })).toBe("12 [('IBM', 'Twelve', 12)]\n");
});
