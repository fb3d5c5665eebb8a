/** `kill -9` at each step of revert, erase and prune: of the command, and of the publisher that does its work. */
import { join, resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { security } from '../../../shared/sources/index.js';
import {
  archivedLines,
  commandsOn,
  filesIn,
  historyRig,
  snapshotOf,
} from '../../integration/history/rig.js';
import { ACCESS, audit } from '../../support/audited.js';
import { runCommand, scratchFolder } from '../../support/command.js';
import { DATABASES } from '../../support/databases.js';
import { importStocks, lakeText, startWriter } from '../../support/lake.js';
import { stockTable } from '../../support/plain-writer.js';
import { sqlProxy } from '../../support/proxies.js';
import { Site } from '../../support/site.js';
import { eventually, range } from '../../support/wait.js';

const DYING = `--import ${resolve('test/faults/slow/die-at-step.js')}`;

describe('a command that is killed', () => {
  /** Each round makes new work, kills the command one step later, and has it run again. Gives the number of kills. */
  async function killAtEachStep(
    env: object,
    folder: string,
    round: (at: number, die: (args: string[]) => Promise<void>) => Promise<void>,
  ) {
    const last = { wasKilled: true };
    for (let at = 1; ; at++) {
      await round(at, async (args) => {
        const dying = { ...env, NODE_OPTIONS: DYING, DIE_AT: String(at), DIE_IN: folder };
        const { code, stderr } = await runCommand([...args, '--yes'], dying);
        last.wasKilled = code !== 0;
        expect([code ?? 0, stderr]).toEqual([0, '']);
      });
      if (!last.wasKilled) return at - 1;
    }
  }

  test('prune', async () => {
    const rig = await historyRig('postgres');
    const kills = await killAtEachStep(rig.env, rig.archive, async (at, die) => {
      for (const n of range(3)) await rig.put('a', `${at} ${n}`);
      await rig.held();
      await rig.reconcile();
      await die(['prune', 'things', '--keep', '0s', '--archive', rig.archive]);
      await rig.expectClean();
      await rig.prune({ keep: '0s', archive: rig.archive });
      const floor = 3 * at - 1;
      expect([
        (await rig.kept()).floor,
        await rig.database.count('things_control_journal'),
      ]).toEqual([floor, 2]);
      expect((await archivedLines(rig.archive)).map(({ version }) => version)).toEqual(
        range(floor).map((n) => n + 1),
      );
    });
    expect(kills).toBeGreaterThanOrEqual(7);
    await rig.expectClean();
  });

  test('erase', async () => {
    const folder = await scratchFolder();
    const [LAKE_URL, archive] = [join(folder, 'lake'), join(folder, 'archive')];
    const rig = await historyRig('postgres', { env: { LAKE_URL, LAKE_BUCKETS: '1' } });
    const writer = await startWriter(rig.env, rig.definition);
    const kills = await killAtEachStep(rig.env, folder, async (at, die) => {
      for (const name of [`Secret ${at}`, `Public ${at}`]) {
        const version = await rig.put('p', name);
        await eventually(async () =>
          expect(await writer.metric('lake_frontier_version')).toBe(version),
        );
      }
      await rig.prune({ keep: '0s', archive });
      await die(['erase', 'things', 'p']);
      expect((await rig.erase('p')).code).toBe(0);
      const text = [
        await rig.database.backUp(),
        await lakeText(LAKE_URL),
        ...(await filesIn(archive)).values(),
      ].join();
      expect([text.includes('Secret'), (await rig.held()).p.name]).toEqual([false, `Public ${at}`]);
    });
    expect(kills).toBeGreaterThanOrEqual(8);
    expect(
      (await runCommand(['reconcile', '--full', '--source', 'things'], rig.env)).stdout,
    ).toMatch(/lake at[^]*Clean/);
  });
});

describe.each(DATABASES)('a publisher on %s that is killed', (kind) => {
  async function doomedPublisher() {
    const site = await Site.create(kind, { processes: true, env: ACCESS });
    const proxy = await sqlProxy(site.database.url);
    const refdata = await site.start('refdata', { REFDATA_DATABASE_URL: proxy.url });
    const { find } = await audit(site, security, refdata);
    /** As it sends the nth statement that matches, which the database never gets. It is then started again. */
    const killAt = async (statement: RegExp, nth: number, command: () => Promise<unknown>) => {
      let left = nth;
      proxy.tap = (chunk, direction) => {
        if (direction === 'down' || left <= 0) return left <= 0 ? undefined : chunk;
        if (!statement.test(chunk.toString()) || --left > 0) return chunk;
        refdata.signal('SIGKILL');
        return undefined;
      };
      await expect(command()).rejects.toThrow('is unavailable');
      await refdata.exited;
      proxy.tap = (chunk) => chunk;
      await refdata.start();
    };
    const snapshot = async () => (await snapshotOf(refdata, 'security')).text;
    return { site, refdata, find, killAt, snapshot, ...commandsOn(site.env, 'security') };
  }

  test('in a revert', async () => {
    const { site, refdata, find, killAt, revert } = await doomedPublisher();
    await importStocks(refdata, 1200, 'Good');
    const [{ version }, good] = [await refdata.head(), await stockTable(site.database)];
    await importStocks(refdata, 1200, 'Bad');
    await killAt(/UPDATE .stocks. SET/, 2, () => revert(version));
    const reverted = await site.database.count("stocks WHERE company_name LIKE 'Good%'");
    expect(reverted > 0 && reverted < 1200).toBe(true);
    expect(await find({ full: true })).toEqual([]);
    await killAt(/INSERT INTO .stocks_control_outbox/, 1, () => revert(version));
    await killAt(/INSERT INTO .stocks_control_evidence/, 2, () => revert(version));
    expect((await revert(version)).output).toContain('Nothing to do');
    expect([await stockTable(site.database), await find({ full: true })]).toEqual([good, []]);
  });

  test('in a prune, and then in an erasure', async () => {
    const { site, refdata, find, killAt, snapshot, prune, erase } = await doomedPublisher();
    const archive = await scratchFolder();
    for (const name of ['One', 'Two']) await importStocks(refdata, 600, name);
    for (const name of ['Secret', 'Secret again', 'Public']) await refdata.putStock('T1', name);
    const before = await snapshot();
    const pruning = () => prune({ before: '1212', archive });
    for (const [statement, nth] of [
      [/SET archived/, 2],
      [/SET journal_floor/, 2],
    ] as const) {
      await killAt(statement, nth, pruning);
      expect([await snapshot(), await find({ full: true })]).toEqual([before, []]);
    }
    expect((await refdata.ok('GET', '/feeds/security/history')).floor).toBe(250);
    expect((await pruning()).output).toContain('goes back to version 1211');

    for (const statement of [/SET record = NULL/, /DELETE FROM .stocks_control_overwritten/]) {
      await killAt(statement, 1, () => erase('T1'));
      expect([await snapshot(), await find({ full: true })]).toEqual([before, []]);
    }
    expect((await erase('T1')).code).toBe(0);
    expect(
      [await site.database.backUp(), ...(await filesIn(archive)).values()].join(),
    ).not.toContain('Secret');
    expect(await find({ full: true })).toEqual([]);
  });
});
