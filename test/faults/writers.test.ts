import { setTimeout as letPass } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { STATEMENT_TIMEOUT_MS } from '../../shared/sql/database.js';
import { runCommand } from '../support/command.js';
import { DATABASES } from '../support/databases.js';
import { faultSite, startFaultSite } from '../support/fault-site.js';
import { readJournal, stocksIn } from '../support/oracle.js';
import {
  announce,
  commit,
  deleteStock,
  insertStock,
  renameStock,
  stockTable,
} from '../support/plain-writer.js';
import { SEEDED_STOCKS } from '../support/site.js';
import { eventually, keepBusy, range } from '../support/wait.js';

describe.each(DATABASES)('writers on %s', (kind) => {
  test('fault 1: a late commit holds no one up, and is not skipped', async () => {
    const { site, refdata, gateway } = await startFaultSite(kind, {}, { MAX_STALENESS_MS: '4000' });
    const { database } = site;
    const late = await database.begin();
    await insertStock(late, 'LATE', 'first to write');
    await commit(database, (client) => insertStock(client, 'EARLY', 'first to commit'));
    await eventually(async () => expect(await gateway.admit('EARLY')).toBe('ACCEPTED'));

    await letPass(STATEMENT_TIMEOUT_MS + 500);
    expect((await gateway.get('/replica/security/LATE?sync=true')).status).toBe(404);
    await late.query('COMMIT');
    await eventually(async () => expect(await gateway.admit('LATE')).toBe('ACCEPTED'));

    expect((await readJournal(database)).slice(SEEDED_STOCKS).map(({ key }) => key)).toEqual([
      'EARLY',
      'LATE',
    ]);
    expect(
      await gateway.metric('replica_deltas_total', { source: 'security', via: 'stream' }),
    ).toBe(2);
    expect(refdata.log).not.toContain('failed');
  });

  test('fault 2: a rollback leaves no hole', async () => {
    const { site, refdata, gateway } = await startFaultSite(kind);
    const undone = await site.database.begin();
    await insertStock(undone, 'UNDONE', 'x');
    expect(await undone.query('SELECT id FROM stocks_control_outbox')).toHaveLength(1);
    await undone.query('ROLLBACK');
    await refdata.putStock('NEXT', 'x');

    expect((await site.converged(refdata, gateway)).has('UNDONE')).toBe(false);
    expect(await gateway.replica()).toMatchObject({ watermark: SEEDED_STOCKS + 1, quarantines: 0 });
    expect(await gateway.metric('replica_deltas_total', { via: 'stream' })).toBe(1);
  });

  test('a large commit that changes the same keys many times leaves the last change of each', async () => {
    const { site, refdata, gateway } = await startFaultSite(kind);
    await commit(site.database, async (client) => {
      for (const n of range(7)) await insertStock(client, `T${n}`, 'first');
      for (const n of range(700)) {
        if (n === 450) await announce(client, 'put', 'T0', 'bad');
        await renameStock(client, `T${n % 7}`, `name ${n}`);
      }
    });

    await site.converged(refdata, gateway, await site.gateway());
    expect(await readJournal(site.database)).toHaveLength(SEEDED_STOCKS + 708);
    expect(await site.database.count('stocks_control_dead_letter')).toBe(1);
    expect((await gateway.get('/replica/security/T0')).body.record.companyName).toBe('name 693');
  });

  test('fault 17: bad rows become dead letters, their keys are withheld, and the rest flows', async () => {
    const { site, refdata, gateway } = await startFaultSite(kind);
    const stock = (ticker: string, more = '') => `{"ticker":"${ticker}","companyName":"x"${more}}`;
    const huge = stock('BAC', `,"notes":"${'n'.repeat(2 * 1024 * 1024)}"`);
    const bad = [
      ['put', 'IBM', '{"ticker":', /not JSON/],
      ['put', 'AAPL', stock('AMZN'), /key is "AMZN", not "AAPL"/],
      ['put', 'BAC', huge, /limit is 262144/],
      ['put', 'C', '{"ticker":"C","companyName":7}', /^companyName: /],
      ['put', 'GS', stock('GS', ',"n":9007199254740993'), /exactly/],
      ['put', 'JPM', stock('JPM', ',"s":"\\ud800"'), /surrogate/],
      ['put', 'MS', null, /needs a record/],
      ['upsert', 'MSFT', stock('MSFT'), /"upsert"/],
      ['put', 'K'.repeat(300), stock('K'), /over 255 bytes/],
      ['delete', 'A\nB', null, /control character/],
      ['delete', null, null, /empty/],
    ] as const;
    await commit(site.database, async (client) => {
      for (const [op, key, record] of bad) await announce(client, op, key, record);
      await insertStock(client, 'GOOD', 'x');
    });

    const fresh = await site.gateway();
    expect([...(await site.converged(refdata, gateway, fresh)).keys()]).toEqual([
      'AMZN',
      'BRK.B',
      'GOOD',
    ]);
    for (const copy of [gateway, fresh]) {
      expect(await copy.replica()).toMatchObject({ withheld: 8, quarantines: 0 });
      expect((await copy.get('/replica/security/IBM')).status).toBe(409);
      expect(await copy.admit('IBM')).toBe('RECORD_WITHHELD');
    }
    const kept = await site.database.query(
      'SELECT * FROM stocks_control_dead_letter ORDER BY version',
    );
    expect(kept).toMatchObject(
      bad.map(([op, key, record, why]) => ({
        op,
        record_key: key,
        record,
        reason: expect.stringMatching(why),
      })),
    );
    expect(await refdata.metric('outbox_dead_letters_total')).toBe(bad.length);

    // The row never changed, and writing it again is the way back.
    await refdata.ok('POST', '/stocks', await refdata.ok('GET', '/stocks/IBM'));
    await eventually(async () => expect(await gateway.admit('IBM')).toBe('ACCEPTED'));
  });

  test('fault 21: the engine makes no business transaction deadlock', async () => {
    const site = await faultSite(kind, { env: { SEED: 'false' } });
    const { database } = site;
    await runCommand(['migrate'], site.env);
    const tickers = range(40).map((n) => `T${10 + n}`);
    await database.query(`INSERT INTO stocks VALUES ${tickers.map((t) => `('${t}', 'x')`).join()}`);

    // They lock in one order, the reverse of the engine's, so any deadlock is the engine's doing.
    const clients = await Promise.all(range(16).map(() => database.connect()));
    const stopWriters = keepBusy(16, async (writer, turn) => {
      const client = clients[writer]!;
      await client.query('BEGIN');
      for (const band of [30, 20, 10, 0]) {
        await renameStock(client, tickers[band + ((writer + turn) % 10)]!, `${writer} ${turn}`);
      }
      await client.query('COMMIT');
    });
    const refdata = await site.start('refdata');
    const stopRest = keepBusy(8, (client, turn) =>
      refdata.putStock(tickers[(client * 5 + turn) % 40]!, `rest ${client} ${turn}`),
    );
    await eventually(async () => {
      expect(
        await database.count("stocks_control_journal WHERE actor = 'anonymous'"),
      ).toBeGreaterThan(100);
      expect(await database.count('stocks_control_journal')).toBeGreaterThan(2000);
    });
    await Promise.all([stopWriters(), stopRest()]);

    await refdata.head();
    expect(stocksIn(await readJournal(database))).toEqual(await stockTable(database));
  });

  test('fault 27: a delete that races an insert leaves the fold equal to the table', async () => {
    const site = await faultSite(kind);
    const { database } = site;
    const refdata = await site.start('refdata');

    for (const order of ['DELETER', 'INSERTER', 'REST']) {
      const [inserter, deleter] = [await database.begin(), await database.begin()];
      await insertStock(inserter, order, 'x');
      const deleting =
        order === 'REST' ? refdata.delete('/stocks/REST') : deleteStock(deleter, order);
      if (kind === 'postgres') {
        // It cannot see the open insert, so it matches nothing and may commit first.
        await deleting;
        if (order === 'DELETER') await deleter.query('COMMIT');
      } else {
        await eventually(async () => expect(await database.lockWaiters()).toBe(1));
      }
      await inserter.query('COMMIT');
      await deleting;
      await deleter.query('COMMIT');

      await refdata.head();
      const table = await stockTable(database);
      expect(table.has(order)).toBe(kind === 'postgres');
      expect(stocksIn(await readJournal(database))).toEqual(table);
    }
  });

  test('fault 27: an update that races the first start is not undone by it', async () => {
    const site = await faultSite(kind);
    const { database } = site;
    await runCommand(['migrate'], site.env);
    await database.query(
      `INSERT INTO stocks VALUES ${range(50)
        .map((n) => `('T${n}', 'old')`)
        .join()}`,
    );
    const writer = await database.begin();
    await renameStock(writer, 'T25', 'new');
    await deleteStock(writer, 'T26');

    const refdata = await (await site.copy('refdata')).launch();
    await eventually(async () => expect(await database.lockWaiters()).toBe(2));
    await writer.query('COMMIT');
    await (await refdata.ready()).head();

    const stocks = stocksIn(await readJournal(database));
    expect([stocks.get('T24'), stocks.get('T25'), stocks.get('T26')]).toEqual([
      'old',
      'new',
      undefined,
    ]);
    expect(stocks).toEqual(await stockTable(database));
  });
});
