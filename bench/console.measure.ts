/** How the console's page answers on a large site. `npm run bench:console` */
import { test } from 'vitest';
import { openConsole, ROWS } from '../test/console/browser.js';
import { startLargeSite } from '../test/console/large-site.js';
import { median, secondsOf } from './rig/figures.js';

const ROUNDS = 10;

test('20 sources, 100 replicas and 10,000 findings', async () => {
  const { service, asked } = await startLargeSite();
  const { page, shows, go, button, refreshes, openTab } = await openConsole(service.url);
  await shows('.plots', /Ready replicas\s+100/);
  await page.evaluate(`window.pauses = [];
    new PerformanceObserver((list) => pauses.push(...list.getEntries().map((task) => task.duration))).observe({ type: 'longtask' })`);

  const steps: Record<string, (round: number) => Promise<unknown>> = {
    'open the overview': () => go('#/').then(() => page.locator('[data-source=table19]').waitFor()),
    'open 100 findings': () =>
      go('#/findings?source=table0').then(() => page.locator(ROWS).nth(99).waitFor()),
    'select them all': () =>
      page
        .getByLabel('All on this page')
        .check()
        .then(() => button('Adopt 100').waitFor()),
    'find one of 5,000': (round) =>
      go(`#/findings?source=table1&text=h400${round}`).then(() =>
        page.getByRole('link', { name: `H400${round}` }).waitFor(),
      ),
  };
  const times = Object.keys(steps).map((): number[] => []);
  for (let round = 0; round < ROUNDS; round++)
    for (const [at, step] of Object.values(steps).entries())
      times[at]!.push(1000 * (await secondsOf(() => step(round))));
  for (const [at, name] of Object.keys(steps).entries())
    console.log(
      `${name}: median ${median(times[at]!).toFixed(0)} ms, worst ${Math.max(...times[at]!).toFixed(0)} ms`,
    );
  console.log(`longest pause of the page: ${await page.evaluate('Math.max(0, ...pauses)')} ms`);

  await go('#/findings?source=table0');
  for (const tabs of [1, 10]) {
    while (page.context().pages().length < tabs) await openTab(page.url());
    asked.length = 0;
    const seconds = await secondsOf(() => refreshes('overview', 20));
    console.log(
      `${tabs} tabs: ${(asked.length / seconds).toFixed(1)} requests a second to the sources`,
    );
  }
});
