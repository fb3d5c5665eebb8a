import { cp, mkdir, utimes, writeFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { encodeCheckpoint } from '../../shared/lake/delta/checkpoint.js';
import { DeltaLog, readProperties, tombstonesFor } from '../../shared/lake/index.js';
import { newCommitFolder } from '../../shared/lake/layout.js';
import { scratchFolder } from '../support/command.js';
import { expectedRows, importStocks, rawTable, startWriter } from '../support/lake.js';
import { readJournal } from '../support/oracle.js';
import { Site } from '../support/site.js';
import { eventually, range } from '../support/wait.js';
import { deltaRs } from './delta-rs.js';

const DAY_SECONDS = 86_400;
const logPath = (version: number, ending: string) =>
  `_delta_log/${String(version).padStart(20, '0')}.${ending}`;

async function lakeOfStocks(LAKE_BUCKETS = '4') {
  const env = { LAKE_URL: await scratchFolder(), LAKE_BUCKETS };
  const site = await Site.create('postgres', { env });
  const refdata = await site.start('refdata');
  await importStocks(refdata, 40);
  const [table, reader] = [await rawTable(env), deltaRs(env)];
  const writer = await startWriter(site.env);
  await table.reaches(refdata);
  const change = async (count: number) => {
    for (const n of range(count)) {
      await refdata.putStock(`T${n % 40}`, `Turn ${n} of ${count}`);
      await table.reaches(refdata);
    }
  };
  const age = async (paths: string[], days: number) => {
    const time = Date.now() / 1000 - days * DAY_SECONDS;
    for (const path of paths) await utimes(`${env.LAKE_URL}/security/${path}`, time, time);
  };
  const expectReadable = async (versions: number[], frontiers: { version: number }[]) => {
    const journal = await readJournal(site.database);
    for (const at of versions)
      expect((await reader.read(at)).rows).toEqual(expectedRows(journal, frontiers[at]!.version));
  };
  return { site, refdata, table, reader, writer, change, age, expectReadable };
}

test("a checkpoint does not grow, and another tool's vacuum still spares all that time travel needs", async () => {
  const { table, reader, change, age, expectReadable } = await lakeOfStocks();
  const longLived = await table.livePaths();
  await age(longLived, 100);
  await change(41);

  const checkpoints = [10, 20, 30, 40].map((version) => logPath(version, 'checkpoint.parquet'));
  const tombstones = await reader.python(
    `result = [[row["path"] for row in pq.read_table(f"{uri}/{path}")["remove"].to_pylist() if row]
      for path in checkpoints]`,
    { checkpoints },
  );
  expect(tombstones.map((paths: string[]) => paths.length)).toEqual([4, 4, 4, 4]);
  expect(tombstones[3].sort()).toEqual(longLived.sort());

  // The rest were written just under two retentions ago, and may have been live until one ago.
  const data = (await table.paths()).filter((path) => path.startsWith('v'));
  await age(
    data.filter((path) => !longLived.includes(path)),
    13.9,
  );
  await table.storage.create('stray.parquet', Buffer.from('x'));
  await age(['stray.parquet'], 100);
  // Spark cannot run here, so this is its rule: old by the table's own property, and in no action of its state.
  const deleted = await reader.withTable(
    `import glob, os, time
seconds = int(table.metadata().configuration["delta.deletedFileRetentionDuration"].split()[1])
result = [path for path in glob.glob("[!_]*/*.parquet", root_dir=uri) + glob.glob("*.parquet", root_dir=uri)
  if os.path.getmtime(f"{uri}/{path}") < time.time() - seconds
  and path not in tombstones and f"{uri}/{path}" not in table.file_uris()]
for path in result: os.remove(f"{uri}/{path}")
result += table.vacuum(dry_run=False)`,
    { tombstones: tombstones[3] },
  );
  expect(deleted).toEqual(['stray.parquet']);
  await expectReadable([0, 1, 9, 25, 41], await table.frontiers());
});

test('a vacuum deletes just what the versions before the retention needed', async () => {
  const { site, table, writer, change, age, expectReadable } = await lakeOfStocks();
  await change(25);
  await writer.stop();
  const [entries, frontiers] = [await table.entries(), await table.frontiers()];
  const versionOf = (path: string) => Number(/\d{12,}/.exec(path)?.[0] ?? Infinity);
  await age(
    (await table.paths()).filter((path) => versionOf(path) <= 14),
    8,
  );
  for (const path of ['a.parquet', 'z/b.parquet', 'z/young.parquet', '_theirs/c.parquet'])
    await table.storage.create(path, Buffer.from('x'));
  await age(['a.parquet', 'z/b.parquet', '_theirs/c.parquet'], 8);
  const before = await table.paths();

  // The first files have tombstones, which say that they left the table just now.
  const expired = [
    ...entries.slice(0, 15).flatMap((entry) => entry.flatMap(({ remove }) => remove?.path ?? [])),
    ...range(10).map((version) => logPath(version, 'json')),
    ...['a.parquet', 'z/b.parquet'],
  ].filter((path) => !path.startsWith('v000000000000'));
  expect(expired).toHaveLength(22);
  const successor = await startWriter(site.env);
  await eventually(async () => expect(await successor.metric('lake_files_deleted_total')).toBe(22));
  expect(await table.paths()).toEqual(before.filter((path) => !expired.includes(path)));
  await expectReadable([14, 15, 25], frontiers);
});

test("a commit does not fail another tool's open transaction, unless the metadata changes", async () => {
  const { site, refdata, table, reader, writer, change } = await lakeOfStocks('4096');
  // Each has a bucket to itself. delta-rs also fails a transaction if a file that it saw has been removed.
  for (const ticker of ['NEW1', 'NEW2', 'NEW3']) {
    await refdata.putStock(ticker, 'x');
    await table.reaches(refdata);
  }
  const append = `write_deltalake(table, table.to_pyarrow_table().slice(0, 1), mode="append")`;
  await reader.withTable(append, { version: 1 });
  await reader.withTable(
    'table.alter.set_table_properties({"team": "risk"}, raise_if_not_exists=False)',
  );
  await change(1);
  await writer.stop();
  await startWriter({ ...site.env, LAKE_RETENTION_MS: '86400000' });
  await change(2);

  const entries = await table.entries();
  expect(range(entries.length).filter((at) => entries[at]!.some((a) => a.metaData))).toEqual([
    0, 5, 7,
  ]);
  expect((await reader.read()).properties).toEqual({
    team: 'risk',
    'controlfeed.format': '2',
    'controlfeed.source': 'security',
    'controlfeed.buckets': '4096',
    'delta.deletedFileRetentionDuration': 'interval 172800 seconds',
    'delta.logRetentionDuration': 'interval 172800 seconds',
  });
  await expect(reader.withTable(append, { version: 6 })).rejects.toThrow(/Metadata changed/i);
});

test('a lake of 0.1.0 opens, and sheds its tombstones at the next checkpoint', async () => {
  const env = { LAKE_URL: await scratchFolder() };
  await cp('test/compatibility/releases/0.1.0/lake', env.LAKE_URL, { recursive: true });
  const { storage } = await rawTable(env);
  const old = new DeltaLog(storage);
  const { protocol, metaData, files, version } = await old.refresh();
  const removed = range(30_000).map((n) => `${newCommitFolder(n)}${'0'.repeat(64)}.parquet`);
  const checkpoint = encodeCheckpoint([
    ...removed.toReversed().map((path) => ({
      remove: { path, deletionTimestamp: Date.now(), dataChange: false },
    })),
    ...[{ protocol }, { metaData }, ...[...files.values()].map((add) => ({ add }))],
  ]);
  await storage.create(logPath(version, 'checkpoint.parquet'), checkpoint);

  const log = new DeltaLog(storage, tombstonesFor(60_000));
  const state = await log.refresh();
  expect(state.checkpointVersion).toBe(version);
  expect(readProperties(log, 'security')).toEqual(readProperties(old, 'security'));
  expect(readProperties(log, 'security')!.frontier.hash).toBe(
    metaData!.configuration!['controlfeed.hash'],
  );
  expect([...state.files.keys()]).toEqual([...files.keys()]);
  expect([...state.tombstones.keys()]).toEqual(
    removed.slice(0, readProperties(log, 'security')!.buckets),
  );
});

test('a folder is listed in order, past a page and from any path on', async () => {
  const env = { LAKE_URL: await scratchFolder() };
  const { storage, paths } = await rawTable(env);
  const names = ['a-b', 'a/b/c', 'a/d', 'a0', ...range(10_050).map((n) => `n/${1e5 + n}`), 'z'];
  for (const folder of ['a/b', 'n'])
    await mkdir(`${env.LAKE_URL}/security/${folder}`, { recursive: true });
  for (const name of names) await writeFile(`${env.LAKE_URL}/security/${name}`, '');
  expect(await paths()).toEqual(names);
  for (const after of ['a', 'a-b', 'a/', 'a/b/c', 'a/c', 'a/d', 'gone/x', 'n/110048', 'z']) {
    const listed = [];
    for await (const { path } of storage.list('', after)) if (listed.push(path) === 3) break;
    expect(listed, after).toEqual(names.filter((name) => name > after).slice(0, 3));
  }
});
