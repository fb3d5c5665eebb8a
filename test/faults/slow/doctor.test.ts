import { describe, expect, test } from 'vitest';
import { streamOf } from '../../support/broker.js';
import { runCommand, type Env } from '../../support/command.js';
import { DATABASES, TestDatabase } from '../../support/databases.js';
import { announce } from '../../support/plain-writer.js';
import { tcpProxy } from '../../support/proxies.js';
import { ownServer } from '../../support/servers.js';
import { SEEDED_STOCKS, Site, streaming } from '../../support/site.js';
import { haltRepair, makeDeadLetter, reconcileStocks } from '../../support/trouble.js';
import { eventually } from '../../support/wait.js';

/** The commands are given no way to a database or to NATS. */
const urlsOf = ({ env }: Site): Env =>
  Object.fromEntries(
    Object.entries(env).filter(([name]) => /(SERVICE|DATA|SUBSCRIBER)_URL/.test(name)),
  );

async function doctor(site: Site, env: Env = {}) {
  const { code, stdout } = await runCommand(['doctor', '--json'], { ...urlsOf(site), ...env });
  const { problems } = JSON.parse(stdout) as { problems: any[] };
  return { code, problems, first: problems[0] };
}

const untilFirst = (site: Site, expected: object) =>
  eventually(async () => {
    const verdict = await doctor(site);
    expect(verdict).toMatchObject({ code: 1, first: expected });
    return verdict.first;
  });

const untilWell = (site: Site) =>
  eventually(async () => expect(await doctor(site)).toMatchObject({ code: 0 }));

describe.each(DATABASES)('on %s', (kind) => {
  test('status shows every stage, and doctor names a dead letter and a halted repair', async () => {
    const site = await Site.create(kind, { env: { REPAIR_MAX_ATTEMPTS: '1' } });
    const { refdata } = await site.startAll({ REPLICA_ID: 'gateway-a' });
    await runCommand(['reconcile'], site.env);
    await eventually(async () =>
      expect(await doctor(site)).toMatchObject({ code: 0, problems: [] }),
    );

    const { stdout } = await runCommand(['status', '--json'], urlsOf(site));
    const head = await refdata.head();
    expect(JSON.parse(stdout).sources[1]).toMatchObject({
      source: 'security',
      outbox: { rows: 0 },
      head,
      stream: { version: SEEDED_STOCKS },
      replicas: [{ id: 'gateway-a', contact: 'probing', state: 'live', position: head }],
      verified: { version: SEEDED_STOCKS },
    });
    expect((await runCommand(['status'], urlsOf(site))).stdout).toMatch(
      /security {2}http.*\n {2}outbox +0 rows waiting\n {2}head +version 10 of epoch 1\n {2}stream .*at the head\n {2}replica +gateway-a live, version 10, at the head\n {2}verified +version 10, last success/,
    );

    const id = await haltRepair(site, 'IBM', 'Edited');
    const halted = await untilFirst(site, { cause: 'repair-halted', source: 'security' });
    expect(halted.command).toBe(`controlfeed resume ${id}`);
    await runCommand(['resume', id], site.env);
    await untilFirst(site, { cause: 'drift', command: `controlfeed adopt ${id}` });
    await runCommand(['adopt', id], site.env);
    await untilWell(site);

    await makeDeadLetter(site, 'MS', '{"ticker":"MS\u001b[2J"');
    await untilFirst(site, { cause: 'dead-letter', what: 'A dead letter for "MS"' });
    const told = await runCommand(['doctor'], urlsOf(site));
    expect(told.stdout).toMatch(/^security: A dead letter for "MS"\n {2}Why: {2}it is not JSON/);
    expect(told.stdout).not.toContain('\u001b');
    await refdata.putStock('MS', 'Morgan Stanley');
    await untilWell(site);

    // No write can replace this one, so it stands until an operator has seen its finding.
    await makeDeadLetter(site, '', '{}');
    await untilFirst(site, { cause: 'dead-letter' });
    await reconcileStocks(site);
    const { command } = await untilFirst(site, { cause: 'drift' });
    await runCommand(command.split(' ').slice(1), site.env);
    await untilWell(site);
  });
});

test('NATS down, and then a stream that cannot carry a feed', async () => {
  const nats = await ownServer('nats');
  const site = await Site.create('postgres', { natsUrl: nats.url });
  await site.startAll();
  await nats.kill();
  expect(await doctor(site)).toMatchObject({ code: 1, first: { cause: 'nats-down' } });
  await nats.start();
  await untilWell(site);

  const stream = await streamOf(site);
  await stream.manager.streams.update(stream.name, { max_msg_size: 100 });
  await untilFirst(site, {
    cause: 'stream-unusable',
    why: expect.stringContaining('max_msg_size'),
  });
});

test('a database that is down or silent comes before the replicas that it starves', async () => {
  const site = await Site.create('postgres', { env: { MAX_STALENESS_MS: '1000' } });
  const proxy = await tcpProxy(site.database.url);
  await site.start('account');
  await site.start('refdata', { REFDATA_DATABASE_URL: proxy.url });
  const gateway = await site.gateway();

  proxy.freeze();
  await eventually(async () => expect(await gateway.admit('IBM')).toBe('CONTROL_STATE_STALE'));
  await untilFirst(site, { cause: 'database-down', source: 'security' });
  proxy.close();
  const { first, problems } = await doctor(site);
  expect(first).toMatchObject({
    cause: 'database-down',
    mend: expect.stringContaining('REFDATA_DATABASE_URL'),
  });
  expect(problems.map(({ cause }) => cause)).toContain('replica-not-ready');
  const { code, stdout } = await runCommand(['status'], urlsOf(site));
  expect([code, stdout]).toEqual([0, expect.stringContaining('database  DOWN: the database at')]);
});

test('a held head lock is a stalled outbox', async () => {
  const site = await Site.create('postgres');
  await site.startAll();
  const holder = await site.database.begin();
  await holder.query('SELECT * FROM stocks_source_epoch FOR UPDATE');
  await announce(site.database, 'delete', 'IBM');
  await untilFirst(site, { cause: 'outbox-stalled', what: 'The outbox is stalled, with 1 row' });
});

test('a replica that has hung is told from one that is cut off, and from one that has left', async () => {
  const site = await Site.create('postgres', { processes: true });
  const { refdata } = await site.publishers();
  const proxy = await tcpProxy(refdata.url);
  const [, paused, leaver] = await Promise.all([
    site.gateway({ REPLICA_ID: 'first' }),
    site.gateway({ REPLICA_ID: 'paused' }),
    site.gateway({ REPLICA_ID: 'leaver' }),
    site.gateway({ REPLICA_ID: 'walled', REFERENCE_DATA_URL: proxy.url }),
  ]);
  await untilWell(site);

  paused.signal('SIGSTOP');
  proxy.close();
  await leaver.stop();
  await untilFirst(site, { cause: 'replica-stalled', replica: 'paused' });
  await eventually(async () => {
    const { replicas } = await refdata.ok('GET', '/feeds/security/status');
    expect(Object.fromEntries(replicas.map((r: any) => [r.id, r.contact]))).toEqual({
      first: 'probing',
      paused: 'stalled',
      leaver: 'gone',
      walled: 'cut-off',
    });
  });
  paused.signal('SIGCONT');
  await streaming(paused);
  await untilFirst(site, { cause: 'replica-cut-off', replica: 'walled' });

  // An hour on, the one that has left is no longer listed, and the one that still runs is.
  await refdata.stop();
  await site.database.query(
    "UPDATE stocks_control_replica SET seen_at = now() - interval '1 hour' WHERE id IN ('walled', 'leaver')",
  );
  await refdata.start();
  await eventually(async () => {
    const { replicas } = await refdata.ok('GET', '/feeds/security/status');
    expect(replicas.map((r: any) => `${r.id} ${r.contact}`)).toEqual([
      'first probing',
      'paused probing',
      'walled cut-off',
    ]);
  });
});

test('two databases on one stream', async () => {
  const site = await Site.create('postgres');
  const { refdata } = await site.startAll();
  const other = await TestDatabase.create('mariadb');
  const rival = await site.start('refdata', { REFDATA_DATABASE_URL: other.url });
  await refdata.putStock('OURS', 'Ours');
  await rival.putStock('THEIRS', 'Theirs');
  await rival.putStock('THEIRS', 'Theirs again');
  await untilFirst(site, { cause: 'two-databases', source: 'security' });
});

test("a wrong token, whether the command's or a gateway's, and a service that is down", async () => {
  const env = { AUTH_TOKENS: 'ana:read:right', CONTROLFEED_TOKEN: 'right' };
  const site = await Site.create('postgres', { env });
  const { accounts } = await site.publishers();
  await (await site.copy('subscriber', { CONTROLFEED_TOKEN: 'wrong' })).launch();

  for (const CONTROLFEED_TOKEN of ['wrong', undefined]) {
    expect(await doctor(site, { CONTROLFEED_TOKEN })).toMatchObject({
      code: 1,
      first: { cause: 'token-refused' },
    });
  }
  await eventually(async () =>
    expect((await doctor(site, env)).first).toMatchObject({ cause: 'replica-token-refused' }),
  );

  await accounts.stop();
  expect((await doctor(site, env)).first).toMatchObject({
    cause: 'service-down',
    command: 'controlfeed serve account',
  });
  const { code, stdout } = await runCommand(['status'], { ...urlsOf(site), ...env });
  expect(code).toBe(0);
  expect(stdout).toMatch(/^account .*\n {2}service +DOWN.*\n\nsecurity .*\n {2}outbox/);
});
