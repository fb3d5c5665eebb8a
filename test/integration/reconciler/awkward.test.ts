import { describe, expect, test, vi } from 'vitest';
import { account } from '../../../shared/sources/index.js';
import { auditedSource, auditedStocks } from '../../support/audited.js';
import { streamOf } from '../../support/broker.js';
import { DATABASES } from '../../support/databases.js';
import { announce, stockTable } from '../../support/plain-writer.js';
import { eventually, range } from '../../support/wait.js';

const repairTables = { repairTables: true };
const table = 'CREATE TABLE stocks (ticker VARCHAR(32), company_name TEXT)';

describe.each(DATABASES)('awkward cases on %s', (kind) => {
  test("a withheld key's rows are never rewritten, and with no dead letter left it halts", async () => {
    const { run, database, refdata } = await auditedStocks(kind, { table });
    await database.query("INSERT INTO stocks VALUES ('IBM', 'twin')");
    await announce(database, 'put', 'IBM', 'bad');
    await refdata.head();
    await database.query('DELETE FROM stocks_control_dead_letter');
    for (const status of ['open', 'open', 'open', 'halted']) {
      expect((await run(repairTables)).findings).toMatchObject([
        { class: 'dead-lettered', status },
      ]);
    }
    expect(await database.count("stocks WHERE ticker = 'IBM'")).toBe(2);
  });

  test('rows with unusable keys are found and left alone, and twins at any slice size', async () => {
    const { find, database } = await auditedStocks(kind, { table, env: { SEED: 'false' } });
    await database.query("INSERT INTO stocks VALUES (NULL, 'x'), ('', 'x'), (?, 'x')", ['Z\t']);
    expect(await find(repairTables)).toEqual(['table orphan', 'table orphan Z']);
    expect(await database.count('stocks')).toBe(3);

    await database.script(
      "DELETE FROM stocks; INSERT INTO stocks VALUES ('a', 'x'), ('A', 'x'), ('a ', 'x')",
    );
    for (let slice = 0; slice < 5; slice++) await find({ sweepKeys: 1 });
    expect(await find({ sweepKeys: 1 })).toHaveLength(3);
  });

  test('adopting an edit that was undone does not destroy a later one', async () => {
    const { find, findings, database, refdata } = await auditedStocks(kind);
    await database.query("UPDATE stocks SET company_name = 'first' WHERE ticker = 'IBM'");
    await find(repairTables);
    await database.query("UPDATE stocks SET company_name = 'better' WHERE ticker = 'IBM'");
    expect(
      (await refdata.post(`/feeds/security/findings/${(await findings())[0].id}/adopt`)).status,
    ).toBe(409);
    expect((await stockTable(database)).get('IBM')).toBe('better');
  });

  test('a key that its column cannot hold stops nothing, and a huge id is an orphan', async () => {
    const id =
      kind === 'postgres' ? 'bigint GENERATED ALWAYS AS IDENTITY' : 'BIGINT AUTO_INCREMENT';
    const { find, findings, database, service } = await auditedSource(
      kind,
      account,
      `CREATE TABLE accounts (id ${id} PRIMARY KEY, displayname TEXT);
       INSERT INTO accounts (displayname) VALUES ('one')`,
    );
    const forced = kind === 'postgres' ? 'OVERRIDING SYSTEM VALUE' : '';
    await database.script(`UPDATE accounts SET displayname = 'edited';
      INSERT INTO accounts ${forced} VALUES (1000000000000000001, 'x');
      INSERT INTO account_control_outbox (op, record_key) VALUES ('delete', 'abc'), ('put', 'xyz')`);
    await service.head('account');
    expect(await find(repairTables)).toEqual([
      'table digest-mismatch 1',
      'table orphan 1000000000000000001',
      'table dead-lettered xyz',
    ]);
    await service.head('account');
    await service.ok(
      'POST',
      `/feeds/account/findings/${(await findings()).find(({ key }) => key === 'xyz').id}/adopt`,
    );
    await service.head('account');
    expect(await find()).toEqual([]);
  });
});

test('a full run that a rival keeps overtaking still reports what only it has found', async () => {
  const { find, run, database, target } = await auditedStocks('postgres');
  await find();
  await database.query("DELETE FROM stocks WHERE ticker = 'MSFT'");
  const json = target.client.json.bind(target.client);
  vi.spyOn(target.client, 'json').mockImplementationOnce(async (...call) => {
    expect(await find({ sweepKeys: 1 })).toEqual([]);
    return json(...call);
  });
  const { findings, spans } = await run({ full: true });
  expect([findings, spans[0]!.entries]).toMatchObject([[{ class: 'missing', key: 'MSFT' }], 0]);
});

test('large records are compared a few at a time', async () => {
  const { run, database, refdata } = await auditedStocks('postgres', { env: { SEED: 'false' } });
  for (const n of range(20)) {
    await database.query("INSERT INTO stocks VALUES (?, 'x')", [`T${n}`]);
    await announce(
      database,
      'put',
      `T${n}`,
      JSON.stringify({ ticker: `T${n}`, companyName: 'x', notes: 'n'.repeat(250_000) }),
    );
  }
  await refdata.head();
  expect(await run()).toMatchObject({ findings: [], spans: [{ keys: 20, pages: 3 }, {}] });
  // With no new entries, it is the sweep that comes to them.
  expect(await run()).toMatchObject({ findings: [], spans: [{ keys: 20, pages: 3 }, {}] });
});

test('a stream that is lost and cannot be refilled is stale, though nothing new was written', async () => {
  const { site, find, refdata } = await auditedStocks('postgres');
  const stream = await streamOf(site);
  await eventually(async () =>
    expect((await stream.last()).version).toBe((await refdata.head()).version),
  );
  await find();
  await stream.manager.streams.update(stream.name, { subjects: [`${stream.subject}.elsewhere`] });
  await stream.manager.streams.purge(stream.name);
  await eventually(async () =>
    expect(await find({ boundMs: 100 })).toEqual(['stream stale-frontier']),
  );
});
