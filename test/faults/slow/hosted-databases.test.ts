import { describe, expect, test } from 'vitest';
import { freePort } from '../../../cli/local-servers/index.js';
import { sql } from '../../../shared/sql/index.js';
import { createLogin, openPool } from '../../support/audited.js';
import { streamOf } from '../../support/broker.js';
import { runCommand, spawnCommand } from '../../support/command.js';
import { DATABASES, TestDatabase } from '../../support/databases.js';
import { ownServer } from '../../support/servers.js';
import { Site } from '../../support/site.js';
import { replicatedPair } from '../../support/standby.js';
import { eventually } from '../../support/wait.js';

const onPorts = (url: string, ...ports: number[]) =>
  url.replace(/@[^/]+/, `@${ports.map((port) => `127.0.0.1:${port}`).join()}`);

describe.each(DATABASES)('a URL with several hosts, on %s', (kind) => {
  test('finds the primary, and follows a promotion with no restart', async () => {
    const { primary, standby, promote } = await replicatedPair(kind);
    const database = await TestDatabase.create(kind, primary.url);
    const promoted = database.on(standby.url);
    const hosts = onPorts(database.url, standby.port, primary.port);
    const env = { REFDATA_DATABASE_URL: `${hosts}?target_session_attrs=read-write` };
    const { site, refdata, gateway } = await (await Site.create(kind, { env })).startAll();
    await refdata.putStock('BEFORE', 'x');
    const { version } = await refdata.head();
    await eventually(async () =>
      expect(await promoted.count('stocks_control_journal')).toBe(version),
    );

    await primary.kill();
    await eventually(async () =>
      expect((await refdata.get('/readyz')).body.message).toMatch(
        `no host of the URL is a primary (127.0.0.1:${primary.port}: connect ECONNREFUSED`,
      ),
    );
    expect((await refdata.get('/readyz')).text).toContain(`${standby.port}: it is read-only`);
    await promote();
    await refdata.ready();
    await eventually(() => refdata.putStock('AFTER', 'x'));
    await refdata.ok('DELETE', '/stocks/IBM');
    await eventually(async () =>
      expect(await Promise.all(['BEFORE', 'AFTER', 'IBM'].map((t) => gateway.admit(t)))).toEqual([
        'ACCEPTED',
        'ACCEPTED',
        'UNKNOWN_SECURITY',
      ]),
    );
    expect(await promoted.count("stocks WHERE ticker IN ('AFTER', 'IBM')")).toBe(1);

    // The old primary comes back, and takes writes. One that was found stays while it is a primary.
    await primary.start();
    await refdata.putStock('LATER', 'x');
    const later = "stocks WHERE ticker = 'LATER'";
    expect([await database.count(later), await promoted.count(later)]).toEqual([0, 1]);

    const REFDATA_DATABASE_URL = onPorts(database.url, await freePort(), standby.port);
    const audit = await runCommand(['reconcile', '--full'], { ...site.env, REFDATA_DATABASE_URL });
    expect(audit.stdout).toContain('Clean.');
  });
});

test('a reconciler that keeps running leaves a primary that was demoted under its connections', async () => {
  const { primary, standby, promote } = await replicatedPair('mariadb');
  const database = await TestDatabase.create('mariadb', primary.url);
  const env = { REFDATA_DATABASE_URL: onPorts(database.url, primary.port, standby.port) };
  const site = await Site.create('mariadb', { env });
  const refdata = await site.start('refdata');
  await eventually(async () => expect(await (await streamOf(site)).last()).toBeDefined());
  await refdata.stop();
  const args = ['reconcile', '--source', 'security', '--dry-run', '--json', '--every', '1s'];
  const { output } = spawnCommand(args, site.env);
  const latest = () => JSON.parse(output.stdout.split('\n').at(-2)!);
  await eventually(() => expect(latest().uncovered).toEqual([]));

  // A run that fails leaves as many connections open as the next such run needs.
  await database.query('RENAME TABLE stocks TO away');
  await eventually(() => expect(latest().uncovered).not.toEqual([]));
  await database.query('RENAME TABLE away TO stocks');
  await eventually(() => expect(latest().uncovered).toEqual([]));

  await database.query('SET GLOBAL read_only = ON');
  await eventually(() => expect(JSON.stringify(latest().uncovered)).toContain('read-only'));
  await promote();
  await eventually(() => expect(latest().uncovered).toEqual([]));
});

test('a publisher leaves a PostgreSQL primary that was fenced by a setting, with nothing in its URL', async () => {
  const { primary, standby, promote } = await replicatedPair('postgres');
  const database = await TestDatabase.create('postgres', primary.url);
  const promoted = database.on(standby.url);
  const env = { REFDATA_DATABASE_URL: onPorts(database.url, primary.port, standby.port) };
  const refdata = await (await Site.create('postgres', { env })).start('refdata');
  await eventually(async () => expect(await promoted.count('stocks_control_journal')).toBe(10));
  await database.query('ALTER SYSTEM SET default_transaction_read_only = on');
  await database.query('SELECT pg_reload_conf()');
  await promote();

  // No write comes through the publisher to show it the way.
  await promoted.query(
    "INSERT INTO stocks_control_outbox (op, record_key) VALUES ('delete', 'IBM')",
  );
  await eventually(async () =>
    expect(await refdata.head()).toMatchObject({ epoch: 1, version: 11 }),
  );
});

test('a server with innodb_read_only, as an Aurora reader has, is no primary', async () => {
  const args: string[] = [];
  const server = await ownServer('mariadb', { args });
  const site = await Site.create('mariadb', { databaseServerUrl: server.url });
  const refdata = await site.start('refdata');
  await server.stop();
  args.push('--innodb-read-only');
  await server.start();
  const [flags] = await site.database.query('SELECT @@read_only AS a, @@innodb_read_only AS b');
  expect(flags).toEqual({ a: 0, b: 1 });

  await eventually(async () => expect((await refdata.get('/readyz')).text).toMatch(/read-only/));
  expect(
    (await refdata.post('/feeds/security/head', { id: 'r', acceptsPending: true })).status,
  ).toBe(503);
  await expect(openPool(site.database.url).execute(sql`DELETE FROM stocks`)).rejects.toMatchObject({
    code: 'DATABASE_UNAVAILABLE',
    cause: { errno: 1036 },
  });

  await server.stop();
  args.pop();
  await server.start();
  await refdata.ready();
  await eventually(() => refdata.putStock('AGAIN', 'x'));
});

test('the reader finds the tables whatever its search path, and never takes a namesake for them', async () => {
  const site = await Site.create('postgres');
  const { database } = site;
  const [owner, reader] = [await createLogin(database), await createLogin(database)];
  await database.script(`
    CREATE SCHEMA ${owner.name} AUTHORIZATION ${owner.name};
    CREATE TABLE public.stocks (ticker text PRIMARY KEY, company_name text);
    GRANT SELECT ON public.stocks TO ${reader.name};`);
  const asOwner = { REFDATA_DATABASE_URL: owner.url };
  await site.start('refdata', asOwner);
  expect((await runCommand(['migrate', '--grant-reader', reader.name], asOwner)).code).toBe(0);
  const audit = async (query = '') => {
    const env = { ...site.env, REFDATA_DATABASE_URL: reader.url + query };
    const args = ['reconcile', '--source', 'security', '--full', '--dry-run', '--json'];
    return JSON.parse((await runCommand(args, env)).stdout);
  };
  const clean = { findings: [], uncovered: [], spans: [{ store: 'table', keys: 10 }, {}] };
  expect(await audit()).toMatchObject(clean);

  // The business table is further along the owner's path, and the reader has no path at all.
  await database.script(`
    DROP TABLE public.stocks;
    ALTER TABLE ${owner.name}.stocks SET SCHEMA public;
    ALTER ROLE ${reader.name} SET search_path = '';`);
  expect(await audit()).toMatchObject(clean);

  await database.script(`
    CREATE SCHEMA "Other";
    CREATE TABLE "Other".stocks_source_epoch ();
    GRANT USAGE ON SCHEMA "Other" TO ${reader.name};
    GRANT SELECT ON "Other".stocks_source_epoch TO ${reader.name};`);
  expect((await audit()).uncovered).toMatchObject([
    { reason: expect.stringContaining('name the right one with ?schema=') },
  ]);
  expect(await audit(`?schema=${owner.name}`)).toMatchObject(clean);
});
