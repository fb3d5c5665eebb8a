import { expect, test } from 'vitest';
import { freePort } from '../../cli/local-servers/index.js';
import { sql } from '../../shared/sql/index.js';
import { openPool } from '../support/audited.js';
import { runCommand } from '../support/command.js';
import { ownServer } from '../support/servers.js';
import { Site } from '../support/site.js';
import { eventually } from '../support/wait.js';

test('on Galera a migration is refused until the URL vouches for one node, and a node that is not ready is waited for', async () => {
  const [port, transfers] = [await freePort(), await freePort()];
  const server = await ownServer('mariadb', {
    args: [
      ...[
        '--wsrep-on=ON',
        '--wsrep-provider=/usr/lib/galera/libgalera_smm.so',
        '--binlog-format=ROW',
      ],
      ...['--wsrep-new-cluster', '--wsrep-cluster-address=gcomm://'],
      `--wsrep-node-address=127.0.0.1:${port}`,
      `--wsrep-provider-options=gmcast.listen_addr=tcp://127.0.0.1:${port};ist.recv_addr=127.0.0.1:${transfers};gcache.size=8M`,
    ],
  });
  const site = await eventually(() => Site.create('mariadb', { databaseServerUrl: server.url }));
  const { database } = site;

  const refused = await runCommand(['migrate'], site.env);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('?oneWriter=true') });
  expect(await database.query('SHOW TABLES')).toEqual([]);
  const REFDATA_DATABASE_URL = `${database.url}?oneWriter=true`;
  expect(await runCommand(['migrate'], { REFDATA_DATABASE_URL })).toMatchObject({ code: 0 });

  const refdata = await site.start('refdata');
  await refdata.putStock('BEFORE', 'x');
  const pool = openPool(database.url);
  expect(await pool.query(sql`SELECT @@wsrep_sync_wait AS waits`)).toEqual([{ waits: 7 }]);

  const admin = await database.connect();
  await admin.query('SET wsrep_on = OFF, wsrep_sync_wait = 0');
  await admin.query("SET GLOBAL wsrep_reject_queries = 'ALL'");
  await expect(pool.query(sql`SELECT * FROM stocks`)).rejects.toMatchObject({
    code: 'DATABASE_UNAVAILABLE',
    cause: { errno: 1047 },
  });
  expect((await refdata.put('/stocks/DURING', { companyName: 'x' })).status).toBe(503);
  await admin.query("SET GLOBAL wsrep_reject_queries = 'NONE'");
  await eventually(() => refdata.putStock('AFTER', 'x'));
  expect(await refdata.head()).toMatchObject({ epoch: 1, version: 12 });
});
