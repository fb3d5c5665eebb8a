import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { security } from '../../shared/sources/index.js';
import { DATABASES } from '../support/databases.js';
import { embeddedReplicas } from '../support/embedded.js';
import { faultSite } from '../support/fault-site.js';
import { fold, readJournal } from '../support/oracle.js';
import { announce } from '../support/plain-writer.js';
import { eventually, keepBusy, range } from '../support/wait.js';

describe.each(DATABASES)('a bootstrap from %s', (kind) => {
  test('fault 15: equals the fold at its watermark, 200 times under updates and deletes', async () => {
    const site = await faultSite(kind);
    const refdata = await site.start('refdata');
    // More keys than one page of a snapshot, so that writes land between its reads.
    const list = range(2500).map((n) => `T${n},name\n`);
    await refdata.ok('POST', '/stocks/import', `Symbol,Name\n${list.join('')}`);
    const stopWriting = keepBusy(4, (client, turn) => {
      const ticker = `T${(client * 625 + turn * 97) % 2500}`;
      return turn % 3 === 0
        ? refdata.delete(`/stocks/${ticker}`)
        : refdata.putStock(ticker, `${turn}`);
    });

    const newReplica = embeddedReplicas(site.env);
    const seen: { version: number; hash: string; rows: string }[] = [];
    const rowsOf = (entries: Iterable<[string, any]>) =>
      [...entries]
        .map(([key, { version, record }]) => `${key} ${version} ${record.companyName}`)
        .sort()
        .join();
    await Promise.all(
      range(4).map(async (lane) => {
        for (const round of range(50)) {
          const { replica, subscriber, stop } = newReplica(`${lane}-${round}`);
          await subscriber.sync(30_000);
          seen.push({ ...replica.unchecked.position!, rows: rowsOf(replica.current().entries()) });
          expect(subscriber.quarantines).toBe(0);
          await stop();
        }
      }),
    );
    await stopWriting();

    const journal = await readJournal(site.database);
    expect(new Set(seen.map(({ version }) => version)).size).toBeGreaterThan(25);
    for (const { version, hash, rows } of seen) {
      expect(hash).toBe(journal[version - 1]!.hash);
      expect(rows).toBe(rowsOf(fold(journal, version)));
    }
  });

  test("fault 18: a record that an older subscriber's schema refuses is one withheld key", async () => {
    const site = await faultSite(kind);
    const refdata = await site.start('refdata');
    const schema = z.object({ ticker: z.string(), companyName: z.string().max(40) });
    const newOlderReplica = embeddedReplicas(site.env, { ...security, schema });
    const running = newOlderReplica('running');
    await running.subscriber.sync(30_000);

    const extended = { ticker: 'MSFT', companyName: 'Microsoft', lotSize: 100 };
    await refdata.putStock('IBM', 'x'.repeat(41));
    await announce(site.database, 'put', 'MSFT', JSON.stringify(extended));
    await eventually(() => expect(running.replica.get('MSFT')).toEqual(extended));

    for (const { replica, subscriber } of [running, newOlderReplica('fresh')]) {
      await subscriber.sync(30_000);
      expect(() => replica.get('IBM')).toThrow(/"IBM" is withheld: companyName/);
      expect(replica.get('MSFT')).toEqual(extended);
      expect([
        replica.current().withheld,
        subscriber.counts.bootstraps,
        subscriber.quarantines,
      ]).toEqual([1, 1, 0]);
    }
    await refdata.putStock('IBM', 'short');
    await running.subscriber.sync();
    expect(running.replica.get('IBM').companyName).toBe('short');
  });
});
