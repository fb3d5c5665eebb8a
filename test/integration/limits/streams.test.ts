import { buffer, text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Spool } from '../../../shared/publisher/snapshot/spool.js';
import { sendChunks } from '../../../shared/runtime/http.js';
import { DATABASES } from '../../support/databases.js';
import { announce, commit } from '../../support/plain-writer.js';
import { rawClient, requestHead } from '../../support/raw-client.js';
import { eventually, range } from '../../support/wait.js';
import { gate, KIB, MIB, publisher, serve, SNAPSHOT, tooMany } from './publisher.js';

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
    await refdata.putStock('A', 'x');
    expect((await refdata.get(SNAPSHOT)).text).toContain('{"count":65,');
    // Any transaction that had read the table would keep this waiting.
    const client = await database.begin();
    await client.query(
      kind === 'postgres' ? 'LOCK stocks_control_latest' : 'LOCK TABLE stocks_control_latest WRITE',
    );
    await client.end();

    // The newer one is kept for the next reader.
    await eventually(() => expect(openFiles()).toBe(2));
    stalled.leave();
    await eventually(() => expect(openFiles()).toBe(1));
  });

  test('is served again if it is large, until the head moves, a minute passes or the source stops', async () => {
    const { refdata, source } = await publisher();
    const openFiles = watchSpools();
    const timers = vi.spyOn(globalThis, 'setTimeout');
    onTestFinished(() => timers.mockRestore());
    let padding = 5 * MIB;
    const snapshots = source.snapshotsIn(async function* ({ version }) {
      yield Buffer.from(String(version).padEnd(padding));
    });
    const download = async () => {
      const reading = new AbortController();
      const version = parseInt(await text(await snapshots.open(reading.signal)));
      reading.abort();
      return { version, reads: snapshots.counts.reads, files: openFiles() };
    };

    expect(await download()).toEqual({ version: 0, reads: 1, files: 1 });
    expect(await download()).toEqual({ version: 0, reads: 1, files: 1 });
    await refdata.putStock('A', 'x');
    expect(await download()).toEqual({ version: 1, reads: 2, files: 1 });

    timers.mock.calls.findLast(([, delayMs]) => delayMs === 60_000)![0]();
    expect(openFiles()).toBe(0);
    padding = MIB;
    expect(await download()).toEqual({ version: 1, reads: 3, files: 0 });
    expect(await download()).toEqual({ version: 1, reads: 4, files: 0 });

    padding = 5 * MIB;
    expect(await download()).toEqual({ version: 1, reads: 5, files: 1 });
    await refdata.stop();
    expect(openFiles()).toBe(0);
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

  test('is not kept from a replica by a reader who waits for the outbox', async () => {
    const { source } = await publisher();
    const drained = gate();
    const head = source.head.bind(source);
    vi.spyOn(source, 'head').mockImplementation(() => drained.opened.then(head));
    const reading = new AbortController();
    onTestFinished(() => reading.abort());

    const strict = source.snapshots.open(reading.signal);
    const prompt = await source.snapshots.open(reading.signal, { sync: false });
    expect(await text(prompt)).toContain('"checksum"');
    expect(source.snapshots.counts.served).toBe(1);
    drained.open();
    expect(await text(await strict)).toContain('"checksum"');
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

  test('that fails once it has begun is cut, with the cause in the log', async () => {
    const [begun, warn, cause] = [gate(), vi.fn(), new Error('no second page')];
    async function* pages() {
      yield 'page';
      await begun.opened;
      throw cause;
    }
    const service = await serve(({ app }) => {
      app.get('/short', (_, reply) => {
        vi.spyOn(reply.log, 'warn').mockImplementation(warn);
        return sendChunks(reply, 'text/plain', pages());
      });
    });
    const answer = await fetch(`${service.url}/short`);
    begun.open();
    await expect(answer.text()).rejects.toThrow();
    expect(warn.mock.calls).toEqual([[{ error: cause, route: '/short' }, expect.any(String)]]);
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
