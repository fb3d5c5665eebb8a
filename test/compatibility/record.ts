/** Adds this release to `releases/`. It borrows the tests' servers. */
import { cp, mkdir, writeFile } from 'node:fs/promises';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { subscribe } from '../../services/control-feed-subscriber/public.js';
import { VERSION } from '../../shared/runtime/version.js';
import { security } from '../../shared/sources/public.js';
import { streamOf } from '../support/broker.js';
import { runCommand, scratchFolder } from '../support/command.js';
import { DATABASES, type DatabaseKind } from '../support/databases.js';
import { rawTable } from '../support/lake.js';
import { Site } from '../support/site.js';
import { makeDeadLetter } from '../support/trouble.js';
import { eventually, range } from '../support/wait.js';
import { readSurface } from './surface.js';

/** A little of everything that is stored. Both kinds of database get the same chain. */
async function live(kind: DatabaseKind, folder: string) {
  const lake = {
    LAKE_URL: join(await scratchFolder(), 'lake'),
    LAKE_BUCKETS: '2',
    LAKE_COMMIT_INTERVAL_MS: '1',
  };
  const site = await Site.create(kind, { env: lake });
  const { accounts, refdata, gateway } = await site.startAll({ REPLICA_ID: 'gateway' });
  const writer = await site.start('lake-writer', { REPLICA_ID: 'lake-writer' });
  const table = await rawTable(lake);
  const command = async (...args: string[]) => (await runCommand(args, site.env)).stdout;

  await accounts.ok('POST', '/account/', { displayName: 'Zoë & Co' });
  await command('halt', 'IBM', '--operator', 'operator');
  for (const change of [
    ...range(7).map((n) => () => refdata.putStock('BRK/A', `Name ${n} 😀`)),
    () => refdata.ok('DELETE', '/stocks/C'),
    () => command('epoch', 'bump', 'security'),
    () => makeDeadLetter(site, 'MS', '{"ticker":"MS"}'),
    async () => {
      await site.database.query("UPDATE stocks SET company_name = 'By hand' WHERE ticker = 'GS'");
      await site.converged(refdata, gateway);
      await command('reconcile', '--repair-tables');
    },
  ]) {
    await change();
    await table.reaches(refdata);
  }

  const heads = {
    account: await accounts.head('account'),
    security: await refdata.head(),
    risk: await gateway.head('risk'),
  };
  const stream = await streamOf(site);
  await eventually(async () => expect(await stream.last()).toMatchObject(heads.security));
  if (kind === 'postgres') {
    await command('evidence', 'export', 'security', join(folder, 'evidence.ndjson'));
    const lines = (await stream.messages()).map((message) => `${JSON.stringify(message)}\n`);
    await writeFile(join(folder, 'stream.ndjson'), lines.join(''));
    await writer.stop();
    await cp(lake.LAKE_URL, join(folder, 'lake'), { recursive: true });
  }
  for (const service of [writer, gateway, refdata, accounts]) await service.stop();
  await writeFile(join(folder, `${kind}.sql`), await site.database.backUp());
  return heads;
}

/** What 0.1.0 could not store: a journal that is erased and pruned, its archive, and a replica's saved state. */
async function aged(folder: string) {
  const site = await Site.create('postgres', { env: { CONTROLFEED_BUILT_INS: 'security' } });
  const refdata = await site.start('refdata');
  const [archive, cacheDir] = [await scratchFolder(), await scratchFolder()];
  const command = async (...args: string[]) =>
    expect(await runCommand(args, site.env)).toMatchObject({ code: 0 });

  for (const name of ['A secret', 'Another']) await refdata.putStock('GONE', name);
  await refdata.ok('DELETE', '/stocks/GONE');
  for (const n of range(3)) await refdata.putStock('BRK/A', `Name ${n} 😀`);
  await command('erase', 'security', 'GONE', '--reason', 'a request', '--yes');
  await command('reconcile');
  await command('prune', 'security', '--keep', '0s', '--archive', archive, '--yes');
  const replica = subscribe(security, { env: { ...site.env, REPLICA_ID: 'library' }, cacheDir });
  await replica.ready();
  await replica.close();
  await refdata.stop();

  await cp(archive, join(folder, 'archive'), { recursive: true });
  await cp(cacheDir, join(folder, 'cache'), { recursive: true });
  await writeFile(join(folder, 'postgres.sql'), await site.database.backUp());
}

test(`record ${VERSION}`, async () => {
  const release = join('test/compatibility/releases', VERSION);
  expect(existsSync(release), `${release} is recorded already`).toBe(false);
  const folder = await scratchFolder();
  const heads = [];
  for (const kind of DATABASES) heads.push(await live(kind, folder));
  expect(heads[1]).toEqual(heads[0]);
  await aged(join(folder, 'aged'));
  await writeFile(join(folder, 'heads.json'), `${JSON.stringify(heads[0], null, 2)}\n`);
  await writeFile(join(folder, 'surface.txt'), `${(await readSurface()).join('\n')}\n`);

  await mkdir(release, { recursive: true });
  await cp(folder, release, { recursive: true });
});
