import { expect, test } from 'vitest';
import { eventually } from '../support/wait.js';
import { openConsole, rowOf, ROWS } from './browser.js';
import { startLargeSite } from './large-site.js';

const MAX_ELEMENTS = 4000;

test(
  'a large site makes a small page, and more tabs make no more load',
  { timeout: 300_000 },
  async () => {
    const { service, asked } = await startLargeSite();
    const { page, shows, go, button, openTab, screenshot } = await openConsole(service.url);
    await shows('nav', /Findings\s*10,000/);
    await shows('.plots', /Ready replicas\s+100/);
    expect(await page.locator('*').count()).toBeLessThan(MAX_ELEMENTS);
    await screenshot('large');

    await go('#/findings');
    await eventually(async () => expect(await page.locator(ROWS).count()).toBe(100));
    expect(await page.locator('*').count()).toBeLessThan(MAX_ELEMENTS);
    await go('#/findings?source=table1&text=h4999');
    await button('Adopt', rowOf('H4999')).click();
    await button('Adopt 1 row').click();
    await shows('nav', /Findings\s*9,999/);

    // Sixteen more tabs, most of them on a key of their own.
    const calls: string[] = [];
    for (let n = 0; n < 16; n++) {
      const hash = n < 4 ? '#/findings?source=table0' : `#/records?source=table2&key=K${n}`;
      const tab = await openTab(`${service.url}/${hash}`);
      await tab.shows(ROWS, /orphan|added/);
      tab.page.on('request', (request) => calls.push(request.url()));
    }
    calls.length = asked.length = 0;
    const startMs = performance.now();
    await eventually(() => expect(calls.length).toBeGreaterThan(600));
    const seconds = (performance.now() - startMs) / 1000;
    const count = (pattern: RegExp) => asked.filter((path) => pattern.test(path)).length;
    // Both bounds hold however slow the machine is, and one tab alone comes near the first.
    expect(count(/table0\/status/)).toBeGreaterThan(0);
    expect(count(/table0\/status/)).toBeLessThanOrEqual(seconds / 0.9 + 1);
    expect(count(/keys|changes|comparisons/)).toBeLessThanOrEqual(4 * seconds + 26);
    expect(calls.filter((url) => url.includes('/sources/')).length).toBeGreaterThan(
      2 * count(/keys|changes|comparisons/),
    );
  },
);
