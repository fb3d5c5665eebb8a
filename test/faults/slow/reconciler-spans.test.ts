import { describe, expect, test, vi } from 'vitest';
import { mapQueued } from '../../../shared/base/index.js';
import { MAX_FINDINGS_PER_RUN } from '../../../shared/evidence/index.js';
import { auditedStocks } from '../../support/audited.js';
import { spawnCommand } from '../../support/command.js';
import { DATABASES } from '../../support/databases.js';
import { sqlProxy, tcpProxy } from '../../support/proxies.js';
import { eventually, keepBusy, range } from '../../support/wait.js';

const listOf = (count: number, name = 'x') =>
  `Symbol,Name\n${range(count)
    .map((n) => `T${n},${name}\n`)
    .join('')}`;

function expectSpansJoin(evidence: any[], head: object) {
  const spans = evidence.filter(({ kind, store }) => kind === 'run' && store === 'table');
  expect(spans[0].from.version).toBe(0);
  expect(spans.slice(1).map(({ from }) => from)).toEqual(spans.slice(0, -1).map(({ to }) => to));
  expect(spans.at(-1).to).toEqual(head);
  return spans;
}

describe.each(DATABASES)('spans on %s', (kind) => {
  test('an edited journal row is exit 2, with the span named and the cursor unmoved', async () => {
    const { command, cursors, database, refdata } = await auditedStocks(kind);
    expect(await command([])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('versions 1 to 10'),
    });
    const tableCursor = async () => (await cursors()).find(({ store }) => store === 'table');
    const before = await tableCursor();
    for (const ticker of ['A', 'B', 'D']) await refdata.putStock(ticker, 'x');
    await refdata.head();
    await database.query(
      "UPDATE stocks_control_journal SET record = REPLACE(record, 'x', 'y') WHERE version = 12",
    );

    const { code, stdout } = await command(['--json', '--repair-tables']);
    expect([code, JSON.parse(stdout)]).toMatchObject([
      2,
      {
        findings: [],
        uncovered: [
          { store: 'table', from: 10, to: 13, reason: expect.stringContaining('version 12') },
        ],
      },
    ]);
    expect(await tableCursor()).toEqual(before);
  });

  test('--full finds what was changed behind the cursor, and blames no store for it', async () => {
    const { run, find, database, refdata } = await auditedStocks(kind);
    await refdata.putStock('AAPL', 'renamed');
    await refdata.head();
    await find();
    const dump = await database.backUp();
    for (const [edit, reason] of [
      [
        "UPDATE stocks_control_journal SET record_key = 'X' WHERE version = 1",
        /version 1 does not match/,
      ],
      [
        "UPDATE stocks_control_journal SET actor = 'someone else' WHERE version = 1",
        /an actor was changed/,
      ],
      [
        "UPDATE stocks_control_latest SET record = '{}' WHERE record_key = 'IBM'",
        /latest.*"IBM"|"IBM" in latest/,
      ],
      ["DELETE FROM stocks_control_latest WHERE record_key = 'IBM'", /latest.*"IBM"/],
      [
        "UPDATE stocks_control_evidence SET content = REPLACE(content, 'auditor', 'x')",
        /evidence 1 does not match/,
      ],
    ] as const) {
      await database.query(edit);
      expect(await run({ full: true, repairTables: true })).toMatchObject({
        findings: [],
        uncovered: [{ store: 'table', from: 0, to: 11, reason: expect.stringMatching(reason) }],
      });
      await database.restore(dump);
    }
    expect(await find({ full: true })).toEqual([]);
  });

  test('--full verifies the whole history, however many findings come before its fault', async () => {
    const { run, find, database, refdata } = await auditedStocks(kind);
    await refdata.ok('POST', '/stocks/import', listOf(2 * MAX_FINDINGS_PER_RUN));
    const { version } = await refdata.head();
    await find();
    await database.query("UPDATE stocks SET company_name = 'by hand'");
    await database.query(
      `UPDATE stocks_control_journal SET actor = 'x' WHERE version = ${version}`,
    );

    const { findings, uncovered } = await run({ full: true, repairTables: true });
    expect([findings.length, uncovered]).toMatchObject([
      0,
      [{ store: 'table', reason: expect.stringContaining('an actor was changed') }],
    ]);
  });

  test('a table that cannot be read is exit 2, and the other stores go on', async () => {
    const { command, cursors, database, reader } = await auditedStocks(kind);
    await database.query(`REVOKE SELECT ON stocks FROM ${reader.name}`);
    const { code, stdout } = await command([]);
    expect([code, stdout]).toEqual([
      2,
      expect.stringMatching(/UNCOVERED security table, after version 0 up to 10: .*denied/),
    ]);
    expect((await cursors()).map(({ store }) => store)).toEqual(['stream']);
  });

  test('two reconcilers at once leave spans that join', async () => {
    const { run, find, evidence, refdata, target } = await auditedStocks(kind);
    const calls = vi.spyOn(target.client, 'json');
    const stop = keepBusy(1, (_, turn) => refdata.putStock('IBM', `${turn}`));
    for (let round = 0; round < 10; round++) {
      for (const result of await Promise.all([run(), run()]))
        expect(result).toMatchObject({ findings: [], uncovered: [] });
    }
    await stop();
    const head = await refdata.head();
    await find();
    expect(calls.mock.settledResults.map(({ value }) => value?.code)).toContain('CONFLICT');
    expectSpansJoin(await evidence(), head);
  });

  test('one that is killed at any step leaves spans that join, and the same findings', async () => {
    const { commandEnv, reader, database, refdata, find, evidence } = await auditedStocks(kind);
    await database.query("DELETE FROM stocks WHERE ticker = 'IBM'");
    const [sql, http] = [await sqlProxy(reader.url), await tcpProxy(refdata.url)];
    const env = { ...commandEnv, REFDATA_DATABASE_URL: sql.url, REFERENCE_DATA_URL: http.url };

    for (const [step, [link, sign]] of (
      [
        [sql, /latest_key/],
        [http, /POST \S+\/spans/],
        [http, /"findings":/],
        [http, /POST \S+\/runs/],
      ] as const
    ).entries()) {
      await refdata.putStock('MS', `${step}`);
      await refdata.head();
      const { child, exited } = spawnCommand(['reconcile', '--source', 'security'], env);
      link.tap = (chunk) => (sign.test(chunk.toString()) && child.kill('SIGKILL'), chunk);
      expect((await exited).code).toBeNull();
      link.tap = (chunk) => chunk;
    }
    expect(await find()).toEqual(['table missing IBM']);
    expect(expectSpansJoin(await evidence(), await refdata.head()).length).toBeGreaterThan(1);
  });

  test('a new epoch, and a restore, need no operator', async () => {
    const { find, evidence, embed, database, refdata } = await auditedStocks(kind);
    const { replica, subscriber } = await embed();
    const settlesIn = async (epoch: number) => {
      await eventually(() => expect(replica.unchecked.position?.epoch).toBe(epoch));
      await subscriber.sync(30_000);
      expect(await find({ full: true })).toEqual([]);
      expectSpansJoin(await evidence(), await refdata.head());
    };
    await find();
    const dump = await database.backUp();
    await refdata.ok('POST', '/feeds/security/epoch', { reason: 'drill' });
    await settlesIn(2);
    await database.restore(dump);
    await settlesIn(3);
  });

  test('the findings are the same for any workers and page size, and after an interruption', async () => {
    const { run, embed, database, refdata } = await auditedStocks(kind);
    await refdata.ok('POST', '/stocks/import', listOf(150));
    const { damage } = await embed();
    await database.script(`DELETE FROM stocks WHERE ticker LIKE 'T%7';
      UPDATE stocks SET company_name = 'y' WHERE ticker LIKE 'T%3'; INSERT INTO stocks VALUES ('ZZ', 'z')`);
    damage('T50', undefined);

    const pageCounts = new Set<number>();
    const reference = (await run({ dryRun: true })).findings;
    expect(reference).toHaveLength(32);
    for (const [workers, pageSize] of [
      [1, 1],
      [2, 7],
      [8, 3],
      [1, 1000],
    ] as const) {
      const { findings, spans } = await run({ dryRun: true, workers, pageSize });
      expect(findings).toEqual(reference);
      expect(spans[0]!.workers).toBe(workers);
      pageCounts.add(spans[0]!.pages);
    }
    expect(pageCounts.size).toBe(4);

    const interruption = new AbortController();
    const onProgress = (_: string, __: string, { pages }: { pages: number }) => {
      if (pages > 5) interruption.abort();
    };
    await expect(run({ pageSize: 5, signal: interruption.signal, onProgress })).rejects.toThrow(
      /abort/,
    );
    expect((await run()).findings).toEqual(reference);
  });

  test('the sweep works through a source that is larger than its slice', async () => {
    const { run, find, database, refdata } = await auditedStocks(kind);
    await refdata.ok('POST', '/stocks/import', listOf(90));
    await find();
    await database.script(
      "DELETE FROM stocks WHERE ticker = 'T9'; INSERT INTO stocks VALUES ('ZZ', 'z')",
    );
    for (let slice = 0; slice < 3; slice++) {
      expect(await run({ sweepKeys: 30 })).toMatchObject({
        findings: [],
        spans: [{ keys: 30 }, {}],
      });
    }
    expect(await find({ sweepKeys: 30 })).toEqual(['table missing T9', 'table orphan ZZ']);
  });

  test('a run with more keys than it can remember finds the same, and compares each once', async () => {
    const { run, find, database, refdata } = await auditedStocks(kind);
    await refdata.ok('POST', '/stocks/import', listOf(90));
    await database.script(
      "DELETE FROM stocks WHERE ticker = 'T9'; INSERT INTO stocks VALUES ('ZZ', 'z')",
    );
    for (const full of [false, true, false]) {
      const { spans } = await run({ full, maxMetSlots: 4, dryRun: true });
      expect(spans[0]!.keys).toBe(101);
      expect(await find({ full, maxMetSlots: 4 })).toEqual(['table missing T9', 'table orphan ZZ']);
    }
  });

  test('a run reads as many rows behind ten times the history, and a clean one records nothing', async () => {
    const { find, evidence, refdata, target } = await auditedStocks(kind);
    let rows = 0;
    const hold = target.database.hold.bind(target.database);
    vi.spyOn(target.database, 'hold').mockImplementation((work) =>
      hold((session) => {
        const query = session.query.bind(session);
        session.query = (statement) =>
          mapQueued(query(statement), (found) => ((rows += found.length), found));
        return work(session);
      }),
    );
    const rowsAfter = async (generations: number) => {
      for (const generation of range(generations))
        await refdata.ok('POST', '/stocks/import', listOf(200, `g${generation}`));
      await find();
      await refdata.ok('POST', '/stocks/import', listOf(50, 'new'));
      await eventually(async () =>
        expect(await refdata.metric('relay_published_total')).toBe((await refdata.head()).version),
      );
      rows = 0;
      await find();
      return rows;
    };
    const [short, long] = [await rowsAfter(2), await rowsAfter(21)];
    expect(short).toBeGreaterThan(50);
    expect(long).toBe(short);

    const { length } = await evidence();
    await find();
    expect(await evidence()).toHaveLength(length);
    await eventually(async () =>
      expect(await refdata.metric('reconciler_last_success_timestamp_seconds')).toBeGreaterThan(0),
    );
  });
});

test('a replica that probes and does not answer is uncovered, and one that has gone is forgotten', async () => {
  const { site, run, find, embed, cursors } = await auditedStocks('postgres');
  await site.start('account');
  await site.gateway({ REPLICA_ID: 'gateway' });
  const { stop, stopAnswering } = await embed('mute');
  const stores = async () => (await cursors()).map(({ store }) => store);
  await eventually(async () => {
    expect(await find()).toEqual([]);
    expect(await stores()).toEqual(['replica:gateway', 'replica:mute', 'stream', 'table']);
  });

  stopAnswering();
  expect((await run()).uncovered).toMatchObject([{ store: 'replica:mute', from: 10, to: 10 }]);
  await stop();
  await eventually(async () => expect(await find({ forgetReplicaAfterMs: 8000 })).toEqual([]));
  await find({ forgetReplicaAfterMs: 8000 });
  expect(await stores()).toEqual(['replica:gateway', 'stream', 'table']);
});
