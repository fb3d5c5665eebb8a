import { expect, test } from 'vitest';
import { runCommand } from '../support/command.js';
import { stockTable } from '../support/plain-writer.js';
import { Site } from '../support/site.js';
import { eventually } from '../support/wait.js';
import { openConsole, rowOf, ROWS } from './browser.js';

const HISTORY = '[aria-label=History]';

async function start(hash: string) {
  const site = await Site.create('postgres');
  const running = await site.startAll();
  return { ...running, ...(await openConsole((await site.start('console')).url, hash)) };
}

test('a key is found by any spelling, its history is live, and the URL keeps the view', async () => {
  const { site, refdata, page, shows, textOf, openTab } = await start('');
  await runCommand(['halt', 'NVDA', '--operator', 'ana', '--reason', 'news pending'], site.env);
  const find = async (source: string, key: string) => {
    await page.getByLabel('Source').selectOption(source);
    await page.getByLabel('Key', { exact: true }).fill(key);
    await page.keyboard.press('Enter');
  };
  await page.getByRole('link', { name: 'security', exact: true }).click();
  await page.getByRole('link', { name: 'Records' }).click();
  await shows('#picture', 'security now, at v10');

  await find('security', ' ibm');
  await shows(HISTORY, /v\d+\s+[\d-]+ [\d:]+ UTC\s+seed\s+added/);
  const ibm = page.url();
  expect(ibm).toMatch(/#\/records\?source=security&key=IBM&typed=\+ibm$/);
  await shows('#picture', 'No key is spelled " ibm". This is the nearest.');
  await refdata.putStock('IBM', 'Big Blue');
  await shows(
    HISTORY,
    /^[^]*v11[^]*anonymous[^]*companyName\s+"International Business Machines"\s+"Big Blue"[^]*seed/,
  );
  expect(await textOf(`${HISTORY} .sides`)).not.toContain('ticker');
  expect(await textOf('#record')).toContain('Big Blue');

  await find('risk', 'nvda');
  await shows(HISTORY, /ana[^]*news pending/);
  await page.reload();
  await shows(HISTORY, /ana[^]*news pending/);
  expect(await page.getByLabel('Key', { exact: true }).inputValue()).toBe('security:NVDA');
  await page.goBack();
  await page.goBack();
  await shows('#record', 'Big Blue');
  expect([page.url(), await page.getByLabel('Source').inputValue()]).toEqual([ibm, 'security']);
  await (await openTab(ibm)).shows('#record', 'Big Blue');
  await page.goBack();
  await page.goBack();
  await shows('[aria-label=Changes]', /IBM\s+v11/);

  await page.goForward();
  await find('security', 'bf-b');
  await shows('#picture', 'security has no key bf-b.');
  for (let n = 0; n < 60; n++) await refdata.putStock('BF.B', `Brown ${n}`);
  await shows('#record', 'Brown 59');
  await page.getByRole('link', { name: 'Next page' }).click();
  await eventually(async () => expect(await page.locator(ROWS).count()).toBe(10));
  expect(await textOf(`${ROWS}:first-child`)).toMatch(/Brown 8"\s+"Brown 9"/);
});

test('a source is seen as of a time, compared with now, and reverted as its preview showed', async () => {
  const { site, refdata, gateway, page, shows, textOf, button, go } = await start(
    '#/records?source=security',
  );
  const before = await stockTable(site.database);
  await shows('#picture', 'security now, at v10');
  const time = new Date().toISOString();
  await refdata.putStock('IBM', 'Bad load');
  await refdata.putStock('C', 'Bad load');
  await refdata.putStock('JUNK', 'Bad load');
  await refdata.ok('DELETE', '/stocks/MS');

  const asOf = async (text: string) => {
    await page.getByLabel('As of').fill(text);
    await page.keyboard.press('Enter');
  };
  await asOf('2026-01-01 09:31');
  await shows('[role=alert]', 'has no time zone');
  await asOf(time);
  await shows('#picture', 'security as of v10');
  await eventually(() => expect(page.url()).toMatch(/at=10$/));
  await shows(rowOf('MS'), 'Morgan Stanley');
  expect(await textOf('#picture')).not.toContain('Bad load');

  expect(await page.locator(`${rowOf('IBM')} a`).getAttribute('href')).toContain('at=10');

  await page.getByRole('link', { name: 'Compare with now' }).click();
  await shows(rowOf('JUNK'), /absent\s+"Bad load"/);
  expect(await page.locator(`${ROWS} > .lead`).allInnerTexts()).toEqual(['C', 'IBM', 'JUNK', 'MS']);

  await button('Revert', rowOf('C')).click();
  await shows('dialog', /journal now\s+After the revert[^]*"Bad load"\s+"Citigroup/);
  await page.getByLabel('Reason').fill('a bad file');
  await button('Revert 1 record').click();
  await shows('#notice', 'Reverted C to v10: 1 record changed.');

  await button('Revert all to v10').click();
  await shows('dialog', /1 record added, 1 record changed, 1 record deleted[^]*Deletes JUNK/);
  await refdata.putStock('IBM', 'Mended meanwhile');
  await page.getByLabel('Reason').fill('a bad file');
  await button('Revert 3 records').click();
  await shows(
    '#notice',
    /Reverted all of security to v10: 1 record added, 1 record deleted\.\s+IBM was left/,
  );
  expect(await stockTable(site.database)).toEqual(before.set('IBM', 'Mended meanwhile'));
  expect(await site.converged(refdata, gateway)).toEqual(before);

  await runCommand(['halt', 'IBM'], site.env);
  await go('#/compare?source=risk&from=0');
  await button('Revert all').click();
  await shows('dialog', 'This LIFTS THE HALT of IBM.');
});

test('keys that are passed over are never taken for keys that are still the same', async () => {
  const { site, refdata, page, shows, button, go } = await start('');
  const numbers = 'FROM generate_series(100, 199) AS n';
  await site.database.script(`
    INSERT INTO stocks_control_outbox (op, record_key, record)
      SELECT 'put', 'K' || n, '{"ticker":"K' || n || '","companyName":""}' ${numbers};
    INSERT INTO stocks_control_outbox (op, record_key) SELECT 'delete', 'K' || n ${numbers}`);
  await refdata.head();
  await go('#/compare?source=security&from=10');
  await shows('#picture', /from v10 to v210[^]*No key differs/);

  await refdata.putStock('C', 'Changed since');
  await button('Revert all').click();
  await shows('dialog', /also undoes changes after the v210[^]*Changes C/);
  await page.keyboard.press('Escape');
  await page.getByLabel('To', { exact: true }).fill('');
  await page.keyboard.press('Enter');
  await shows(rowOf('C'), 'Changed since');
  await page.getByRole('link', { name: 'Next page' }).click();
  await shows('#picture', 'No more keys differ.');
});
