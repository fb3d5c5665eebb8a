import { existsSync, readdirSync } from 'node:fs';
import { cp, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { subscribe } from '../../services/control-feed-subscriber/public.js';
import { security } from '../../shared/sources/public.js';
import { readSurface } from '../compatibility/surface.js';
import { streamOf } from '../support/broker.js';
import { runCommand, scratchFolder } from '../support/command.js';
import { DATABASES } from '../support/databases.js';
import { rawTable } from '../support/lake.js';
import { readJournal } from '../support/oracle.js';
import { Site } from '../support/site.js';
import { eventually } from '../support/wait.js';

const RELEASES = 'test/compatibility/releases';
const releases = readdirSync(RELEASES);
const textOf = (release: string, file: string) => readFile(join(RELEASES, release, file), 'utf8');

test('every name that a release had is still there', async () => {
  const today = await readSurface();
  for (const release of releases) {
    const names = (await textOf(release, 'surface.txt')).trim().split('\n');
    expect(
      names.filter((name) => !today.includes(name)),
      release,
    ).toEqual([]);
  }
});

describe.each(releases)('what %s stored', (release) => {
  test('its evidence report verifies', async () => {
    const { code, stdout } = await runCommand([
      'evidence',
      'verify',
      join(RELEASES, release, 'evidence.ndjson'),
    ]);
    expect([code, stdout]).toEqual([0, expect.stringContaining('is intact')]);
  });

  test.each(DATABASES)(
    'opens whole on %s, with its stream and its lake, and goes on',
    async (kind) => {
      const env = { LAKE_URL: await scratchFolder(), LAKE_COMMIT_INTERVAL_MS: '1' };
      await cp(join(RELEASES, release, 'lake'), env.LAKE_URL, { recursive: true });
      const site = await Site.create(kind, { env });
      await site.database.loadFixture(await textOf(release, `${kind}.sql`));
      const stream = await streamOf(site);
      await stream.manager.streams.add({ name: stream.name, subjects: [stream.subject] });
      const deltas = (await textOf(release, 'stream.ndjson')).trim().split('\n');
      for (const delta of deltas) await stream.publish(delta);

      const { accounts, refdata, gateway } = await site.startAll();
      const heads = JSON.parse(await textOf(release, 'heads.json'));
      expect({
        account: await accounts.head('account'),
        security: await refdata.head(),
        risk: await gateway.head('risk'),
      }).toEqual(heads);
      expect((await site.converged(refdata, gateway)).get('BRK/A')).toBe('Name 6 😀');
      expect(
        await Promise.all(['GS', 'IBM', 'MS', 'C'].map((ticker) => gateway.admit(ticker, 65000))),
      ).toEqual(['ACCEPTED', 'SECURITY_DISABLED', 'RECORD_WITHHELD', 'UNKNOWN_SECURITY']);
      const { findings } = await refdata.ok('GET', '/feeds/security/findings?repaired=true');
      expect(findings.map((f: any) => `${f.key} ${f.status}`).sort()).toEqual([
        'GS repaired',
        'MS open',
      ]);

      const audit = JSON.parse(
        (await runCommand(['reconcile', '--full', '--dry-run', '--json'], site.env)).stdout,
      );
      expect(audit).toMatchObject({
        uncovered: [],
        findings: [{ store: 'table', class: 'dead-lettered', key: 'MS' }],
      });
      expect(audit.spans).toContainEqual(
        expect.objectContaining({ source: 'security', store: 'lake', to: heads.security.version }),
      );

      const table = await rawTable(env);
      const commits = (await table.entries()).length;
      await site.start('lake-writer');
      await refdata.putStock('MS', 'Morgan Stanley');
      const next = { epoch: heads.security.epoch, version: heads.security.version + 1 };
      expect(await table.reaches(refdata)).toMatchObject(next);
      expect(await table.entries()).toHaveLength(commits + 1);
      await eventually(async () => expect(await stream.last()).toMatchObject(next));
      expect((await stream.info()).state.messages).toBe(deltas.length + 1);
      expect((await accounts.ok('POST', '/account/', { displayName: 'Next' })).id).toBe(65001);
      expect(await readJournal(site.database)).toHaveLength(next.version);
    },
  );
});

test.each(releases.filter((release) => existsSync(join(RELEASES, release, 'aged'))))(
  'the pruned journal, the archive and the saved state of %s are taken up',
  async (release) => {
    const folder = await scratchFolder();
    await cp(join(RELEASES, release, 'aged'), folder, { recursive: true });
    const [archive, cacheDir] = [join(folder, 'archive'), join(folder, 'cache')];
    // A saved state is of one namespace.
    const [namespace] = readdirSync(cacheDir)[0]!.split('.');
    const env = { CONTROLFEED_BUILT_INS: 'security', CONTROLFEED_NAMESPACE: namespace };
    const site = await Site.create('postgres', { env });
    await site.database.script(await textOf(release, 'aged/postgres.sql'));
    const refdata = await site.start('refdata');
    await refdata.putStock('NEXT', 'x');

    const replica = subscribe(security, { env: site.env, cacheDir });
    onTestFinished(() => replica.close());
    await replica.ready();
    const names = ['BRK/A', 'NEXT', 'GONE'].map((key) => replica.get(key)?.companyName);
    expect(names).toEqual(['Name 2 😀', 'x', undefined]);
    expect(await refdata.metric('snapshots_served_total')).toBe(0);

    for (const args of [
      ['reconcile'],
      ['prune', 'security', '--keep', '0s', '--archive', archive, '--yes'],
      ['reconcile', '--full'],
    ])
      expect(await runCommand(args, site.env)).toMatchObject({ code: 0 });
  },
);
