import type { Route } from 'playwright-core';
import { expect, test } from 'vitest';
import { runCommand } from '../support/command.js';
import { Site } from '../support/site.js';
import {
  editByHand,
  haltRepair,
  insertByHand,
  makeDeadLetter,
  reconcileStocks,
} from '../support/trouble.js';
import { eventually } from '../support/wait.js';
import { openConsole, rowOf, ROWS } from './browser.js';

async function start(env = {}) {
  const site = await Site.create('postgres', { env });
  const running = await site.startAll();
  const tab = await openConsole((await site.start('console')).url, '#/findings?source=security');
  const posts: string[] = [];
  tab.page.on('request', (request) => request.method() === 'POST' && posts.push(request.url()));
  return { ...running, ...tab, posts };
}

test('Adopt publishes what its dialog showed, or nothing, and says in words what that is', async () => {
  const { site, refdata, gateway, page, shows, textOf, button, go } = await start();
  const published = async (ticker: string) =>
    (await refdata.get(`/feeds/security/records/${ticker}`)).body.record?.companyName;
  await editByHand(site, 'IBM', 'International Business Mistakes');
  await site.database.query("DELETE FROM stocks WHERE ticker = 'MS'");
  await reconcileStocks(site);
  await shows(rowOf('IBM'), /Journal\s+Table\s+companyName/);
  expect([await textOf(`${rowOf('IBM')} del`), await textOf(`${rowOf('IBM')} ins`)]).toEqual([
    'Machines',
    'Mistakes',
  ]);

  await button('Adopt', rowOf('IBM')).click();
  await shows('dialog', /Changes companyName of "IBM" in every replica[^]*Mistakes/);
  await editByHand(site, 'IBM', 'Unseen');
  await shows(rowOf('IBM'), 'Unseen');
  expect(await textOf('dialog')).not.toContain('Unseen');
  await button('Adopt 1 row').click();
  await shows(
    '#notice',
    'Could not adopt IBM: the row or its record has changed since it was shown',
  );
  expect(await published('IBM')).toBe('International Business Machines');

  await button('Adopt', rowOf('IBM')).click();
  await shows('dialog', 'Unseen');
  await button('Adopt 1 row').click();
  await shows('#notice', 'Adopted IBM. Changes companyName of "IBM" in every replica.');
  expect(await textOf('#notice')).not.toMatch(/[0-9a-f]{16}/);
  expect(await published('IBM')).toBe('Unseen');

  await button('Adopt', rowOf('MS')).click();
  await shows('dialog', 'Deletes "MS" from every replica, since its row was deleted by hand.');
  await page.keyboard.press('Escape');
  expect(await published('MS')).toBe('Morgan Stanley');

  await gateway.ok('POST', '/risk/control/security', {
    ticker: 'C',
    halted: true,
    enabled: false,
    reason: 'old',
  });
  await site.database.query('UPDATE risk_controls SET halted = false, enabled = true');
  await runCommand(['reconcile', '--source', 'risk'], site.env);
  await go('#/findings?source=risk');
  await button('Adopt', rowOf('security:C')).click();
  await shows('dialog', 'This LIFTS THE HALT of C, and ENABLES C, which is disabled.');
  await button('Adopt 1 row').click();
  await shows('#notice', /Adopted security:C[^]*LIFTS THE HALT of C/);
  await eventually(async () => expect(await gateway.admit('C')).toBe('ACCEPTED'));
  await runCommand(['halt', 'C'], site.env);
  expect((await runCommand(['halts'], site.env)).stdout).toMatch(/: no reason was given\n$/);
});

test('a double click is one action, and the focus is never lost', async () => {
  const { site, page, shows, textOf, button, posts, refreshes } = await start({
    REPAIR_MAX_ATTEMPTS: '1',
  });
  await haltRepair(site, 'IBM', 'Edited');
  await editByHand(site, 'MS', 'Edited');
  await editByHand(site, 'C', 'Edited');
  await reconcileStocks(site);

  await button('Resume', rowOf('IBM')).dblclick({ delay: 100 });
  await shows('#notice', 'Resumed the repair of IBM.');
  expect(await page.locator('dialog').count()).toBe(0);
  await button('Adopt', rowOf('IBM')).dblclick({ delay: 100 });
  await button('Adopt 1 row').dblclick({ delay: 100 });
  await eventually(async () => expect(await textOf(rowOf('IBM'))).toBe(''));
  await refreshes('comparisons');
  expect(await textOf('#notice .ok')).toContain('Adopted IBM');
  expect(posts.map((url) => /resume|adopt/.exec(url)?.[0])).toEqual(['resume', 'adopt']);

  const adoptMs = `${rowOf('MS')} button:focus`;
  await button('Adopt', rowOf('MS')).focus();
  await insertByHand(site, 8);
  await editByHand(site, 'MS', 'Edited again');
  await reconcileStocks(site);
  await shows(rowOf('H7'), 'By hand 7');
  await shows(rowOf('MS'), 'Edited again');
  expect(await page.locator(adoptMs).count()).toBe(1);

  await page.keyboard.press('Enter');
  await button('Adopt 1 row').waitFor();
  expect(await page.locator('dialog :focus').count()).toBe(1);
  await page.keyboard.press('Escape');
  await page.locator('dialog').waitFor({ state: 'detached' });
  expect(await page.locator(adoptMs).count()).toBe(1);

  await page.keyboard.press('Enter');
  await button('Adopt 1 row').focus();
  const held: Route[] = [];
  await page.route(/\/adopt\?/, (route) => held.push(route));
  await page.keyboard.press('Enter');
  await page.keyboard.press('Enter');
  await eventually(() => expect(held).toHaveLength(1));
  await held[0]!.continue();
  await page.locator(rowOf('MS')).waitFor({ state: 'detached' });
  expect(posts).toHaveLength(3);
  await page.locator('dialog').waitFor({ state: 'detached' });
  await page.locator('main:focus, :focus > [aria-label=Findings]').waitFor();

  const filter = page.getByLabel('Key or detail');
  await filter.pressSequentially('H');
  await refreshes('comparisons');
  await page.keyboard.type('7');
  expect(await filter.inputValue()).toBe('H7');
});

test('findings and dead letters can all be reached, filtered, and acted on together', async () => {
  const { site, gateway, page, shows, textOf, button, go } = await start();
  await insertByHand(site, 230);
  for (const ticker of ['IBM', 'MS', 'C'])
    await makeDeadLetter(site, ticker, '{"ticker":1}', ticker === 'C' ? 'other' : 'nightly-load');
  for (let run = 0; run < 2; run++) await reconcileStocks(site);
  const rowsAre = (count: number) =>
    eventually(async () => expect(await page.locator(ROWS).count()).toBe(count));

  await shows('nav', /Findings\s*233/);
  const seen = new Set<string>();
  for (const size of [100, 100, 33]) {
    await eventually(async () => {
      const keys = await page.locator(`${ROWS} > .lead`).allInnerTexts();
      expect(keys.filter((key) => !seen.has(key))).toHaveLength(size);
      for (const key of keys) seen.add(key);
    });
    if (size === 100) await page.getByRole('link', { name: 'Next page' }).click();
  }
  expect(await textOf('.pager')).toBe('First page');

  await page.getByLabel('Class').selectOption('dead-lettered');
  await rowsAre(3);
  await page.getByLabel('Class').selectOption('');
  await page.getByLabel('Key or detail').fill('h22');
  await page.keyboard.press('Enter');
  await rowsAre(11);
  await page.getByLabel('All on this page').check();
  await page.getByLabel('Select H229').uncheck();
  await button('Adopt 10').click();
  await shows('dialog', 'Adds "H228" to every replica.');
  await editByHand(site, 'H228', 'Unseen');
  await button('Adopt 10 rows').click();
  await shows('#notice', /Adopted H22.* and 4 more\.\s+Could not adopt H228/);
  await rowsAre(2);
  await eventually(async () =>
    expect([await gateway.admit('H22'), await gateway.admit('H228')]).toEqual([
      'ACCEPTED',
      'UNKNOWN_SECURITY',
    ]),
  );

  await go('#/dead-letters?source=security');
  await shows(rowOf('IBM'), 'nightly-load');
  await page.getByLabel('Key, reason or actor').fill('NIGHTLY');
  await page.keyboard.press('Enter');
  await rowsAre(2);
  await page.getByLabel('All on this page').check();
  await button('Adopt 2').click();
  await button('Adopt 2 rows').click();
  await rowsAre(0);
  await eventually(async () =>
    expect([await gateway.admit('MS'), await gateway.admit('C')]).toEqual([
      'ACCEPTED',
      'RECORD_WITHHELD',
    ]),
  );
});
