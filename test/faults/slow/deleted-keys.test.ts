/** A deleted key stays in `latest` and the journal, so after some years a snapshot passes far more keys than it sends. */
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { FeedClient, ServiceClient } from '../../../shared/client/index.js';
import { flood } from '../../support/bad-day.js';
import { DATABASES } from '../../support/databases.js';
import { sqlProxy } from '../../support/proxies.js';
import { SEEDED_STOCKS, Site } from '../../support/site.js';
import { eventually } from '../../support/wait.js';

const SNAPSHOT = '/feeds/security/snapshot';
const DISTRUST = 'UPDATE stocks_source_epoch SET sum_offset = NULL';

describe.each(DATABASES)('on %s', (kind) => {
  async function start(deleted: number) {
    const site = await Site.create(kind);
    const { database } = site;
    const link = await sqlProxy(database.url);
    const refdata = await site.start('refdata', { REFDATA_DATABASE_URL: link.url });
    await flood(database, kind, { rows: deleted, op: 'delete', record: 'NULL' });
    await eventually(() => refdata.head());
    return { database, link, refdata };
  }

  test('no key is lost or repeated where one read ends and the next begins', async () => {
    const { database, refdata } = await start(52_000);
    const revived: string[] = [];
    for (const end of [2000, 50_000]) {
      const rows = await database.query(
        `SELECT record_key FROM stocks_control_latest ORDER BY record_key LIMIT 4 OFFSET ${end - 2}`,
      );
      revived.push(...rows.map((row) => String(row.record_key)));
    }
    for (const key of revived) await refdata.putStock(key, 'Back again');
    const { version } = await refdata.head();

    const stored = (await refdata.get(SNAPSHOT)).text;
    const lines = stored
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(lines.at(-1).count).toBe(SEEDED_STOCKS + 8);
    expect(lines.map(({ key }) => key)).toEqual(expect.arrayContaining(revived));
    expect(await refdata.metric('latest_mismatches_total')).toBe(0);
    expect((await refdata.get(`${SNAPSHOT}?at=${version}`)).text).toBe(stored);
    await database.query(DISTRUST);
    expect((await refdata.get(SNAPSHOT)).text).toBe(stored);
  });

  test('replicas wait for a read that is long silent, and behind one', async () => {
    const { database, link, refdata } = await start(16_000);
    const sound = (await refdata.get(SNAPSHOT)).text;
    const service = new ServiceClient(new URL(refdata.url));
    onTestFinished(() => service.close());
    let held = 0;
    link.holdMs = (chunk) => (chunk.includes('AS listed') && (held += 1) ? 800 : 0);

    const client = new FeedClient(service, 'security');
    const download = () => client.snapshot(new AbortController().signal).then(text);

    await database.query(DISTRUST);
    const first = download();
    await eventually(async () => expect(held).toBeGreaterThan(0));
    const [queued, plain] = [download(), refdata.get(SNAPSHOT)];
    expect(await Promise.all([first, queued, plain.then((answer) => answer.text)])).toEqual([
      sound,
      sound,
      sound,
    ]);
    expect(held).toBeGreaterThanOrEqual(9);
  });
});
