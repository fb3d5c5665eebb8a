/** Days that are like those of the other files here, and not quite the same. */
import { describe, expect, test } from 'vitest';
import { BOUND } from '../../support/bad-day.js';
import { DATABASES, TestDatabase, type DatabaseKind } from '../../support/databases.js';
import { startFaultSite } from '../../support/fault-site.js';
import { commit, deleteStock } from '../../support/plain-writer.js';
import { tcpProxy } from '../../support/proxies.js';
import { replicatedPair } from '../../support/standby.js';
import { eventually } from '../../support/wait.js';

/** The stocks and the halts are on the pair, behind one address that can be moved. */
async function behindOneAddress(kind: DatabaseKind) {
  const pair = await replicatedPair(kind);
  const database = await TestDatabase.create(kind, pair.primary.url);
  const proxy = await tcpProxy(database.url);
  const env = { REFDATA_DATABASE_URL: proxy.url, RISK_DATABASE_URL: proxy.url, ...BOUND };
  const rig = await startFaultSite(kind, { env });
  const promoted = database.on(pair.standby.url);
  await rig.refdata.putStock('SHARED', 'x');
  await eventually(async () =>
    expect(await promoted.count("stocks_control_journal WHERE record_key = 'SHARED'")).toBe(1),
  );
  return { ...pair, ...rig, database, promoted, proxy };
}

describe.each(DATABASES)('on %s', (kind) => {
  test('running services follow their URL to a promoted standby, though the old primary lives on', async () => {
    const { refdata, gateway, database, promoted, proxy, promote } = await behindOneAddress(kind);
    await promote();
    await gateway.ok('POST', '/risk/control/halt', { ticker: 'MS', halted: true });
    expect(await promoted.count('risk_controls')).toBe(0);

    proxy.moveTo(promoted.url);
    await commit(promoted, (client) => deleteStock(client, 'IBM'));
    await eventually(async () => expect(await gateway.admit('IBM')).toBe('UNKNOWN_SECURITY'));
    await eventually(async () => expect(await promoted.count('risk_controls')).toBe(1));
    await eventually(async () => expect(await gateway.admit('MS')).toBe('SECURITY_DISABLED'));
    await refdata.putStock('AFTER', 'x');
    const after = "stocks WHERE ticker = 'AFTER'";
    expect([await database.count(after), await promoted.count(after)]).toEqual([0, 1]);
  });
});
