import { readFile } from 'node:fs/promises';
import { expect, test, vi } from 'vitest';
import { scratchFolder } from '../test/support/command.js';
import { importStocks, rawTable } from '../test/support/lake.js';
import { Site } from '../test/support/site.js';
import { reconcileStocks } from '../test/support/trouble.js';

const RECORDS = 1_000_000;

test('a million records into an empty lake, and then a change to one', async () => {
  const env = { LAKE_URL: await scratchFolder(), SEED: 'false', LAKE_COMMIT_INTERVAL_MS: '1' };
  const site = await Site.create('postgres', { processes: true, env });
  const refdata = await site.start('refdata');
  await importStocks(refdata, RECORDS, 'Company');
  const table = await rawTable(env);
  const secondsUntil = async (version: number, start: () => Promise<unknown>) => {
    const startedMs = performance.now();
    await start();
    await vi.waitFor(async () => expect((await table.frontiers()).at(-1)?.version).toBe(version), {
      timeout: 300_000,
      interval: 50,
    });
    return (performance.now() - startedMs) / 1000;
  };
  const added = async () => (await table.entries()).at(-1)!.flatMap(({ add }) => add ?? []);

  const writer = await site.copy('lake-writer');
  const loadSeconds = await secondsUntil(RECORDS, () => writer.launch());
  const loaded = await added();
  expect(loaded.reduce((sum, add) => sum + JSON.parse(add.stats).numRecords, 0)).toBe(RECORDS);
  const changeSeconds = await secondsUntil(RECORDS + 1, () => refdata.putStock('T7', 'Changed'));
  const peakKb = /VmHWM:\s+(\d+)/.exec(await readFile(`/proc/${writer.pid}/status`, 'utf8'))![1];

  console.log({
    loadSeconds,
    peakMegabytes: Number(peakKb) / 1000,
    files: loaded.length,
    tableMegabytes: loaded.reduce((sum, add) => sum + add.size, 0) / 1e6,
    changeSeconds,
    filesRewritten: (await added()).length,
  });
  const startedMs = performance.now();
  const { findings, uncovered } = await reconcileStocks(site, ['--dry-run']);
  expect([findings, uncovered]).toEqual([[], []]);
  console.log({ firstAuditSeconds: (performance.now() - startedMs) / 1000 });
});
