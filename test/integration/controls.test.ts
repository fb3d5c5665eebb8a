import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Site } from '../support/site.js';
import { eventually } from '../support/wait.js';

async function start() {
  const site = await Site.create('postgres');
  const { database } = await Site.create('postgres');
  site.env.RISK_DATABASE_URL = database.url;
  const { gateway } = await site.startAll();
  const halt = (ticker: string, halted: boolean) =>
    gateway.ok('POST', '/risk/control/halt', { ticker, halted });
  const settlesOn = (ticker: string, answer: string) =>
    eventually(async () => expect(await gateway.admit(ticker)).toBe(answer));
  return { database, gateway, halt, settlesOn };
}

test('a control that commits and cannot be seen closes its key until it can', async () => {
  const { database, gateway, halt, settlesOn } = await start();
  const headLock = await database.begin();
  await headLock.query('SELECT * FROM risk_source_epoch FOR UPDATE');

  await halt('IBM', true);
  expect(await gateway.admit('IBM')).toBe('CONTROL_STATE_STALE');
  expect(await gateway.admit('MSFT')).toBe('ACCEPTED');
  await halt('MSFT', true);
  await halt('MSFT', false);

  await headLock.query('ROLLBACK');
  await settlesOn('IBM', 'SECURITY_DISABLED');
  // Each closed key opens with a probe of its own.
  await settlesOn('MSFT', 'ACCEPTED');
  expect(await gateway.metric('gateway_controls_written_back_total')).toBe(0);
});

test('a control that is lost before any replica has it is written back', async () => {
  const { database, gateway, halt, settlesOn } = await start();
  const headLock = await database.begin();
  await headLock.query('SELECT * FROM risk_source_epoch FOR UPDATE');
  await gateway.ok('POST', '/risk/control/security', {
    ticker: 'IBM',
    enabled: false,
    halted: false,
  });
  await halt('IBM', false);

  // What a failover to a standby that had not received the commit leaves.
  await database.script('DELETE FROM risk_control_outbox; DELETE FROM risk_controls;');
  await headLock.query('ROLLBACK');
  await settlesOn('IBM', 'SECURITY_DISABLED');
  expect(await gateway.metric('gateway_controls_written_back_total')).toBe(1);
});

test('a halt whose key is withheld survives a restore to before it', async () => {
  const { database, halt, settlesOn } = await start();
  const dump = await database.backUp();
  await halt('IBM', true);
  await database.query(
    `INSERT INTO risk_control_outbox (op, record_key) VALUES ('put', 'security:IBM')`,
  );
  await settlesOn('IBM', 'RECORD_WITHHELD');

  await database.restore(dump);
  await settlesOn('IBM', 'SECURITY_DISABLED');
});

test('a gateway that is resting takes a halt, and one that was written in SQL', async () => {
  const { database, gateway, halt } = await start();
  const outboxScans = async () => {
    const [{ n }] = await database.query(
      "SELECT seq_scan + idx_scan AS n FROM pg_stat_user_tables WHERE relname = 'risk_control_outbox'",
    );
    return Number(n);
  };
  // Polling makes 40 a second, and the gateway's own probes a few.
  await eventually(async () => {
    const before = await outboxScans();
    await delay(3000);
    expect((await outboxScans()) - before).toBeLessThan(30);
  });

  await database.script(`
    INSERT INTO risk_control_outbox (op, record_key, record)
    VALUES ('put', 'security:IBM', '{"ticker":"IBM","enabled":true,"halted":true}')`);
  await eventually(async () => expect(await gateway.admit('IBM')).toBe('SECURITY_DISABLED'));
  await halt('MSFT', true);
  expect(await gateway.admit('MSFT')).toBe('SECURITY_DISABLED');
});
