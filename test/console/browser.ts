import { mkdir } from 'node:fs/promises';
import { chromium, type Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { toolPath } from '../support/tools.js';
import { eventually } from '../support/wait.js';

const SCREENSHOTS = '.controlfeed/screenshots';

export const DESKTOP = { width: 1200, height: 700 };
export const PHONE = { width: 375, height: 740 };

/** The page in a real browser. The test fails if it asks another host for anything, or meets an error. */
export async function openConsole(url: string, hash = '') {
  const browser = await chromium.launch({
    executablePath: toolPath('chromium'),
    args: ['--disable-quic'],
  });
  const faults: string[] = [];
  onTestFinished(async () => {
    await browser.close();
    expect(faults).toEqual([]);
  });
  const context = await browser.newContext({ viewport: DESKTOP });

  const openTab = async (address: string) => {
    const page = await context.newPage();
    page.on('request', (request) => {
      if (!request.url().startsWith(url)) faults.push(`it asked for ${request.url()}`);
    });
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('dialog', (dialog) => faults.push(`it said ${dialog.message()}`));
    page.on('console', (message) => {
      if (/Content Security Policy|Trusted/.test(message.text())) faults.push(message.text());
    });
    await page.goto(address);
    return tabOf(page, url);
  };
  return { ...(await openTab(`${url}/${hash}`)), openTab };
}

function tabOf(page: Page, url: string) {
  const textOf = async (selector: string) =>
    (await page.locator(selector).allInnerTexts()).join('\n');
  const button = (name: string | RegExp, within = 'body') =>
    page.locator(within).getByRole('button', { name });
  return {
    page,
    textOf,
    button,
    go: (hash: string) => page.goto(`${url}/${hash}`),
    shows: (selector: string, text: string | RegExp) =>
      eventually(async () => expect(await textOf(selector)).toMatch(text)),
    signIn: async (token: string) => {
      await page.getByLabel('Token', { exact: true }).fill(token);
      await button('Use token').click();
    },
    /** Resolves once the page has been sent this many more answers for a route. */
    refreshes: async (route: string, count = 2) => {
      for (let n = 0; n < count; n++)
        await page.waitForResponse((answer) => answer.url().includes(route));
    },
    screenshot: async (name: string, fullPage = true) => {
      await mkdir(SCREENSHOTS, { recursive: true });
      await page.screenshot({ path: `${SCREENSHOTS}/${name}.png`, fullPage });
    },
  };
}

/** The row of a list that is headed by just this text. */
export const rowOf = (lead: string) =>
  `.list > tbody > tr:has(> .lead :text-is(${JSON.stringify(lead)}))`;
export const ROWS = '.list > tbody > tr';
