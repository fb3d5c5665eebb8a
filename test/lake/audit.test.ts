import { describe, expect, test } from 'vitest';
import { auditedStocks } from '../support/audited.js';
import { scratchFolder } from '../support/command.js';
import { expectedRows, importStocks, rawTable, startWriter } from '../support/lake.js';
import { readJournal } from '../support/oracle.js';
import { ownS3 } from '../support/s3.js';
import { makeDeadLetter } from '../support/trouble.js';
import { eventually } from '../support/wait.js';
import { deltaRs } from './delta-rs.js';

async function auditedLake(env: Record<string, string>) {
  const audited = await auditedStocks('postgres', { env: { ...env, LAKE_BUCKETS: '4' } });
  const { site, refdata, target, find, database } = audited;
  await importStocks(refdata, 40);
  const table = await rawTable(env);
  const writer = await startWriter(site.env);
  await table.reaches(refdata);
  Object.assign(target, { lake: { storage: table.storage, commitIntervalMs: 1 } });
  expect(await find()).toEqual([]);
  const reader = deltaRs(env);

  /** The repairs that the last run sent went through the outbox, and have made the table whole. */
  const expectRepaired = async () => {
    await table.reaches(refdata);
    const journal = await readJournal(database);
    expect(journal.at(-1)!.actor).toBe('auditor');
    expect((await reader.read()).rows).toEqual(expectedRows(journal));
    expect(await find()).toEqual([]);
  };
  const oneFile = async () => {
    const [path] = await table.livePaths();
    const bytes = Buffer.from((await table.storage.get(path!))!);
    const code = `import base64\nresult = pq.read_table(pa.BufferReader(base64.b64decode(data)))["_key"].to_pylist()`;
    const keys: string[] = await reader.python(code, { data: bytes.toString('base64') });
    return { path: path!, bytes, keys };
  };
  return { ...audited, table, writer, reader, expectRepaired, oneFile };
}

const inFolder = async () => auditedLake({ LAKE_URL: await scratchFolder() });
const append = (row: string) =>
  `write_deltalake(table, pa.Table.from_pylist([${row}], table.to_pyarrow_table().schema), mode="append")`;

test('a deleted file and a flipped byte', async () => {
  const { table, find, oneFile, expectRepaired, findings } = await inFolder();
  const deleted = await oneFile();
  await table.storage.delete(deleted.path);
  expect(await find()).toEqual(deleted.keys.map((key) => `lake missing ${key}`));
  await expectRepaired();

  const flipped = await oneFile();
  flipped.bytes[flipped.bytes.length >> 1]! ^= 1;
  await table.storage.replace(flipped.path, flipped.bytes);
  // However small the sweep, a file's bytes are checked in every run.
  expect(await find({ sweepKeys: 1, dryRun: true })).toContain(
    `lake digest-mismatch ${flipped.keys[0]}`,
  );
  expect(await find()).toEqual(flipped.keys.map((key) => `lake digest-mismatch ${key}`));
  expect((await findings()).map(({ detail }) => detail)).toContain(
    `the file "${flipped.path}": its bytes do not match its name`,
  );
  await expectRepaired();
});

test("another Delta writer's rows", async () => {
  const { reader, find, expectRepaired } = await inFolder();
  const row = (key: string) =>
    `{"_key": "${key}", "_version": 7, "ticker": "${key}", "companyName": "x"}`;
  for (const [code, expected] of [
    [append(row('IBM')), 'lake duplicate IBM'],
    [
      `table.update(predicate="_key = 'MS'", new_values={"companyName": "Forged"})`,
      'lake digest-mismatch MS',
    ],
    [append(row('GHOST')), 'lake orphan GHOST'],
    [`table.delete("_key = 'GS'")`, 'lake missing GS'],
    [`table.update(predicate="_key = 'C'", new_values={"_version": 1})`, 'lake state-mismatch C'],
  ]) {
    await reader.withTable(code!);
    expect(await find()).toEqual([expected]);
    await expectRepaired();
  }
  await reader.withTable(append('{"ticker": "KEYLESS"}'));
  expect(await find()).toEqual(['lake orphan']);
});

test('a file that says it is sorted and is not is refused, and one that does not say is scanned', async () => {
  const { reader, find, oneFile, table, run } = await inFolder();
  const { path, keys } = await oneFile();
  const entry = (actions: object[]) =>
    Buffer.from(actions.map((a) => `${JSON.stringify(a)}\n`).join(''));
  const swapIn = async (name: string, old: string, metadata: object | null, version: number) => {
    const size = await reader.python(
      `rows = pq.read_table(f"{uri}/{path}").sort_by([("_key", "descending")])
pq.write_table(rows.replace_schema_metadata(metadata), f"{uri}/{name}")
import os; result = os.path.getsize(f"{uri}/{name}")`,
      { path, name, metadata },
    );
    const add = { path: name, partitionValues: {}, size, modificationTime: 1, dataChange: false };
    const actions = [{ remove: { path: old, dataChange: false } }, { add }];
    await table.storage.create(
      `_delta_log/${String(version).padStart(20, '0')}.json`,
      entry(actions),
    );
  };

  await swapIn('honest.parquet', path, null, 1);
  expect(await find()).toEqual([]);
  await swapIn('liar.parquet', 'honest.parquet', { 'controlfeed.sortedBy': '_key' }, 2);
  const { findings } = await run({ dryRun: true });
  expect(findings.map(({ key }) => key)).toEqual(['', ...keys]);
  for (const finding of findings) {
    expect(finding).toMatchObject({
      class: 'digest-mismatch',
      detail: expect.stringContaining('out of order'),
    });
  }
});

test('a withheld key has no row and is no drift, unless its file is lost', async () => {
  const { site, refdata, table, find, reader } = await inFolder();
  await makeDeadLetter(site, 'MS', 'junk');
  await table.reaches(refdata);
  const inLake = async () =>
    (await find({ dryRun: true })).filter((line) => line.startsWith('lake'));
  expect(await inLake()).toEqual([]);
  await table.storage.delete((await reader.read()).properties['controlfeed.deadLetters']);
  expect(await inLake()).toEqual(['lake missing', 'lake missing MS']);
  await find();
  await table.reaches(refdata);
  expect(await inLake()).toEqual([]);

  await refdata.putStock('MS', 'Released');
  await table.reaches(refdata);
  await table.storage.delete((await reader.read()).properties['controlfeed.deadLetters']);
  expect(await inLake()).toEqual(['lake missing']);
  await refdata.putStock('IBM', 'Any change');
  await table.reaches(refdata);
  expect(await inLake()).toEqual([]);
});

describe.each(['a folder', 'S3'])('in %s', (place) => {
  test("another tool's compaction, checkpoint and clean-up lose nothing", async () => {
    const s3 = place === 'S3' ? await ownS3() : undefined;
    const lake = await auditedLake(s3?.env ?? { LAKE_URL: await scratchFolder() });
    const { reader, refdata, table, writer, site, command, evidence, database } = lake;
    await writer.stop();
    await reader.withTable(`table.optimize.compact()
table.create_checkpoint()
table.vacuum(retention_hours=0, enforce_retention_duration=False, dry_run=False)`);
    await table.storage.delete(`_delta_log/${'0'.repeat(20)}.json`);
    expect(await reader.withTable('result = len(table.file_uris())')).toBe(1);

    const { deltaVersion, txn } = await reader.read();
    const { code, stdout } = await command(['--json'], s3?.readOnly);
    expect(code).toBe(0);
    expect(JSON.parse(stdout).spans).toContainEqual(
      expect.objectContaining({ store: 'lake', deltaVersion, to: txn }),
    );
    expect((await evidence()).at(-1)).toMatchObject({ kind: 'run', store: 'lake', deltaVersion });

    await startWriter(site.env);
    await refdata.ok('DELETE', '/stocks/IBM');
    await table.reaches(refdata);
    expect((await reader.read()).rows).toEqual(expectedRows(await readJournal(database)));
    expect(await lake.find()).toEqual([]);
  });
});

test('a stopped writer is a stale frontier only once there are changes that it lacks', async () => {
  const { writer, refdata, find, site, table, command, findings } = await inFolder();
  await writer.stop();
  expect(await find({ boundMs: 100 })).toEqual([]);
  await refdata.putStock('NEW', 'New');
  await eventually(async () =>
    expect(await find({ boundMs: 100 })).toEqual(['lake stale-frontier']),
  );
  await eventually(async () =>
    expect(await refdata.metric('frontier_lag_seconds', { store: 'lake' })).toBeGreaterThan(0),
  );

  const successor = await startWriter(site.env);
  await table.reaches(refdata);
  expect(await find({ boundMs: 100 })).toEqual([]);

  await successor.stop();
  await command([], { LAKE_URL: 'none' });
  expect((await findings()).filter(({ store }) => store === 'lake')).toEqual([]);
});

test('storage that cannot be read is an uncovered span, and never a missing row', async () => {
  const s3 = await ownS3();
  const { command } = await auditedLake(s3.env);
  for (const env of [{ AWS_SECRET_ACCESS_KEY: 'wrong' }, { LAKE_URL: 's3://no-such-bucket' }]) {
    const { code, stdout } = await command(['--json'], env);
    expect([code, JSON.parse(stdout)]).toMatchObject([
      2,
      { findings: [], uncovered: [{ store: 'lake' }] },
    ]);
  }
});
