import { readFile, writeFile } from 'node:fs/promises';
import { expect, onTestFinished, test } from 'vitest';
import { Child, freePort, locateProgram } from '../../../cli/local-servers/index.js';
import { problemsOf, untilDiagnosed } from '../../support/bad-day.js';
import { streamOf } from '../../support/broker.js';
import { runCommand, scratchFile, scratchFolder } from '../../support/command.js';
import { importStocks, rawTable } from '../../support/lake.js';
import { ownServer } from '../../support/servers.js';
import { signalOwn } from '../../support/signal.js';
import { expectStreamWorks, Site, streaming } from '../../support/site.js';
import { eventually } from '../../support/wait.js';

const MANUAL = await readFile('docs/reference/nats.md', 'utf8');
const SOURCES = ['account', 'security', 'risk'];

/** The subjects that the manual gives one kind of process, for some sources. */
function documented(kind: string, sources: string[]) {
  const [block] = RegExp(`^${kind} = {[^]*?^}`, 'm').exec(MANUAL)!;
  const subjects = (operation: string) => {
    const lines = RegExp(`${operation}: \\[([^\\]]*)`)
      .exec(block)![1]!
      .match(/(?<=")\S+(?=")/g)!;
    return sources.flatMap((source) =>
      lines.map((line) =>
        line
          .replace('security', source)
          .replace('SECURITY', source.toUpperCase())
          .replace('_INBOX', 'team.inbox'),
      ),
    );
  };
  const allow_responses = block.includes('allow_responses: true');
  return { publish: subjects('publish'), subscribe: subjects('subscribe'), allow_responses };
}

/** An account as a platform team hands it out, with a login for each process. */
async function siteOnAccount(env = {}) {
  const [risk, replicas] = [documented('PUBLISHER', ['risk']), documented('SUBSCRIBER', SOURCES)];
  const logins = {
    account: documented('PUBLISHER', ['account']),
    refdata: documented('PUBLISHER', ['security']),
    subscriber: {
      ...replicas,
      publish: [...risk.publish, ...replicas.publish],
      subscribe: [...risk.subscribe, ...replicas.subscribe],
    },
    'lake-writer': replicas,
    reconciler: documented('RECONCILER', SOURCES),
  };
  const [storeDir, port] = [await scratchFolder(), await freePort()];
  const configWithout = (...lacking: string[]) => {
    const users = Object.entries(logins).map(([user, { publish, subscribe, ...rest }]) => {
      const allow = (subjects: string[]) =>
        subjects.filter((s) => !lacking.includes(`${user} ${s}`));
      const permissions = { publish: allow(publish), subscribe: allow(subscribe), ...rest };
      return { user, password: 'pw', permissions };
    });
    const jetstream = { max_bytes_required: true, max_mem: 0, max_file: 300 * 2 ** 20 };
    const TEAM = { jetstream, users: [...users, { user: 'admin', password: 'pw' }] };
    return `jetstream { store_dir: "${storeDir}", limits { max_request_batch: 100 } }
      accounts: ${JSON.stringify({ TEAM }, null, 1)}`;
  };
  const path = await scratchFile(configWithout());
  // Not by `ownServer`, since a reload is refused if a flag names the folder.
  const args = ['--config', path, '--addr=127.0.0.1', `--port=${port}`];
  const nats = await Child.start(await locateProgram('nats-server'), args);
  onTestFinished(() => nats.kill());
  const site = await Site.create('postgres', {
    natsUrl: `nats://127.0.0.1:${port}`,
    env: {
      CONTROLFEED_NAMESPACE: 'traderx',
      NATS_INBOX_PREFIX: 'team.inbox',
      NATS_PASSWORD: 'pw',
      ...env,
    },
  });
  const start = (name: Exclude<keyof typeof logins, 'reconciler'>, more = {}) =>
    site.start(name, { NATS_USER: name, ...more });
  const reloadWithout = async (...lacking: string[]) => {
    await writeFile(path, configWithout(...lacking));
    signalOwn(nats.pid, 'SIGHUP');
  };
  const reconcile = async () =>
    JSON.parse(
      (await runCommand(['reconcile', '--json'], { ...site.env, NATS_USER: 'reconciler' })).stdout,
    );
  return { site, start, reloadWithout, reconcile };
}

test('the main job runs by the stream, with only the documented permissions and under limits', async () => {
  const env = { LAKE_URL: await scratchFolder(), LAKE_COMMIT_INTERVAL_MS: '1' };
  const { site, start, reconcile } = await siteOnAccount(env);
  const [accounts, refdata] = await Promise.all([start('account'), start('refdata')]);
  const [gateway, lake] = await Promise.all([start('subscriber'), start('lake-writer')]);
  await streaming(gateway);
  const deltas = (via: string) =>
    gateway.metric('replica_deltas_total', { source: 'security', via });
  await expectStreamWorks(refdata, gateway, lake);
  await site.converged(refdata, gateway);
  const before = { stream: await deltas('stream'), journal: await deltas('journal') };

  await importStocks(refdata, 1500);
  await refdata.ok('DELETE', '/stocks/IBM');
  await site.converged(refdata, gateway);
  expect({ stream: await deltas('stream'), journal: await deltas('journal') }).toEqual({
    stream: before.stream + 1501,
    journal: before.journal,
  });
  const { id } = await accounts.ok('POST', '/account/', { displayName: 'New' });
  expect((await runCommand(['halt', 'T7'], site.env)).code).toBe(0);
  await eventually(async () =>
    expect(await Promise.all(['T1', 'T7', 'IBM'].map((t) => gateway.admit(t, id)))).toEqual([
      'ACCEPTED',
      'SECURITY_DISABLED',
      'UNKNOWN_SECURITY',
    ]),
  );
  await (await rawTable(env)).reaches(refdata);

  const { spans, ...rest } = await reconcile();
  expect(rest).toEqual({ findings: [], uncovered: [] });
  expect(spans.filter(({ store }: any) => store.startsWith('replica:'))).toHaveLength(3);
  expect(await problemsOf(site.env)).toEqual([]);
  for (const service of [accounts, refdata, gateway, lake])
    expect(await service.metric('nats_denied')).toBe(0);

  // The limits were in force.
  const stream = await streamOf(site, 'security', { user: 'admin', pass: 'pw' });
  expect((await stream.info()).config.max_bytes).toBe(64 * 2 ** 20);
  expect((await stream.consumers()).map(({ config }) => config.max_batch)).toEqual([100, 100]);
  await expect(stream.manager.streams.add({ name: 'X', subjects: ['x'] })).rejects.toThrow(
    /max bytes/,
  );
});

test('each denial is named in the log, by doctor and in a metric, and heals with no restart', async () => {
  const { site, start, reloadWithout, reconcile } = await siteOnAccount();
  const [accounts, refdata] = await Promise.all([start('account'), start('refdata')]);
  const gateway = await start('subscriber');
  await streaming(gateway);
  const lake = await start('lake-writer', { LAKE_URL: await scratchFolder() });

  const denials = [
    [accounts, 'account', 'subscribe', 'traderx.audit.account.primary'],
    [refdata, 'refdata', 'publish', 'traderx.control.security.deltas'],
    [gateway, 'subscriber', 'publish', '$JS.API.CONSUMER.MSG.NEXT.TRADERX_CONTROL_SECURITY.*'],
    [lake, 'lake-writer', 'subscribe', 'team.inbox.>'],
  ] as const;
  await reloadWithout(
    ...denials.map(([, user, , subject]) => `${user} ${subject}`),
    'reconciler traderx.audit.risk.*',
  );
  await refdata.putStock('COVERED', 'by the journal');
  for (const [service, , operation, subject] of denials) {
    const text = `NATS does not let this login ${operation} to ${subject}`;
    await eventually(() => expect(service.log).toContain(text));
    const labels = `{operation="${operation}",subject="${subject}"} 1`;
    expect((await service.get('/metrics')).text).toContain(`controlfeed_nats_denied${labels}`);
    await eventually(async () =>
      expect(await problemsOf(site.env)).toContainEqual(
        expect.objectContaining({ cause: 'nats-denied', why: text }),
      ),
    );
  }
  expect((await problemsOf(site.env)).map(({ cause }) => cause)).not.toContain('nats-down');
  await eventually(async () => expect(await gateway.admit('COVERED')).toBe('ACCEPTED'));
  expect((await reconcile()).uncovered).toMatchObject([
    { source: 'risk', reason: expect.stringContaining('Publish to "traderx.audit.risk.') },
  ]);

  await reloadWithout();
  await expectStreamWorks(refdata, gateway, lake);
  for (const [service] of denials)
    await eventually(async () => expect(await service.metric('nats_denied')).toBe(0));
  await eventually(async () =>
    expect((await problemsOf(site.env)).map(({ cause }) => cause)).not.toContain('nats-denied'),
  );
});

test('an account with too little room for a stream names the setting', async () => {
  const { site, start } = await siteOnAccount();
  await start('account');
  for (const NATS_STREAM_MAX_BYTES of ['0', '1000000000']) {
    const port = new URL(site.env.REFERENCE_DATA_URL!).port;
    const refdata = await start('refdata', { NATS_STREAM_MAX_BYTES, PORT: port });
    const { why } = await untilDiagnosed(site.env, 'stream-unusable');
    expect(why).toContain(`NATS_STREAM_MAX_BYTES is ${NATS_STREAM_MAX_BYTES}`);
    await refdata.stop();
  }
});

test("a leaf node reaches its hub's JetStream by the domain", async () => {
  const port = await freePort();
  const serverWith = async (config: string) =>
    ownServer('nats', { args: ['--config', await scratchFile(config)] });
  const hub = await serverWith(
    `jetstream { domain: hub }\nleafnodes { listen: "127.0.0.1:${port}" }`,
  );
  const leaf = await serverWith(
    `jetstream { domain: leaf }\nleafnodes { remotes: [{ url: "nats://127.0.0.1:${port}" }] }`,
  );
  const site = await Site.create('postgres', { natsUrl: hub.url });
  const onLeaf = { NATS_ADDRESS: leaf.url, NATS_JETSTREAM_DOMAIN: 'hub' };
  await site.start('account', onLeaf);
  const refdata = await site.start('refdata', onLeaf);
  await expectStreamWorks(refdata, await site.gateway(onLeaf));
  expect(await (await streamOf(site)).last()).toMatchObject({ key: 'PING' });

  const lost = await site.start('refdata', { ...onLeaf, NATS_JETSTREAM_DOMAIN: 'hob' });
  await eventually(() => expect(lost.log).toContain('NATS_JETSTREAM_DOMAIN'));
});
