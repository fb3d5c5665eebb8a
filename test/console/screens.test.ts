/** Every screen, in both themes and at both widths. The pictures are left in .controlfeed/screenshots. */
import axe from 'axe-core';
import { expect, test } from 'vitest';
import { streamOf } from '../support/broker.js';
import { runCommand } from '../support/command.js';
import { Site } from '../support/site.js';
import { editByHand, haltRepair, makeDeadLetter, reconcileStocks } from '../support/trouble.js';
import { DESKTOP, openConsole, PHONE, rowOf } from './browser.js';

const MIN_TOUCH_PIXELS = 44;

test(
  'each screen passes an accessibility check, and fits a phone with its buttons in reach',
  { timeout: 300_000 },
  async () => {
    const env = {
      AUTH_TOKENS: 'ana:operator:s-ana',
      CONTROLFEED_TOKEN: 's-ana',
      REPAIR_MAX_ATTEMPTS: '1',
    };
    const site = await Site.create('postgres', { env });
    const { refdata } = await site.publishers();
    for (const id of ['gateway-0', 'gateway-1']) await site.start('subscriber', { REPLICA_ID: id });
    const service = await site.start('console');
    for (const companyName of ['Citigroup Inc.', `Citi ${'g'.repeat(300)}`])
      await refdata.ok('PUT', '/stocks/C', { companyName }, { authorization: 'Bearer s-ana' });
    await haltRepair(site, 'IBM', 'International Business Machines Corp.');
    await editByHand(site, 'JPM', 'JPMorgan');
    await site.database.query("DELETE FROM stocks WHERE ticker = 'GS'");
    await makeDeadLetter(site, 'MS', '{"ticker":"MS","companyName":null}', 'nightly-load');
    await reconcileStocks(site);
    await (await streamOf(site)).publish('junk');
    await runCommand(['halt', 'IBM', '--operator', 'Ana', '--reason', 'News pending'], site.env);
    await runCommand(['halt', '--account', '22214'], site.env);

    const { page, shows, signIn, button, go, screenshot } = await openConsole(service.url);
    await page.evaluate(axe.source);
    const violations = (): Promise<string[]> =>
      page.evaluate(`axe.run().then(({ violations }) =>
      violations.flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => id + ': ' + html + failureSummary)))`);

    const check = async (name: string) => {
      const hasDialog = (await page.locator('dialog').count()) > 0;
      for (const [width, size] of Object.entries({ phone: PHONE, desktop: DESKTOP })) {
        await page.setViewportSize(size);
        for (const colorScheme of ['dark', 'light'] as const) {
          await page.emulateMedia({ colorScheme });
          expect.soft(await violations(), `${name}, ${width}, ${colorScheme}`).toEqual([]);
          await screenshot(`${name}-${width}-${colorScheme}`, !hasDialog);
        }
        expect
          .soft(await page.evaluate('document.documentElement.scrollWidth'), name)
          .toBeLessThanOrEqual(size.width);
        if (size !== PHONE) continue;
        for (const control of await page
          .locator(`${hasDialog ? 'dialog' : 'body'} :is(button, nav a)`)
          .all()) {
          const { x, y, width, height } = (await control.boundingBox())!;
          expect.soft(height, name).toBeGreaterThanOrEqual(MIN_TOUCH_PIXELS);
          expect.soft(x + width, name).toBeLessThanOrEqual(size.width);
          if (hasDialog) expect.soft(y + height, name).toBeLessThanOrEqual(size.height);
        }
      }
    };

    await shows('#verdict', 'Enter a token');
    await check('sign-in');
    await signIn('s-ana');
    for (const [name, hash, text, dialog] of [
      ['overview', '#/', '2 of 2 ready'],
      ['source', '#/source?source=security', /Written[^]*Quarantines/],
      ['halts', '#/halts', '2 of 2 gateways', ['Halt a security', 'body']],
      ['records', '#/records?source=security&at=11', 'Citigroup Inc.'],
      ['history', '#/records?source=security&key=C', 'Revert to v11', ['Revert to v11', 'body']],
      ['compare', '#/compare?source=security&from=10', 'withheld', ['Revert all', 'body']],
      ['dead-letters', '#/dead-letters?source=security', 'nightly-load'],
      ['findings', '#/findings?source=security', 'JPMorgan', ['Adopt', rowOf('IBM')]],
    ] as [string, string, string | RegExp, [string, string]?][]) {
      await go(hash);
      await shows('#picture', text);
      await check(name);
      if (dialog === undefined) continue;
      await button(...dialog).click();
      if (name === 'halts') await page.keyboard.type('IMB');
      await shows('dialog', /Did you mean|After the revert|Changes /);
      await check(`${name}-dialog`);
      await page.keyboard.press('Escape');
    }
    await button('Resume', rowOf('IBM')).click();
    await shows('#notice', 'Resumed');
    await service.stop();
    await shows('#verdict', 'No live picture');
    await check('old');

    await page.evaluate("document.querySelector('main').append(document.createElement('button'))");
    expect(await violations()).toContainEqual(expect.stringContaining('button-name'));
  },
);
