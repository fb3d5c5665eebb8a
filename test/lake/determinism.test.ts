import { cp } from 'node:fs/promises';
import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { scratchFolder, spawnCommand, type Env } from '../support/command.js';
import { expectedRows, importStocks, rawTable, startWriter } from '../support/lake.js';
import { readJournal } from '../support/oracle.js';
import { Site } from '../support/site.js';
import { eventually, range } from '../support/wait.js';
import { deltaRs } from './delta-rs.js';

const DIE_AT = new URL('die-at.js', import.meta.url).href;

/** The digests of a table's live files, taken from their bytes. */
async function digestsOf(table: Awaited<ReturnType<typeof rawTable>>) {
  const digests = [];
  for (const path of await table.livePaths()) {
    const digest = createHash('sha256')
      .update((await table.storage.get(path))!)
      .digest('hex');
    expect(path).toContain(`/${digest}.parquet`);
    digests.push(digest);
  }
  return digests.sort();
}

test('one journal gives the same files, whatever the workers, the batches and the time', async () => {
  const site = await Site.create('mariadb', { processes: true, env: { LAKE_BUCKETS: '8' } });
  const refdata = await site.start('refdata');
  const launch = async (env: Env) => {
    const own = { LAKE_URL: await scratchFolder(), ...env };
    await (await site.copy('lake-writer', own)).launch();
    return { ...(await rawTable(own)), own };
  };
  const early = await Promise.all([
    launch({ LAKE_WORKERS: '1', LAKE_BATCH_CHANGES: '1' }),
    launch({ LAKE_WORKERS: '2', LAKE_BATCH_CHANGES: '700', LAKE_COMMIT_INTERVAL_MS: '3000' }),
  ]);
  for (const table of early) await table.reaches(refdata);
  await importStocks(refdata, 3000);
  for (const n of range(60)) {
    await (n % 3 === 0
      ? refdata.ok('DELETE', `/stocks/T${n}`)
      : refdata.putStock(`T${n % 7}`, `Turn ${n}`));
  }
  const late = await launch({ LAKE_WORKERS: '8', TZ: 'Asia/Tokyo', LANG: 'tr_TR.UTF-8' });
  const other = await launch({ LAKE_BUCKETS: '3' });
  for (const table of [...early, late, other]) await table.reaches(refdata);

  const digests = await digestsOf(late);
  expect(digests).toHaveLength(8);
  for (const table of early) expect(await digestsOf(table)).toEqual(digests);
  const commits = await Promise.all([...early, late].map(async (t) => (await t.entries()).length));
  expect(new Set(commits).size).toBe(3);

  expect(await digestsOf(other)).toHaveLength(3);
  const rows = expectedRows(await readJournal(site.database));
  for (const { own } of [late, other]) expect((await deltaRs(own).read()).rows).toEqual(rows);
  const { properties } = await deltaRs(late.own).read();
  expect(properties['controlfeed.buckets']).toBe('8');
  expect(Object.keys(properties).join()).not.toMatch(/worker|batch/i);
});

test('kill -9 after each step of a commit and its checkpoint changes no file', async () => {
  const before = await scratchFolder();
  const site = await Site.create('postgres', { env: { LAKE_BUCKETS: '2', LAKE_WORKERS: '1' } });
  const refdata = await site.start('refdata');
  const first = await startWriter({ ...site.env, LAKE_URL: before });
  const table = await rawTable({ LAKE_URL: before });
  await table.reaches(refdata);
  for (const n of range(9)) {
    await refdata.putStock('IBM', `Name ${n}`);
    await table.reaches(refdata);
  }
  await first.stop();
  await importStocks(refdata, 50);

  const clean = { ...site.env, LAKE_URL: await scratchFolder() };
  await startWriter(clean);
  const reference = await rawTable(clean);
  await reference.reaches(refdata);

  // Two data files, the log entry, the checkpoint and its pointer are each begun and then named.
  const commitsAtDeath = [];
  for (const step of range(10)) {
    const env = { ...site.env, LAKE_URL: await scratchFolder(), PORT: '0' };
    await cp(before, env.LAKE_URL, { recursive: true });
    const dying = { NODE_OPTIONS: `--import=${DIE_AT}`, DIE_AT: String(step + 1) };
    const { child, exited } = spawnCommand(['serve', 'lake-writer'], { ...env, ...dying });
    await exited;
    expect(child.signalCode).toBe('SIGKILL');
    const crashed = await rawTable(env);
    commitsAtDeath.push((await crashed.entries()).length);

    const successor = await startWriter(env);
    await eventually(() => successor.ok('GET', '/readyz'));
    await crashed.reaches(refdata);
    expect(await digestsOf(crashed)).toEqual(await digestsOf(reference));
    expect(await crashed.entries()).toHaveLength(11);
    await successor.stop();
  }
  expect(commitsAtDeath).toEqual([10, 10, 10, 10, 10, 11, 11, 11, 11, 11]);
});
