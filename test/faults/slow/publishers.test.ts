import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import {
  Child,
  freePort,
  handOver,
  locateProgram,
  unprivileged,
} from '../../../cli/local-servers/index.js';
import { streamOf } from '../../support/broker.js';
import { scratchFolder } from '../../support/command.js';
import { DATABASES } from '../../support/databases.js';
import { faultSite } from '../../support/fault-site.js';
import { readJournal } from '../../support/oracle.js';
import { stockTable } from '../../support/plain-writer.js';
import { sqlProxy, tcpProxy } from '../../support/proxies.js';
import { sharedUrl } from '../../support/servers.js';
import { SEEDED_STOCKS, type Site } from '../../support/site.js';
import { eventually, range } from '../../support/wait.js';

/** The stream has every entry of the journal once, in order. */
async function expectStreamEqualsJournal(site: Site) {
  const stream = await streamOf(site);
  const hashes = (await readJournal(site.database)).map(({ hash }) => hash);
  await eventually(async () =>
    expect((await stream.messages()).map(({ hash }) => hash)).toEqual(hashes),
  );
}

const listOf = (prefix: string, count: number) =>
  `Symbol,Name\n${range(count)
    .map((n) => `${prefix}${n},x\n`)
    .join('')}`;

describe.each(DATABASES)('publishers on %s', (kind) => {
  test('fault 6: one that is suspended mid-batch reorders nothing when it resumes', async () => {
    const site = await faultSite(kind);
    const link = await tcpProxy(sharedUrl('nats'));
    const { refdata: b, gateway } = await site.startAll();
    const a = await site.start('refdata', { NATS_ADDRESS: link.url });
    await eventually(async () => expect(await a.metric('outbox_unpublished_rows')).toBe(0));

    // B waits until half of A's batch is stored. The other half arrives after B has gone on.
    b.signal('SIGSTOP');
    const held: Buffer[] = [];
    link.tap = (chunk, direction) => {
      if (direction === 'down') return chunk;
      const cut = held.length > 0 ? 0 : chunk.indexOf('"key":"A50"');
      if (cut === -1) return chunk;
      a.signal('SIGSTOP');
      held.push(chunk.subarray(cut));
      return chunk.subarray(0, cut);
    };
    const importing = a.post('/stocks/import', listOf('A', 100));
    const stream = await streamOf(site);
    await eventually(async () => expect((await stream.last()).key).toBe('A49'));
    b.signal('SIGCONT');
    await b.ok('POST', '/stocks/import', listOf('B', 100));
    await site.converged(b, gateway);

    link.tap = (chunk, direction) =>
      direction === 'up' ? Buffer.concat([...held.splice(0), chunk]) : chunk;
    a.signal('SIGCONT');
    await importing;
    await eventually(() => a.putStock('AFTER', 'x'));
    expect(await site.converged(a, gateway)).toEqual(await stockTable(site.database));
    await expectStreamEqualsJournal(site);
    expect((await gateway.replica()).quarantines).toBe(0);
  });

  test('fault 6: one that is suspended with the head lock holds the other up only for a while', async () => {
    const site = await faultSite(kind);
    const link = await sqlProxy(site.database.url);
    // B would otherwise race A for the row.
    const b = await site.start('refdata', { OUTBOX_POLL_INTERVAL_MS: '10000' });
    const a = await site.start('refdata', { REFDATA_DATABASE_URL: link.url });
    const suspended = new Promise<void>((resolve) => {
      link.tap = (chunk) => {
        if (/INSERT INTO .stocks_control_journal/.test(chunk.toString())) {
          a.signal('SIGSTOP');
          link.tap = (later) => later;
          resolve();
        }
        return chunk;
      };
    });
    const first = a.put('/stocks/KEY', { companyName: 'first' });
    await suspended;
    await expect(
      site.database.query('SELECT * FROM stocks_source_epoch FOR UPDATE NOWAIT'),
    ).rejects.toThrow(/lock/i);

    await b.putStock('KEY', 'second');
    await eventually(async () => expect((await b.head()).version).toBe(SEEDED_STOCKS + 2));
    a.signal('SIGCONT');
    expect((await first).status).toBe(200);
    await eventually(() => a.putStock('KEY', 'third'));
    await eventually(() => a.head());

    const names = (await readJournal(site.database))
      .slice(SEEDED_STOCKS)
      .map(({ record }) => record.companyName);
    expect(names).toEqual(['first', 'second', 'third']);
    await expectStreamEqualsJournal(site);
  });

  test('fault 7: one that is killed at any step loses and repeats nothing', async () => {
    const link = await tcpProxy(sharedUrl('nats'));
    const site = await faultSite(kind);
    const { database } = site;
    const refdata = await site.start('refdata', { NATS_ADDRESS: link.url });
    const stream = await streamOf(site);
    const restart = async (meanwhile?: () => Promise<unknown>) => {
      await refdata.kill();
      link.tap = (chunk) => chunk;
      await meanwhile?.();
      await (await refdata.start()).head();
      await expectStreamEqualsJournal(site);
    };
    await expectStreamEqualsJournal(site);

    const headLock = await database.begin();
    await headLock.query('SELECT * FROM stocks_source_epoch FOR UPDATE');
    await refdata.putStock('COMMITTED', 'x');
    await restart(async () => {
      expect(await database.count('stocks_control_outbox')).toBe(1);
      await headLock.query('ROLLBACK');
    });

    link.tap = (chunk, direction) => (direction === 'up' ? undefined : chunk);
    await refdata.putStock('SEQUENCED', 'x');
    await refdata.head();
    await restart(async () => expect((await stream.last()).key).toBe('COMMITTED'));

    link.tap = (chunk) =>
      /"stream":"\w+", ?"seq":\d+\}/.test(chunk.toString()) ? undefined : chunk;
    await refdata.putStock('PUBLISHED', 'x');
    await eventually(async () => expect((await stream.last()).key).toBe('PUBLISHED'));
    await restart();

    const keys = (await readJournal(database))
      .slice(SEEDED_STOCKS)
      .map(({ key, epoch }) => `${epoch} ${key}`);
    expect(keys).toEqual(['1 COMMITTED', '1 SEQUENCED', '1 PUBLISHED']);
  });
});

test('fault 22: two publishers work behind PgBouncer in transaction mode', async () => {
  const site = await faultSite('postgres');
  const direct = new URL(site.database.url);
  const [folder, port] = [await scratchFolder(), await freePort()];
  await writeFile(join(folder, 'users'), `"${direct.username}" "${direct.password}"\n`);
  await writeFile(
    join(folder, 'pgbouncer.ini'),
    [
      '[databases]',
      `* = host=${direct.hostname} port=${direct.port}`,
      '[pgbouncer]',
      'listen_addr = 127.0.0.1',
      `listen_port = ${port}`,
      'unix_socket_dir =',
      'auth_type = scram-sha-256',
      'auth_file = users',
      'pool_mode = transaction',
      'default_pool_size = 3',
      // Wipes each connection after every transaction, so that nothing can lean on its state.
      'server_reset_query_always = 1',
    ].join('\n'),
  );
  await handOver(folder);
  const command = unprivileged(await locateProgram('pgbouncer'), ['pgbouncer.ini']);
  const bouncer = await Child.start(...command, {
    cwd: folder,
  });
  onTestFinished(() => bouncer.kill());
  const pooled = Object.assign(new URL(direct), { port }).href;
  Object.assign(site.env, {
    ACCOUNT_DATABASE_URL: pooled,
    REFDATA_DATABASE_URL: pooled,
    RISK_DATABASE_URL: pooled,
  });

  const copies = await Promise.all([
    site.start('refdata'),
    site.start('refdata'),
    site.start('account'),
  ]);
  const gateway = await site.gateway();
  await Promise.all(
    range(16).map(async (client) => {
      for (const turn of range(25)) await copies[client % 2]!.putStock(`T${turn}`, `${client}`);
    }),
  );
  await gateway.ok('POST', '/risk/control/halt', { ticker: 'T1', halted: true });

  expect(await site.converged(copies[1], gateway)).toEqual(await stockTable(site.database));
  expect(await gateway.replica()).toMatchObject({ watermark: SEEDED_STOCKS + 400, quarantines: 0 });
  await expectStreamEqualsJournal(site);
  expect(
    await site.database.count(
      `pg_stat_activity WHERE datname = '${site.database.name}' AND backend_type = 'client backend'`,
    ),
  ).toBeLessThanOrEqual(4);
});
