import { readFile, stat } from 'node:fs/promises';
import { expect, test, vi } from 'vitest';
import { deltaRs } from '../test/lake/delta-rs.js';
import { scratchFile, scratchFolder } from '../test/support/command.js';
import { expectedRows, importStocks, rawTable } from '../test/support/lake.js';
import { readJournal } from '../test/support/oracle.js';
import { Site } from '../test/support/site.js';

const RECORDS = 10_000;
const MARKS = [300, 1500, 5000, 10_000, 15_000];
/** A week of them, at one every 2 s. */
const RETAINED_COMMITS = 302_400;

/** Loaded into the writer. On a signal it prints what is left of its heap and buffers after a collection. */
const HEAP_PROBE = `require('v8').setFlagsFromString('--expose-gc');
process.on('SIGUSR2', () => {
  require('vm').runInNewContext('gc')();
  const { heapUsed, external } = process.memoryUsage();
  console.error('live', heapUsed + external);
});`;

test('a commit for each of 15,000 changes', { timeout: 3_600_000 }, async () => {
  const env = { LAKE_URL: await scratchFolder(), SEED: 'false', LAKE_COMMIT_INTERVAL_MS: '1' };
  const site = await Site.create('postgres', { processes: true, env });
  const refdata = await site.start('refdata');
  await importStocks(refdata, RECORDS, 'Company');
  const table = await rawTable(env);
  const NODE_OPTIONS = `--require ${await scratchFile(HEAP_PROBE, 'probe.cjs')}`;
  const writer = await (await site.copy('lake-writer', { NODE_OPTIONS })).launch();
  await table.reaches(refdata);
  const sizeOf = async (path: string) => (await stat(`${env.LAKE_URL}/security/${path}`)).size;

  const rows = [];
  for (let commit = 1; commit <= MARKS.at(-1)!; commit++) {
    await refdata.putStock(`T${(commit * 7919) % RECORDS}`, `Renamed ${commit}`);
    const entry = `_delta_log/${String(commit).padStart(20, '0')}.json`;
    await vi.waitFor(() => sizeOf(entry), { timeout: 60_000, interval: 2 });
    if (!MARKS.includes(commit)) continue;

    const [bytes, paths] = [{ log: 0, data: 0 }, await table.paths()];
    for (const path of paths) bytes[path.startsWith('_') ? 'log' : 'data'] += await sizeOf(path);
    const status = await readFile(`/proc/${writer.pid}/status`, 'utf8');
    writer.signal('SIGUSR2');
    const live = () => writer.log.match(/(?<=^live )\d+/gm) ?? [];
    await vi.waitFor(() => expect(live()).toHaveLength(rows.length + 1), { timeout: 60_000 });
    rows.push({
      commits: commit,
      logBytesEach: Math.round(bytes.log / commit),
      dataBytesEach: Math.round(bytes.data / commit),
      liveMb: Math.round(Number(live().at(-1)) / 1e5) / 10,
      residentMb: Math.round(Number(/VmRSS:\s+(\d+)/.exec(status)![1]) / 1000),
      settledFiles: Math.round((paths.length / commit) * RETAINED_COMMITS),
      settledMb: Math.round(((bytes.log + bytes.data) / commit / 1e6) * RETAINED_COMMITS),
    });
  }
  console.table(rows);
  expect(rows.at(-1)!.logBytesEach / rows[0]!.logBytesEach).toBeLessThanOrEqual(1.3);

  const [journal, reader] = [await readJournal(site.database), deltaRs(env)];
  for (const commit of [0, 299, 7777, 15_000])
    expect((await reader.read(commit)).rows).toEqual(expectedRows(journal, RECORDS + commit));
});
