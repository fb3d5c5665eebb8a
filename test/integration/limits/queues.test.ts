import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { addReplicaRoutes } from '../../../services/control-feed-subscriber/gateway/replica-routes.js';
import { systemClock } from '../../../shared/base/clock.js';
import { ReplicaRegistry } from '../../../shared/publisher/replica-registry.js';
import { POOL_SIZE } from '../../../shared/sql/dialect.js';
import { Database, sql } from '../../../shared/sql/index.js';
import { DATABASES } from '../../support/databases.js';
import { embeddedReplicas } from '../../support/embedded.js';
import { tcpProxy } from '../../support/proxies.js';
import { sharedUrl } from '../../support/servers.js';
import { eventually, range } from '../../support/wait.js';
import { publisher, serve, SNAPSHOT, tooMany } from './publisher.js';

describe('a full queue refuses the next request, and serves those in it', () => {
  test('5,000 writes', async () => {
    const { refdata, source, database } = await publisher();
    const crowd = refdata.crowd(5000, (n) => source.write({ op: 'delete', key: `T${n}` }, 'test'));
    expect(await refdata.put('/stocks/A', { companyName: 'x' })).toMatchObject(tooMany('writes'));
    expect(new Set(await crowd)).toEqual(new Set(['absent']));
    expect(await database.count('stocks')).toBe(0);
    await refdata.putStock('A', 'x');
  });

  test('5,000 probes, behind the one that is being answered', async () => {
    const { refdata, source } = await publisher();
    const catchUp = vi.spyOn(source.sequencer, 'catchUp');
    const crowd = refdata.crowd(5001, () => source.head());
    expect(await refdata.post('/feeds/security/head', { id: 'r' })).toMatchObject(
      tooMany('probes'),
    );
    await crowd;
    expect(catchUp).toHaveBeenCalledTimes(2);
    await refdata.head();
  });

  test('5,000 sync reads, while plain reads go on', async () => {
    const { refdata, env } = await publisher();
    await refdata.putStock('A', 'x');
    const feed = embeddedReplicas(env)('one');
    const gateway = await serve(({ app }) => addReplicaRoutes(app, [feed], () => true));
    await eventually(() => gateway.ok('GET', '/replica/security/A'));

    for (const [query, answer] of [
      ['?sync=true', tooMany('reads are waiting')],
      ['', { status: 200 }],
    ] as const) {
      const crowd = gateway.crowd(5000, () => feed.subscriber.sync());
      expect(await gateway.get(`/replica/security/A${query}`)).toMatchObject(answer);
      await crowd;
    }
    await gateway.ok('GET', '/replica/security/A?sync=true');
  });

  test('500 snapshot readers, who share two reads', async () => {
    const { refdata, source } = await publisher();
    const crowd = refdata.crowd(500, async () => {
      const reading = new AbortController();
      return text(await source.snapshots.open(reading.signal)).finally(() => reading.abort());
    });
    expect(await refdata.get(SNAPSHOT)).toMatchObject(tooMany('snapshots'));
    const snapshots = new Set(await crowd);
    expect(source.snapshots.counts).toEqual({ reads: 2, served: 500 });
    expect(snapshots).toEqual(new Set([(await refdata.get(SNAPSHOT)).text]));
  });
});

describe('known replicas', () => {
  test('number at most 1,000, and any more are answered all the same', async () => {
    const { refdata, source } = await publisher();
    await Promise.all(range(1000).map((n) => source.probe({ id: `r${n}` })));
    const probe = (id: string) => refdata.post('/feeds/security/head', { id });
    expect(await refdata.metric('source_replicas_unlisted')).toBe(0);
    expect((await probe('newcomer')).status).toBe(200);
    expect(await refdata.metric('source_replicas_unlisted')).toBe(1);
    expect((await probe('r999')).status).toBe(200);
    expect(await refdata.metric('source_known_replicas')).toBe(1000);
  });

  test.each(DATABASES)('give way when silent, and leave few rows on %s', async (kind) => {
    const { source, database } = await publisher(kind);
    let nowMs = 0;
    const clock = { ...systemClock, nowMs: () => nowMs };
    const registry = new ReplicaRegistry(source.database, source.tables, clock);
    const step = () => registry.step(AbortSignal.abort());

    for (const wave of range(8)) {
      for (const n of range(1000)) registry.note({ id: `${wave}-${n}` });
      await step();
      nowMs += 30_001;
      await step();
    }
    // Rows that were saved together go together.
    const rows = await database.count('stocks_control_replica');
    expect(rows).toBeGreaterThan(5000);
    expect(rows).toBeLessThanOrEqual(6000);
    expect((await registry.list()).filter(({ id }) => id.startsWith('7-'))).toHaveLength(1000);
  });
});

describe.each(DATABASES)('while %s hangs', (kind) => {
  test('at most 5,000 calls wait for a connection, and all works again afterwards', async () => {
    const proxy = await tcpProxy(sharedUrl(kind));
    const database = new Database(new URL(proxy.url));
    onTestFinished(() => database.close());
    const ask = () => database.query(sql`SELECT 1`);

    proxy.freeze();
    const failures = await Promise.all(
      range(5100).map(() => ask().catch((e: unknown) => e as any)),
    );
    expect(new Set(failures.map(({ code }) => code))).toEqual(new Set(['DATABASE_UNAVAILABLE']));
    const turnedAway = failures.filter(({ message }) => /queue/i.test(message));
    expect(turnedAway).toHaveLength(100 - POOL_SIZE);

    proxy.thaw();
    await eventually(ask);
  });
});
