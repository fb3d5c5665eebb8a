import { buffer, text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { addReplicaRoutes } from '../../services/control-feed-subscriber/gateway/replica-routes.js';
import { addImportRoute } from '../../services/refdata-outbox-publisher/import-route.js';
import { addStockRoutes } from '../../services/refdata-outbox-publisher/routes.js';
import { connectBroker } from '../../shared/jetstream/index.js';
import { hostSource, type Source } from '../../shared/outbox/index.js';
import { ReplicaRegistry } from '../../shared/outbox/replica-registry.js';
import { Spool } from '../../shared/outbox/spool.js';
import { systemClock } from '../../shared/runtime/clock.js';
import { sendChunks, type App } from '../../shared/runtime/http.js';
import { startService, type Service } from '../../shared/runtime/service.js';
import { security, type Security } from '../../shared/sources/index.js';
import { POOL_SIZE } from '../../shared/sql/dialect.js';
import { Database, sql } from '../../shared/sql/index.js';
import type { Env } from '../support/command.js';
import { DATABASES, type DatabaseKind } from '../support/databases.js';
import { embeddedReplicas } from '../support/embedded.js';
import { Endpoint } from '../support/endpoint.js';
import { announce, commit } from '../support/plain-writer.js';
import { tcpProxy } from '../support/proxies.js';
import { rawClient, requestHead } from '../support/raw-client.js';
import { sharedUrl } from '../support/servers.js';
import { Site } from '../support/site.js';
import { eventually, range } from '../support/wait.js';

const KIB = 1024;
const MIB = 1024 * KIB;
const SNAPSHOT = '/feeds/security/snapshot';
const JSON_TYPE = { 'content-type': 'application/json' };

const TOO_LARGE = { status: 413, body: { code: 'TOO_LARGE' } };
const tooMany = (what: string) => ({
  status: 429,
  headers: { 'retry-after': '1' },
  body: { code: 'TOO_MANY_REQUESTS', message: expect.stringContaining(what) },
});

/** A service whose queues the test can fill from inside, with no need for thousands of sockets. */
async function serve(assemble: Service['assemble'], env: Env = {}) {
  let app!: App;
  let beforeHandler: (() => void) | undefined;
  const running = await startService(
    {
      name: 'limits',
      port: 0,
      assemble(context) {
        app = context.app.addHook('preHandler', (_request, _reply, done) => {
          beforeHandler?.();
          beforeHandler = undefined;
          done();
        });
        return assemble(context);
      },
    },
    { ...env, LOG_LEVEL: 'silent' },
  );
  onTestFinished(() => running.stop());

  return Object.assign(new Endpoint(running.url), {
    server: app.server,
    /** Lets a crowd arrive in the same turn as the next request, so that no queue can move between. */
    crowd: <T>(count: number, arrive: (n: number) => Promise<T>) =>
      new Promise<T[]>((resolve) => {
        beforeHandler = () => resolve(Promise.all(range(count).map(arrive)));
      }),
  });
}

async function publisher(kind: DatabaseKind = 'postgres') {
  const { database, env } = await Site.create(kind);
  let source!: Source<Security>;
  const refdata = await serve(async (context) => {
    source = hostSource(context, connectBroker(context), security);
    addStockRoutes(context.app, source);
    await addImportRoute(context.app, source);
  }, env);
  await eventually(() => refdata.head());
  return { database, source, refdata, env: { ...env, REFERENCE_DATA_URL: refdata.url } };
}

function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  onTestFinished(() => open());
  return { opened, open };
}

describe('a request', () => {
  test('may have a body of 64 KiB, and a larger one is refused before it has been sent', async () => {
    const { refdata } = await publisher();
    const body = '{"companyName":"x"}'.padEnd(64 * KIB);
    const put = (headers: Env) => requestHead('PUT /stocks/A', { ...JSON_TYPE, ...headers });

    const announced = put({ 'content-length': String(body.length + 1) });
    const endless = `${put({ 'transfer-encoding': 'chunked' })}ffffff\r\n${body} `;
    for (const unfinished of [announced, endless]) {
      expect(await (await rawClient(refdata, unfinished)).answer()).toMatchObject(TOO_LARGE);
    }
    expect((await refdata.put('/stocks/A', body)).status).toBe(200);
  });

  test('may nest 32 levels deep', async () => {
    const { refdata } = await publisher();
    const put = (depth: number) =>
      refdata.put(
        '/stocks/A',
        `{"companyName":"x","deep":${'['.repeat(depth - 1)}${']'.repeat(depth - 1)}}`,
      );
    for (const depth of [33, 30_000]) expect(await put(depth)).toMatchObject(TOO_LARGE);
    expect((await put(32)).status).toBe(200);
  });

  test('that never reaches a route is still refused with a code', async () => {
    const service = await serve(() => undefined);
    const answerTo = async (sent: string) => (await rawClient(service, sent)).answer();
    const padding = 'x'.repeat(17 * KIB);
    expect(await answerTo(requestHead('GET /healthz', { padding }))).toMatchObject(TOO_LARGE);
    expect(await answerTo('not http\r\n\r\n')).toMatchObject({ body: { code: 'INVALID_INPUT' } });
    await service.ok('GET', '/healthz');
  });
});

test('a record over 256 KiB is refused, and nothing is written', async () => {
  const { source, database } = await publisher();
  const write = (bytes: number) => {
    const empty = { ticker: 'A', companyName: 'x', notes: '' };
    const record = { ...empty, notes: 'n'.repeat(bytes - JSON.stringify(empty).length) };
    return source.write({ op: 'put', record }, 'test');
  };
  await expect(write(256 * KIB + 1)).rejects.toThrow('the limit is 262144');
  expect(await database.count('stocks')).toBe(0);
  expect(await write(256 * KIB)).toBe('created');
});

describe('an import', () => {
  const LIST = 'ticker,name\nIBM,International Business Machines\n';
  const head = (bytes: number, headers = {}) =>
    requestHead('POST /stocks/import', {
      'content-type': 'text/csv',
      'content-length': bytes,
      ...headers,
    });
  const load = (refdata: Endpoint) => refdata.post('/stocks/import', LIST);
  const loadsAgain = (refdata: Endpoint) =>
    eventually(async () => expect((await load(refdata)).status).toBe(200));

  test('over 64 MiB is refused before it has been sent, and gives up its place', async () => {
    const { refdata } = await publisher();
    for (let tries = 0; tries < 3; tries++) {
      const client = await rawClient(refdata, head(64 * MIB + 1));
      expect(await client.answer()).toMatchObject(TOO_LARGE);
    }
    await loadsAgain(refdata);
  });

  test('is refused while two are arriving, until one of them leaves', async () => {
    const { refdata } = await publisher();
    const stalled = await Promise.all(
      range(2).map(() => rawClient(refdata, head(MIB, { expect: '100-continue' }))),
    );
    for (const client of stalled) await client.answerBegun();

    expect(await load(refdata)).toMatchObject(tooMany('2 imports'));
    await refdata.putStock('A', 'Other writes go on');
    stalled[0]!.leave();
    await loadsAgain(refdata);
  });

  test('whose client has left keeps its place for as long as it holds its list', async () => {
    const { refdata, source } = await publisher();
    const batch = gate();
    const drain = vi.spyOn(source, 'drain').mockReturnValue(batch.opened);
    const closed = vi.fn();
    refdata.server.on('request', (_, response) => response.on('close', closed));
    const clients = await Promise.all(
      range(2).map(() => rawClient(refdata, head(LIST.length) + LIST)),
    );
    await eventually(() => expect(drain).toHaveBeenCalledTimes(2));
    for (const client of clients) client.leave();
    await eventually(() => expect(closed).toHaveBeenCalledTimes(2));

    drain.mockRestore();
    expect(await load(refdata)).toMatchObject(tooMany('2 imports'));
    batch.open();
    await loadsAgain(refdata);
  });

  test('has a deadline again once it is done, so that an unread report cannot keep its place', async () => {
    const { refdata } = await publisher();
    let timeoutMs: number | undefined;
    refdata.server.once('request', ({ socket }, response) =>
      response.prependListener('finish', () => (timeoutMs = socket.timeout)),
    );
    await load(refdata);
    expect(timeoutMs).toBe(90_000);
  });
});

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
  test('number at most 1,000, and those go on being answered', async () => {
    const { refdata, source } = await publisher();
    await Promise.all(range(1000).map((n) => source.probe({ id: `r${n}` })));
    const probe = (id: string) => refdata.post('/feeds/security/head', { id });
    expect(await probe('newcomer')).toMatchObject(tooMany('1000 replicas'));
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

describe('a snapshot', () => {
  function watchSpools() {
    const create = vi.spyOn(Spool, 'create');
    onTestFinished(() => create.mockRestore());
    return () => create.mock.settledResults.filter(({ value }) => !value?.isClosed).length;
  }

  test.each(DATABASES)('holds only a file for a stalled reader, on %s', async (kind) => {
    const { refdata, database } = await publisher(kind);
    // Far more than the sockets between the two can hold.
    await commit(database, async (client) => {
      for (const ticker of range(64).map((n) => `T${n}`)) {
        const record = { ticker, companyName: 'x', notes: 'n'.repeat(250 * KIB) };
        await announce(client, 'put', ticker, JSON.stringify(record));
      }
    });
    await eventually(() => refdata.head());
    const openFiles = watchSpools();

    const stalled = await rawClient(refdata, requestHead(`GET ${SNAPSHOT}`));
    await stalled.answerBegun();
    expect((await refdata.get(SNAPSHOT)).text).toContain('{"count":64,');
    // Any transaction that had read the table would keep this waiting.
    const client = await database.begin();
    await client.query(
      kind === 'postgres' ? 'LOCK stocks_control_latest' : 'LOCK TABLE stocks_control_latest WRITE',
    );
    await client.end();

    await eventually(() => expect(openFiles()).toBe(1));
    stalled.leave();
    await eventually(() => expect(openFiles()).toBe(0));
  });

  test('is shared only by those who arrived before its read began', async () => {
    const { refdata, source } = await publisher();
    const firstRead = gate();
    const snapshots = source.snapshotsIn(async function* ({ version }) {
      await firstRead.opened;
      yield Buffer.from(`version ${version}`);
    });
    const reading = new AbortController();
    onTestFinished(() => reading.abort());

    const early = await snapshots.open(reading.signal);
    await refdata.putStock('A', 'x');
    const late = range(3).map(async () => text(await snapshots.open(reading.signal)));
    firstRead.open();
    expect(await text(early)).toBe('version 0');
    expect(await Promise.all(late)).toEqual(Array(3).fill('version 1'));
    expect(snapshots.counts.reads).toBe(2);
  });

  test('cuts off the slowest reader when eight files are open', async () => {
    const { source } = await publisher();
    const openFiles = watchSpools();
    const readers = range(9).map(() => new AbortController());
    const unread = [];
    for (const { signal } of readers) unread.push(await source.snapshots.open(signal));

    expect(openFiles()).toBe(8);
    await expect(buffer(unread[0]!)).rejects.toMatchObject({ code: 'TIMEOUT' });
    expect(await text(unread[1]!)).toContain('"checksum"');
    for (const reader of readers) reader.abort();
    expect(openFiles()).toBe(0);
  });

  test('is freed by a client that leaves with its request queued behind another', async () => {
    const { refdata, source } = await publisher();
    const openFiles = watchSpools();
    const firstAnswer = gate();
    vi.spyOn(source, 'get').mockReturnValue(firstAnswer.opened.then(() => undefined));

    const pipeline = requestHead('GET /stocks/A') + requestHead(`GET ${SNAPSHOT}`).repeat(20);
    const client = await rawClient(refdata, pipeline);
    await eventually(() => expect(source.snapshots.counts.served).toBe(20));
    expect(openFiles()).toBeGreaterThan(0);
    client.leave();
    await eventually(() => expect(openFiles()).toBe(0));
  });
});

describe('a streamed list', () => {
  /** Lists that never end, so that only a bound can stop them. */
  async function endlessLists(page: () => Promise<string>) {
    const lists = { open: 0 };
    async function* pages() {
      lists.open += 1;
      try {
        for (;;) yield await page();
      } finally {
        lists.open -= 1;
      }
    }
    const service = await serve(({ app }) => {
      app.get('/endless', (_, reply) => sendChunks(reply, 'text/plain', pages()));
    });
    return { lists, service };
  }

  test('is made no faster than it is read, and no longer than its client stays', async () => {
    let pages = 0;
    const { lists, service } = await endlessLists(async () => String(++pages).padEnd(16 * MIB));
    const stalled = await rawClient(service, requestHead('GET /endless'));
    await stalled.answerBegun();
    await service.ok('GET', '/healthz');
    expect(pages).toBeLessThanOrEqual(3);
    stalled.leave();
    await eventually(() => expect(lists.open).toBe(0));
  });

  test('is not made to the end for a HEAD request', async () => {
    const { lists, service } = await endlessLists(
      () => new Promise((resolve) => setImmediate(resolve, 'page')),
    );
    expect((await service.call('HEAD', '/endless')).status).toBe(200);
    await eventually(() => expect(lists.open).toBe(0));
  });

  test('goes to at most 500 clients of one route at a time', async () => {
    const { refdata, source } = await publisher();
    const firstPage = gate();
    const list = vi.spyOn(source, 'list').mockImplementation(async function* () {
      yield await firstPage.opened.then(() => []);
    });
    const crowd = await rawClient(refdata, requestHead('GET /stocks').repeat(500));
    await eventually(() => expect(list).toHaveBeenCalledTimes(500));
    expect(await refdata.get('/stocks')).toMatchObject(tooMany('500 answers'));
    await refdata.ok('GET', SNAPSHOT);

    crowd.leave();
    list.mockRestore();
    await eventually(() => refdata.ok('GET', '/stocks'));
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
