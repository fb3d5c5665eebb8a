/** All that is measured on a large source, and on one a tenth of its size. */
import { deepStrictEqual } from 'node:assert';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Plan } from '../plan.js';
import { inTurns, median, row, secondsOf, stock, until, type Target } from '../rig/figures.js';
import { bumpEpoch, download, sourceOf, type Source } from '../rig/large-source.js';
import type { Publisher, Rig } from '../rig/rig.js';

/** So few that the rival's entries, too, stay in the processor's cache. */
const HOT_KEYS = 1000;
const HISTOGRAM_TICK_MS = 10;
const SNAPSHOTS = 10;
const TIMED_WRITES = 500;

export async function size(rig: Rig, { rounds, records, bootstraps }: Plan) {
  const small = await sourceOf(rig, records / 10, records / 10);
  const large = await sourceOf(rig, records, records / 10);
  const inProbe = ({ env }: Publisher, method: string, ...args: unknown[]) =>
    rig.scope(async () => (await rig.probe('loader', env)).call(method, ...args));

  await Promise.all(Array.from({ length: SNAPSHOTS }, () => download(large)));
  const publisherMegabytes = await large.service.peakMegabytes();

  const bucket = large.database.name;
  await inProbe(large, 'fillBucket', bucket, records);
  rig.defer(() => rig.streams.delete(`KV_${bucket}`));
  const cacheDir = await mkdtemp(join(tmpdir(), 'controlfeed-bench-cache-'));
  rig.defer(() => rm(cacheDir, { recursive: true, force: true }));
  await inProbe(large, 'save', cacheDir);
  let warmSnapshots = 0;
  const snapshotsServed = () => large.service.metric('snapshots_served_total');
  const loads = await inTurns(rounds, {
    async warm() {
      const before = await snapshotsServed();
      const loaded = await inProbe(large, 'warm', records, cacheDir);
      warmSnapshots += (await snapshotsServed()) - before;
      return loaded;
    },
    filtered: () => inProbe(large, 'filtered', records),
    ours: () => inProbe(large, 'replica', records),
    select: () => inProbe(large, 'select', records),
    watch: () => inProbe(large, 'watch', records, bucket),
    small: () => inProbe(small, 'replica', small.records),
  });
  const load = (name: keyof typeof loads, what = 'rate') =>
    median(loads[name].map((one) => one[what]));
  const lookUp = async (how: string, keys: number, chained: boolean, target: Target) => {
    const [getNs, mapNs] = await inProbe(large, 'lookUp', records, keys, chained);
    return row(`replica.get of ${how}, beside Map.get`, 'ns', getNs, mapNs, target);
  };
  const lookUps = [
    await lookUp('hot keys in a tight loop', HOT_KEYS, false, '<= 2'),
    await lookUp('cold keys one at a time', records, true, '<= 5'),
  ];

  const verify = async ({ env, records: count }: Source) => {
    let output = '';
    const seconds = await secondsOf(async () => {
      output = await rig.command(['reconcile', '--full', '--json', '--source', 'security'], env);
    });
    const { spans, findings, uncovered } = JSON.parse(output);
    deepStrictEqual([spans[0].to, spans[0].entries, findings, uncovered], [count, count, [], []]);
    return count / seconds;
  };
  // Replicas that have gone are waited for, until they have been silent for long enough.
  for (const { database } of [small, large])
    await database.query('DELETE FROM stocks_control_replica');
  const verified = await inTurns(rounds, {
    ours: () => verify(large),
    select: async () => records / (await inProbe(large, 'selectJournal', records)),
    small: () => verify(small),
  });

  const bytes = await bytesOf(large);
  const stream = (await rig.streams.info(large.stream.name)).state;
  const unkept = await inTurns(rounds, {
    async ours() {
      await bumpEpoch(large);
      return (await inProbe(large, 'replica', records)).rate;
    },
    select: async () => (await inProbe(large, 'select', records)).rate,
  });
  const pauseMs = await rig.scope(() => longestPause(rig, large, bootstraps));
  let next = records;
  const timeWrite =
    ({ service }: Source) =>
    () =>
      secondsOf(() => service.ok('POST', '/stocks', stock(next++)));
  const written = await inTurns(TIMED_WRITES, { large: timeWrite(large), small: timeWrite(small) });

  const growth = (what: string, largeRate: number, smallRate: number) =>
    row(`${what} at ten times the size`, 'µs/item', 1e6 / largeRate, 1e6 / smallRate, '<= 1.3');
  return [
    row('bootstrap, beside a KV watch', 'records/s', load('ours'), load('watch'), '>= 2'),
    row(
      'bootstrap, beside a SELECT into a Map',
      'records/s',
      load('ours'),
      load('select'),
      '>= 0.8',
    ),
    row(
      'bootstrap until each record has been checked, beside that SELECT',
      'records/s',
      load('ours', 'checkedRate'),
      load('select'),
      null,
    ),
    row(
      'first bootstrap after a change, beside that SELECT',
      'records/s',
      median(unkept.ours),
      median(unkept.select),
      null,
    ),
    row(
      'replica memory, on and off the heap, beside that Map',
      'MB',
      load('ours', 'megabytes'),
      load('select', 'megabytes'),
      '<= 0.75',
    ),
    row('warm start, beside a bootstrap', 'records/s', load('warm'), load('ours'), null),
    row(
      'warm start, beside a SELECT into a Map',
      'records/s',
      load('warm'),
      load('select'),
      '>= 1.5',
    ),
    row('snapshots that warm starts asked for', 'snapshots', warmSnapshots, null, '<= 0'),
    row(
      'memory of a replica that keeps a tenth, beside a whole one',
      'MB',
      load('filtered', 'megabytes'),
      load('ours', 'megabytes'),
      '<= 0.2',
    ),
    row(
      `publisher peak memory, serving ${SNAPSHOTS} snapshots`,
      'MB',
      publisherMegabytes,
      null,
      '< 250',
    ),
    ...lookUps,
    row(
      'full verification, beside a SELECT of the journal',
      'entries/s',
      median(verified.ours),
      median(verified.select),
      '>= 0.5',
    ),
    growth('drain', large.drainRate, small.drainRate),
    growth('bootstrap', load('ours'), load('small')),
    growth('full verification', median(verified.ours), median(verified.small)),
    row(
      'write latency at ten times the size',
      'ms',
      median(written.large) * 1000,
      median(written.small) * 1000,
      '<= 1.1',
    ),
    row(
      `longest pause in a gateway, in ${bootstraps} bootstraps of a source`,
      'ms',
      pauseMs,
      null,
      '< 20',
    ),
    row('journal, with its indexes', 'bytes/change', bytes.journal / records, null, null),
    row('latest, with its index', 'bytes/key', bytes.latest / records, null, null),
    row('stream', 'bytes/change', stream.bytes / stream.messages, null, null),
  ];
}

async function bytesOf({ database }: Source) {
  const [sizes] = await database.query(`SELECT
    pg_total_relation_size('stocks_control_journal')::float AS journal,
    pg_total_relation_size('stocks_control_latest')::float AS latest`);
  return sizes;
}

/** By the gateway's own histogram, which times the gaps between ticks, and so has a tick's own length in each. */
async function longestPause(rig: Rig, source: Source, bootstraps: number) {
  const { url } = await rig.database('postgres');
  const env = { ...source.env, ACCOUNT_DATABASE_URL: url, RISK_DATABASE_URL: url };
  const accounts = await rig.service('account', env);
  const gateway = await rig.service('subscriber', { ...env, ACCOUNT_SERVICE_URL: accounts.url });
  const longestMs = async () => (await gateway.metric('nodejs_eventloop_lag_max_seconds')) * 1000;
  await longestMs();
  for (let n = 0; n < bootstraps; n++) {
    const { epoch } = await bumpEpoch(source);
    await until(
      'the new epoch',
      async () => {
        const replica = await gateway.replica();
        return replica.ready && replica.epoch === epoch;
      },
      { intervalMs: 200 },
    );
  }
  return (await longestMs()) - HISTOGRAM_TICK_MS;
}
