import { expect, test } from 'vitest';
import { Site } from '../support/site.js';
import { eventually } from '../support/wait.js';
import { openConsole, rowOf, ROWS } from './browser.js';

test('an operator halts, disables and lifts, and sees which gateways have confirmed each', async () => {
  const site = await Site.create('postgres', { processes: true });
  const { refdata, gateway } = await site.startAll({ REPLICA_ID: 'gateway-a' });
  const other = await site.gateway({ REPLICA_ID: 'gateway-b' });
  await refdata.putStock('BRK.B', 'Berkshire');
  const { page, shows, button } = await openConsole((await site.start('console')).url, '#/halts');
  await shows('#picture', 'Nothing is halted or disabled.');

  other.signal('SIGSTOP');
  await button('Halt a security').click();
  await page.keyboard.type('brk-b');
  await shows('dialog', 'There is no security BRK-B. Did you mean BRK.B?');
  await button('Use BRK.B').click();
  await page.getByLabel('Reason', { exact: true }).fill('news pending');
  await page.getByLabel('Your name').fill('Zoë');
  await page.keyboard.press('Enter');
  await shows('#notice', /^BRK.B is halted\.\s+Dismiss$/);
  expect(await gateway.admit('BRK.B')).toBe('SECURITY_DISABLED');
  await shows(rowOf('BRK.B'), /halted\s+[\d-]+ [\d:]+ UTC\s+Zoë\s+news pending\s+1 of 2 gateways/);
  await page.locator('summary').click();
  await shows(rowOf('BRK.B'), /Not yet: gateway-b[^]*Confirmed: gateway-a/);
  other.signal('SIGCONT');
  await shows(rowOf('BRK.B'), /2 of 2 gateways\s+Confirmed: gateway-a, gateway-b/);

  await button('Disable a security').click();
  await page.keyboard.type('not a # ticker!?');
  await page.keyboard.press('Enter');
  await shows('dialog [role=alert]', /Could not disable .*must be letters and digits/);
  await page.getByLabel('Ticker').fill('brk.b');
  await page.keyboard.press('Enter');
  await shows('#notice', 'BRK.B is disabled.');
  await button('Disable an account').click();
  await page.keyboard.type('22241');
  await page.keyboard.press('Enter');
  await shows(
    '#notice',
    /Account 22241 is disabled\.\s+There is no account 22241\. Did you mean 22214\?/,
  );

  const lift = async (row: string, warning: string, notice: string) => {
    await button('Lift', row).click();
    await shows('dialog', warning);
    await button('Lift', 'dialog').click();
    await shows('#notice', notice);
  };
  await lift(
    `${rowOf('BRK.B')}:has-text("halted")`,
    'It is also disabled',
    'BRK.B is no longer halted.',
  );
  expect(await gateway.admit('BRK.B')).toBe('SECURITY_DISABLED');
  await eventually(async () => expect(await page.locator(ROWS).count()).toBe(2));
  await lift(rowOf('BRK.B'), 'will admit its orders again', 'BRK.B is no longer disabled.');
  expect(await gateway.admit('BRK.B')).toBe('ACCEPTED');
  await lift(
    rowOf('Account 22241'),
    'by Zoë: no reason was given',
    'Account 22241 is no longer disabled.',
  );
  await shows('#picture', 'Nothing is halted or disabled.');

  const halt = (halted: boolean) =>
    other.ok('POST', '/risk/control/halt', { ticker: 'IBM', halted });
  await halt(true);
  await button('Lift', rowOf('IBM')).click();
  await halt(false);
  await halt(true);
  await button('Lift', 'dialog').click();
  await shows('dialog [role=alert]', 'the control has changed since it was shown');
  expect(await gateway.admit('IBM')).toBe('SECURITY_DISABLED');
  await page.keyboard.press('Escape');

  gateway.signal('SIGSTOP');
  await halt(false);
  await shows('#picture', /What follows is out of date: it was read \d+ s ago/);
  expect(await page.locator('.old .list').count()).toBe(1);
  gateway.signal('SIGCONT');
  await shows('#picture', 'Nothing is halted or disabled.');
});
