import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { describe, expect, test } from 'vitest';
import { verifyReport } from '../../../services/reconciler/evidence-report.js';
import { auditedStocks, createLogin } from '../../support/audited.js';
import { runCommand, scratchFile, scratchFolder } from '../../support/command.js';
import { DATABASES, openClient } from '../../support/databases.js';

describe.each(DATABASES)("the reconciler's login on %s", (kind) => {
  test('is granted by migrate, and can write to nothing', async () => {
    const { site, database, command } = await auditedStocks(kind);
    const { name, url } = await createLogin(database);
    for (let time = 0; time < 2; time++) {
      expect((await runCommand(['migrate', '--grant-reader', name], site.env)).code).toBe(0);
    }
    expect((await command([], { REFDATA_DATABASE_URL: url })).code).toBe(0);

    const tables = await database.query(`SELECT table_name AS name FROM information_schema.tables
      WHERE table_schema = ${kind === 'postgres' ? 'current_schema()' : 'DATABASE()'}`);
    expect(tables.length).toBeGreaterThan(30);
    const login = await openClient(url);
    for (const table of tables) {
      await expect(login.query(`DELETE FROM ${table.name}`)).rejects.toThrow(/denied/);
    }
    for (const write of [
      "UPDATE stocks SET company_name = 'x'",
      "INSERT INTO stocks_control_outbox (op) VALUES ('put')",
    ]) {
      await expect(login.query(write)).rejects.toThrow(/denied/);
    }
    await login.end();
  });
});

test("the reconciler's token can report, and nothing more, and a false report changes no data", async () => {
  const { refdata, find, cursors, database } = await auditedStocks('postgres');
  const token = { authorization: 'Bearer s-audit' };
  const finding = `/feeds/security/findings/${'0'.repeat(16)}`;
  for (const path of [
    '/stocks',
    '/stocks/import',
    '/feeds/security/epoch',
    `${finding}/adopt`,
    `${finding}/resume`,
  ]) {
    expect((await refdata.post(path, {}, token)).status).toBe(403);
  }

  await find();
  const { position, revision } = (await cursors()).find(({ store }) => store === 'table');
  const report = (changes: object) =>
    refdata.post(
      '/feeds/security/reconciliation/spans',
      {
        ...{
          store: 'table',
          revision,
          from: position,
          to: position,
          seal: '',
          sweep: {},
          full: false,
        },
        ...{
          keys: 0,
          lagSeconds: 0,
          observations: [],
          cleared: [],
          repairTables: true,
          ...changes,
        },
      },
      token,
    );
  expect((await report({ to: { ...position, version: 11 } })).status).toBe(422);
  expect((await report({ revision: revision + 1 })).status).toBe(409);
  const lie = { class: 'orphan', key: 'IBM', detail: '', entry: { version: 0, hash: '' } };
  expect((await report({ observations: [lie] })).status).toBe(200);
  expect(await database.count('stocks')).toBe(10);
});

test('row-level security is read through, and where it may hide rows the span is uncovered', async () => {
  const { run, find, database, reader } = await auditedStocks('postgres');
  await database.script(`ALTER TABLE stocks ENABLE ROW LEVEL SECURITY;
    CREATE POLICY tenants ON stocks USING (ticker <> 'IBM')`);
  expect(await find()).toEqual([]);

  const veiled = {
    findings: [],
    uncovered: [{ store: 'table', reason: expect.stringContaining('row-level security') }],
  };
  await database.query("CREATE POLICY narrow ON stocks AS RESTRICTIVE USING (ticker <> 'MS')");
  expect(await run()).toMatchObject(veiled);
  await database.script(
    `DROP POLICY narrow ON stocks; DROP POLICY controlfeed_${reader.name} ON stocks`,
  );
  expect(await run()).toMatchObject(veiled);
});

test('a report states its span, is never overwritten, and fails on any changed byte', async () => {
  const { site, find, evidence, database, refdata } = await auditedStocks('postgres');
  await database.query("UPDATE stocks SET company_name = 'é' WHERE ticker = 'IBM'");
  await find({ repairTables: true });
  const folder = await scratchFolder();
  const [file, next] = [join(folder, 'first'), join(folder, 'next')];
  const exportTo = (...args: string[]) =>
    runCommand(['evidence', 'export', 'security', ...args], site.env);

  expect((await exportTo(file)).stdout).toContain('verifies versions 1 to 10');
  const bytes = await readFile(file);
  const { length: exported } = await evidence();
  await refdata.putStock('NEW', 'x');
  await refdata.head();
  await find();
  expect(await exportTo(file)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('never overwritten'),
  });
  expect(await readFile(file)).toEqual(bytes);
  await exportTo(next, '--after', String(exported));

  await refdata.stop();
  expect((await runCommand(['evidence', 'verify', next])).stdout).toContain(
    'verifies versions 11 to 11',
  );
  expect((await runCommand(['evidence', 'verify', file])).code).toBe(0);
  expect(
    (await runCommand(['evidence', 'verify', await scratchFile(bytes.subarray(0, -1))])).code,
  ).toBe(1);
  for (const at of bytes.keys()) {
    const changed = Buffer.from(bytes);
    changed[at]! ^= 1;
    for (const damaged of [changed, bytes.subarray(0, at)]) {
      await expect(verifyReport(Readable.from([damaged]))).rejects.toMatchObject({
        code: 'EVIDENCE_INVALID',
      });
    }
  }
});
