import { describe, expect, test } from 'vitest';
import { runCommand } from '../../support/command.js';
import { DATABASES } from '../../support/databases.js';
import { announce } from '../../support/plain-writer.js';
import { Site } from '../../support/site.js';
import {
  editByHand,
  insertByHand,
  makeDeadLetter,
  reconcileStocks,
} from '../../support/trouble.js';

describe.each(DATABASES)('on %s', (kind) => {
  async function start() {
    const site = await Site.create(kind);
    const refdata = await site.start('refdata');
    const read = (route: string) => refdata.ok('GET', `/feeds/security/${route}`);
    const compare = async (key: string, more = '') =>
      (await read(`comparisons?text=${key}${more}`)).comparisons.find(
        ({ finding }: any) => finding.key === key,
      );
    const adopt = async ({ finding, adoption }: any) =>
      (await refdata.post(`/feeds/security/findings/${finding.id}/adopt?shown=${adoption.shown}`))
        .status;
    return { site, refdata, read, compare, adopt };
  }

  test('`adopt --shown` publishes what --dry-run showed, or nothing', async () => {
    const { site, read } = await start();
    await editByHand(site, 'IBM', 'First');
    const { id } = (await reconcileStocks(site)).findings[0];
    const show = async () => (await runCommand(['adopt', id, '--dry-run'], site.env)).stdout;
    const follow = (text: string) =>
      runCommand(/controlfeed (adopt .*)/.exec(text)![1]!.split(' '), site.env);

    const first = await show();
    expect(first).toMatch(
      /journal: .*Machines.*\n.*table: .*"First".*\nChanges companyName of "IBM"/,
    );
    await editByHand(site, 'IBM', 'Second');
    expect(await follow(first)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('has changed since it was shown'),
    });
    expect(await read('records/IBM')).toMatchObject({ actor: 'seed' });
    expect(await follow(await show())).toMatchObject({ code: 0 });
    expect((await read('records/IBM')).record.companyName).toBe('Second');

    await editByHand(site, 'IBM', 'Seen');
    await reconcileStocks(site);
    await editByHand(site, 'IBM', 'Unseen');
    const { stdout } = await runCommand(['adopt', id], site.env);
    expect([stdout.includes('"Unseen"'), stdout.includes('"Seen"')]).toEqual([true, false]);
  });

  test('a change of either side, of any kind, is refused', async () => {
    const { site, refdata, read, compare, adopt } = await start();
    await site.database.query("DELETE FROM stocks WHERE ticker = 'MS'");
    for (const ticker of ['IBM', 'JPM', 'GS']) await editByHand(site, ticker, 'Edited');
    await reconcileStocks(site);
    const shown = await Promise.all(['MS', 'IBM', 'JPM', 'GS'].map((key) => compare(key)));
    expect(shown[0]).toMatchObject({ row: null, journal: { record: { ticker: 'MS' } } });

    await site.database.query("INSERT INTO stocks (ticker, company_name) VALUES ('MS', 'Back')");
    await site.database.query("DELETE FROM stocks WHERE ticker = 'IBM'");
    await announce(site.database, 'put', 'JPM', '{"ticker":"JPM","companyName":"Newer"}');
    await announce(site.database, 'put', 'GS', '{');
    const head = await refdata.head();
    for (const one of shown) expect(await adopt(one)).toBe(409);
    expect(await refdata.head()).toEqual(head);

    await editByHand(site, 'C', 'Undone');
    await reconcileStocks(site, ['--repair-tables', '--full']);
    const undone = await compare('C', '&status=repaired');
    expect(undone.row.companyName).toBe('Undone');
    expect(await adopt(undone)).toBe(200);
    expect((await read('records/C')).record.companyName).toBe('Undone');
  });

  test('findings are listed while their table is locked, and a filter takes its text as text', async () => {
    const { site, read, compare } = await start();
    await insertByHand(site, 25);
    await site.database.query("INSERT INTO stocks (ticker, company_name) VALUES ('É%\"', 'Odd')");
    await reconcileStocks(site);
    const keys = async (text: string) =>
      (await read(`comparisons?text=${encodeURIComponent(text)}`)).comparisons.map(
        ({ finding }: any) => finding.key,
      );
    for (const text of ['%', 'É', '%"']) expect(await keys(text)).toEqual(['É%"']);
    for (const text of ["'", '_', 'firstSeen', '\\']) expect(await keys(text)).toEqual([]);
    expect((await compare('H7')).adoption.effect).toBe('Adds "H7" to every replica.');

    const locker = await site.database.begin();
    await locker.query(kind === 'postgres' ? 'LOCK TABLE stocks' : 'LOCK TABLES stocks WRITE');
    const { comparisons } = await read('comparisons');
    await locker.end();
    expect(comparisons).toHaveLength(26);
    expect(comparisons[25].adoption.refusal).toContain('the table cannot be read');
  });

  test("a dead letter stays its writer's through every reconcile, and all can be paged through", async () => {
    const { site, refdata, read } = await start();
    for (const key of ['IBM', 'MS', 'C', '']) await makeDeadLetter(site, key, '{', `writer ${key}`);
    for (let run = 0; run < 2; run++) await reconcileStocks(site);
    const first = await read('withheld?limit=2');
    const rest = await read(`withheld?before=${first.next}`);
    expect(
      [...first.deadLetters, ...rest.deadLetters].map(({ actor, finding }) => [actor, finding.key]),
    ).toEqual([
      ['writer C', 'C'],
      ['writer MS', 'MS'],
      ['writer IBM', 'IBM'],
    ]);
    expect(rest.next).toBeUndefined();

    // As if a newer release could read it.
    await site.database.query(
      "UPDATE stocks_control_dead_letter SET record = ? WHERE record_key = 'MS'",
      ['{"ticker":"MS","companyName":"Morgan Stanley"}'],
    );
    await reconcileStocks(site);
    await refdata.head();
    expect(await read('records/MS')).toMatchObject({ actor: 'writer MS' });
  });

  test('a key is found by any spelling, and a source is read backwards and as it was', async () => {
    const { site, refdata, read } = await start();
    const [accounts, service] = await Promise.all([site.start('account'), site.start('console')]);
    for (const ticker of ['BRK.A', 'BRK.B', 'BRK/B', 'VOD LN', 'ÉA'])
      await refdata.putStock(ticker, 'New');
    await refdata.ok('DELETE', '/stocks/MS');
    await refdata.head();
    const find = (like: string) => read(`keys?like=${encodeURIComponent(like)}`);
    for (const [like, ...keys] of [
      ['ibm', 'IBM'],
      [' Ibm\t', 'IBM'],
      ['ms', 'MS'],
      ['BRK.B', 'BRK.B'],
      ['brk-b', 'BRK.B', 'BRK/B'],
      ['vod\u00a0 ln', 'VOD LN'],
      ['e\u0301a', 'ÉA'],
      ['I%'],
      ["'\0"],
      ['x'.repeat(300)],
    ])
      expect((await find(like!)).keys, like).toEqual(keys);
    expect(await find('brk')).toEqual({ keys: [], longer: ['BRK.A', 'BRK.B', 'BRK/B'] });
    expect((await accounts.ok('GET', '/feeds/account/keys?like=022214')).keys).toEqual(['22214']);
    expect((await service.ok('GET', '/api/history?source=security&key=ibm')).entries).toMatchObject(
      [{ key: 'IBM' }],
    );

    expect(await read('changes?key=MS')).toMatchObject({
      entries: [
        { state: 'absent', version: 16 },
        { state: 'present', actor: 'seed' },
      ],
      hasMore: false,
    });
    expect(await read('changes?before=16&limit=2')).toMatchObject({
      entries: [{ key: 'ÉA' }, { key: 'VOD LN' }],
      hasMore: true,
    });
    const listed: string[] = [];
    for (let after: string | undefined = ''; after !== undefined;) {
      const page: any = await read(`listing?at=11&limit=2&after=${encodeURIComponent(after)}`);
      listed.push(...page.entries.map(({ key }: any) => key));
      after = page.next;
    }
    expect(listed).toHaveLength(11);
    expect(listed).toEqual(expect.arrayContaining(['MS', 'BRK.A']));
  });
});
