import { describe, expect, test } from 'vitest';
import { runCommand, scratchFile } from '../support/command.js';
import { DATABASES } from '../support/databases.js';
import { stockTable } from '../support/plain-writer.js';
import { Site } from '../support/site.js';
import { range } from '../support/wait.js';

const CSV = { 'content-type': 'text/csv' };
const listOf = (count: number, name = 'name') =>
  `Symbol,Name\n${range(count)
    .map((n) => `T${n},${name} ${n}\n`)
    .join('')}`;

describe.each(DATABASES)('an import on %s', (kind) => {
  async function start(table?: string) {
    const site = await Site.create(kind, { env: { SEED: 'false' } });
    if (table !== undefined) await site.database.script(table);
    const refdata = await site.start('refdata');
    const run = async (content: string | Uint8Array, ...flags: string[]) =>
      runCommand(['import', await scratchFile(content), ...flags], site.env);
    return { site, refdata, run };
  }

  test('loads the good rows, and lists every other with its line', async () => {
    const { site, refdata } = await start(
      `CREATE TABLE stocks (ticker VARCHAR(16) PRIMARY KEY, company_name VARCHAR(12));
       INSERT INTO stocks VALUES ('OLD', 'before'), ('SAME', 'same');`,
    );
    const list =
      'Name;Ticker\r\nNestlé;nesn\r\nafter;OLD\r\n\r\nsame;SAME\r\nfar too long a name;LONG\r\nbad;A?B\r\n';
    const form = { 'content-type': 'application/x-www-form-urlencoded' };

    expect(await refdata.ok('POST', '/stocks/import', Buffer.from(list, 'latin1'), form)).toEqual({
      created: 1,
      updated: 1,
      unchanged: 1,
      rejected: [
        { line: 6, reason: expect.stringContaining('too long') },
        { line: 7, reason: expect.stringContaining('A?B') },
      ],
      ignored: [{ line: 4, reason: expect.any(String) }],
    });
    expect(Object.fromEntries(await stockTable(site.database))).toEqual({
      NESN: 'Nestlé',
      OLD: 'after',
      SAME: 'same',
    });
  });

  test('with --replace deletes what the file lacks, or changes nothing at all', async () => {
    const { site, refdata, run } = await start(`
      CREATE TABLE stocks (ticker VARCHAR(16) PRIMARY KEY, company_name VARCHAR(12));
      CREATE TABLE trades (ticker VARCHAR(16), FOREIGN KEY (ticker) REFERENCES stocks (ticker));`);
    expect((await run(listOf(100))).stdout).toBe(
      '100 created, 0 updated, 0 unchanged, 0 rejected, 0 ignored\n',
    );
    await site.database.query("INSERT INTO trades VALUES ('T80')");
    const before = await stockTable(site.database);

    for (const [list, flags, why] of [
      [listOf(94, 'new'), [], /delete 6 of 100 stocks, and --max-delete allows 5/],
      [`${listOf(99, 'new')}A?B,bad\n`, [], /rejected line 101/],
      [`${listOf(99, 'new')}LONG,far too long a name\n`, [], /rejected line 101.*too long/],
      [listOf(80, 'new'), ['--max-delete', '20'], /"T80" cannot be deleted/],
    ] as const) {
      expect(await run(list, '--replace', ...flags)).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(why),
      });
    }
    expect((await refdata.post('/stocks/import?replace=true', listOf(1), CSV)).status).toBe(409);
    expect((await run(listOf(95, 'new'), '--replace', '--dry-run')).stdout).toMatch(
      /^Dry run.* 95 updated.* 5 deleted/,
    );
    expect(await stockTable(site.database)).toEqual(before);
    expect((await refdata.head()).version).toBe(100);

    const done = await run(listOf(90, 'new'), '--replace', '--max-delete', '10%', '--json');
    expect([done.code, JSON.parse(done.stdout)]).toMatchObject([0, { updated: 90, deleted: 10 }]);
    expect(await site.database.count('stocks')).toBe(90);
  });

  test('of a large list reports progress, and keeps the outbox short throughout', async () => {
    const site = await Site.create(kind);
    const { refdata, gateway } = await site.startAll();
    const state = { importing: true };
    const answer = refdata
      .post('/stocks/import', listOf(20_000), { ...CSV, accept: 'application/x-ndjson' })
      .finally(() => (state.importing = false));

    const watermarks = new Set<number>();
    while (state.importing) {
      expect(await site.database.count('stocks_control_outbox')).toBeLessThanOrEqual(500);
      watermarks.add((await gateway.ok('GET', '/replica/security/IBM?sync=true')).watermark);
    }
    const lines = (await answer).text
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(lines.at(0)).toEqual({ progress: { stage: 'loading', done: 500, total: 20_000 } });
    expect(lines.at(-1).report.created).toBe(20_000);
    expect(watermarks.size).toBeGreaterThan(2);
    const stocks = await site.converged(refdata, gateway);
    expect(await refdata.ok('GET', '/stocks')).toHaveLength(stocks.size);
  });
});

test('a file that is ambiguous is refused with the reason, and loads with the flag it names', async () => {
  const site = await Site.create('postgres');
  const refdata = await site.start('refdata');
  const file = await scratchFile('Symbol,Ticker,Name\nAAA,BBB,Acme\n');

  expect(await runCommand(['import', file], site.env)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--ticker-column'),
  });
  expect((await runCommand(['import', file, '--ticker-column', 'ticker'], site.env)).code).toBe(0);
  expect((await refdata.get('/stocks/BBB')).status).toBe(200);
  expect((await runCommand(['import', `${file}.absent`], site.env)).stderr).toMatch(
    /cannot read.*ENOENT/,
  );
  expect((await refdata.post('/stocks/import?dryrun=true', listOf(1), CSV)).body.message).toContain(
    'dryrun',
  );
});
