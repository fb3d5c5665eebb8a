import { mkdir } from 'node:fs/promises';
import { chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { toolPath } from '../support/tools.js';
import { eventually } from '../support/wait.js';

const SCREENSHOTS = '.controlfeed/screenshots';

/** The page in a real browser, with all that it asked for and every error that it met. */
export async function openConsole(url: string) {
  const browser = await chromium.launch({
    executablePath: toolPath('chromium'),
    args: ['--disable-quic'],
  });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1200, height: 600 } });
  const requested: string[] = [];
  const errors: string[] = [];
  page.on('request', (request) => requested.push(request.url()));
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('console', (message) => {
    if (/Content Security Policy|Trusted/.test(message.text())) errors.push(message.text());
  });
  await page.goto(url);

  const textOf = async (selector: string) =>
    (await page.locator(selector).allInnerTexts()).join('\n');
  return {
    page,
    requested,
    errors,
    textOf,
    shows: (selector: string, text: string | RegExp) =>
      eventually(async () => expect(await textOf(selector)).toMatch(text)),
    signIn: async (token: string) => {
      await page.getByLabel('Token').fill(token);
      await page.getByRole('button', { name: 'Use token' }).click();
    },
    screenshot: async (name: string) => {
      await mkdir(SCREENSHOTS, { recursive: true });
      await page.screenshot({ path: `${SCREENSHOTS}/${name}.png`, fullPage: true });
    },
  };
}
