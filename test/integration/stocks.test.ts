import { describe, expect, test } from 'vitest';
import { DATABASES } from '../support/databases.js';
import { readJournal, sha256, stocksIn } from '../support/oracle.js';
import { renameStock, stockTable } from '../support/plain-writer.js';
import { Site } from '../support/site.js';
import { eventually, range } from '../support/wait.js';

describe.each(DATABASES)('the stock routes on %s', (kind) => {
  async function start(table?: string) {
    const site = await Site.create(kind, { env: { SEED: 'false' } });
    if (table !== undefined) await site.database.script(table);
    return { site, database: site.database, refdata: await site.start('refdata') };
  }

  test('create, rename and delete, with the statuses of the contract', async () => {
    const { refdata } = await start();
    const ibm = { ticker: 'IBM', companyName: 'IBM' };
    expect(await refdata.post('/stocks', { ...ibm, ticker: ' ibm ' })).toMatchObject({
      status: 201,
      body: ibm,
    });
    expect(await refdata.post('/stocks', ibm)).toMatchObject({ status: 200, body: ibm });
    expect((await refdata.post('/stocks', { ...ibm, companyName: 'ibm' })).status).toBe(409);
    expect((await refdata.head()).version).toBe(1);

    expect((await refdata.put('/stocks/ibm', { companyName: 'IBM ' })).status).toBe(200);
    expect(await refdata.ok('GET', '/stocks/ibm')).toEqual({ ...ibm, companyName: 'IBM ' });
    expect((await refdata.put('/stocks/IBM', { ticker: 'C', companyName: 'x' })).status).toBe(400);
    expect((await refdata.put('/stocks/A%3FB', { companyName: 'x' })).body.message).toMatch(
      /^ticker/,
    );
    const plain = { 'content-type': 'text/plain' };
    expect((await refdata.post('/stocks', ibm, plain)).status).toBe(415);
    expect((await refdata.call('DELETE', '/stocks/C', '', plain)).status).toBe(404);
    expect((await refdata.call('DELETE', '/stocks/IBM', '')).status).toBe(204);
    for (const ticker of ['IBM', '%00', 'X'.repeat(300)]) {
      expect((await refdata.delete(`/stocks/${ticker}`)).status).toBe(404);
      expect((await refdata.get(`/stocks/${ticker}`)).status).toBe(404);
    }
    expect((await refdata.head()).version).toBe(3);
    expect(await refdata.ok('GET', '/health')).toEqual({ status: 'ok' });
  });

  test('keep every form of ticker, and any name, as it was written', async () => {
    const { refdata, database } = await start();
    const stocks = [
      ['7203', 'トヨタ自動車'],
      ['ABCD UQ', 'Example Ltd'],
      ['ABR$D', `Robert'); DROP TABLE stocks;--`],
      ['ABR^D', 'back\\slash\\'],
      ['BF-B', '<b>"? $1 %s"</b>'],
      ['BRK.B', 'two\r\nlines\u2028'],
      ['BRK/A', '😀'.repeat(512)],
      ['M&M', ''],
    ].map(([ticker, companyName]) => ({ ticker: ticker!, companyName: companyName! }));
    await Promise.all(stocks.map((stock) => refdata.ok('POST', '/stocks', stock)));

    for (const stock of stocks) {
      expect(await refdata.ok('GET', `/stocks/${encodeURIComponent(stock.ticker)}`)).toEqual(stock);
    }
    expect((await refdata.ok('GET', '/stocks/BRK/A')).ticker).toBe('BRK/A');
    expect(await refdata.ok('GET', '/stocks')).toEqual(stocks);
    expect(await refdata.ok('GET', '/stocks/control-snapshot')).toMatchObject({
      records: stocks,
      checksum: `sha256:${sha256(stocks.map((s) => `${s.ticker}:${s.companyName};`).join(''))}`,
    });
    expect(stocksIn(await readJournal(database))).toEqual(await stockTable(database));
  });

  test('let exactly one of many racing creates win, across two publishers', async () => {
    const { site, refdata } = await start();
    const copies = [refdata, await site.start('refdata')];
    for (const ticker of ['A', 'B', 'C']) {
      const answers = await Promise.all(
        range(16).map((n) => copies[n % 2]!.post('/stocks', { ticker, companyName: `name ${n}` })),
      );
      expect(answers.map(({ status }) => status).sort()).toEqual([
        201,
        ...range(15).map(() => 409),
      ]);
    }
    expect((await refdata.head()).version).toBe(3);
  });

  test('refuse a value that the table refuses, and commit its neighbours', async () => {
    const { refdata, database } = await start(`
      CREATE TABLE stocks (ticker VARCHAR(16) PRIMARY KEY, company_name VARCHAR(10));
      CREATE TABLE trades (ticker VARCHAR(16), FOREIGN KEY (ticker) REFERENCES stocks (ticker));
      INSERT INTO stocks VALUES ('HELD', 'held'), ('OLD', 'old'); INSERT INTO trades VALUES ('HELD');`);

    const [referred, renamed, ...created] = await Promise.all([
      refdata.delete('/stocks/HELD'),
      refdata.put('/stocks/OLD', { companyName: 'far too long a name' }),
      ...range(30).map((n) =>
        refdata.post('/stocks', { ticker: `T${n}`, companyName: 'x'.repeat(n === 17 ? 11 : 10) }),
      ),
    ]);
    expect(referred.body).toMatchObject({ statusCode: 409, code: 'ROW_REFERENCED' });
    expect(renamed.body).toMatchObject({ statusCode: 422, code: 'VALUE_REFUSED' });
    expect(created.map(({ status }) => status)).toEqual(
      range(30).map((n) => (n === 17 ? 422 : 201)),
    );

    expect((await refdata.head()).version).toBe(31);
    expect(stocksIn(await readJournal(database))).toEqual(await stockTable(database));
  });

  test('do not make other keys wait for a row that another program holds', async () => {
    const { refdata, database } = await start();
    await refdata.putStock('HELD', 'first');
    const holder = await database.begin();
    await renameStock(holder, 'HELD', 'second');

    const waiting = refdata.put('/stocks/HELD', { companyName: 'third' });
    await Promise.all(range(20).map((n) => refdata.putStock(`T${n}`, 'free')));
    await eventually(async () => expect(await database.lockWaiters()).toBe(1));
    await holder.query('COMMIT');

    expect((await waiting).status).toBe(200);
    await refdata.head();
    const history = (await readJournal(database)).filter(({ key }) => key === 'HELD');
    expect(history.map(({ record }) => record.companyName)).toEqual(['first', 'second', 'third']);
  });

  test('give up on a row that stays held', async () => {
    const { refdata, database } = await start();
    await refdata.putStock('HELD', 'first');
    await renameStock(await database.begin(), 'HELD', 'second');
    expect((await refdata.delete('/stocks/HELD')).body).toMatchObject({
      statusCode: 503,
      code: 'DATABASE_BUSY',
    });
  });

  test('send a hand edit to the replicas only when it is written again', async () => {
    const { refdata, database } = await start();
    await refdata.putStock('IBM', 'journalled');
    await database.query("UPDATE stocks SET company_name = 'edited'");
    expect((await refdata.get('/feeds/security/snapshot')).text).toContain('journalled');

    await refdata.putStock('IBM', 'edited');
    expect((await refdata.get('/feeds/security/snapshot')).text).toContain('edited');
  });

  test('write neither row if the outbox row cannot be written', async () => {
    const { refdata, database } = await start();
    await database.query("ALTER TABLE stocks_control_outbox ADD CHECK (record_key <> 'NO')");
    expect((await refdata.post('/stocks', { ticker: 'NO', companyName: 'x' })).status).toBe(422);
    expect(await database.count('stocks')).toBe(0);
  });
});
