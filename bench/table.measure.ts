/** A first start and a full sweep of a large table, beside 0.1.0 on the same servers. */
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { spawnCommand } from '../test/support/command.js';
import { DATABASES, type DatabaseKind } from '../test/support/databases.js';
import { firstRelease } from '../test/support/first-release.js';
import { ownServer } from '../test/support/servers.js';
import { moduleOf, thingsSite } from '../test/support/table-rig.js';

const ROWS = Number(process.env.BENCH_ROWS ?? 1_000_000);
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);
const POLL_MS = 100;

/** Types that 0.1.0 also reads rightly, so that both do the same work. */
const SHAPE = '{ id: z.int(), name: z.string(), price: z.number(), isOpen: z.boolean() }';
const SERVER_ARGS = {
  postgres: ['-c', 'shared_buffers=1GB', '-c', 'max_wal_size=8GB'],
  mariadb: ['--innodb-buffer-pool-size=1G', '--innodb-log-file-size=1G'],
};

function tableOf(kind: DatabaseKind, rows: number) {
  const numbers = kind === 'postgres' ? `generate_series(1, ${rows}) AS seq` : `seq_1_to_${rows}`;
  return `CREATE TABLE things (id bigint PRIMARY KEY, name varchar(60), price decimal(12,2), is_open boolean);
    INSERT INTO things SELECT seq, CONCAT('Company number ', seq), seq / 100.0, seq % 2 = 0 FROM ${numbers};
    ANALYZE ${kind === 'postgres' ? '' : 'TABLE'} things`;
}

/** Until the process ends or the check holds. */
async function watch(
  { child, exited }: ReturnType<typeof spawnCommand>,
  isDone = async () => false,
) {
  const startedMs = performance.now();
  let megabytes = 0;
  while (child.exitCode === null && !(await isDone())) {
    const status = readFileSync(`/proc/${child.pid}/status`, 'utf8');
    megabytes = Math.max(megabytes, Number(/VmHWM:\s+(\d+)/.exec(status)?.[1] ?? 0) / 1024);
    await Promise.race([exited, new Promise((resolve) => setTimeout(resolve, POLL_MS))]);
  }
  return { seconds: (performance.now() - startedMs) / 1000, megabytes };
}

async function measure(kind: DatabaseKind, databaseServerUrl: string, build: string, rows: number) {
  const place = await thingsSite(kind, tableOf(kind, rows), { databaseServerUrl });
  const env = {
    ...place.env,
    PORT: String(place.port),
    CONTROLFEED_SOURCES: await moduleOf(SHAPE, build),
  };
  const run = (args: string[], more = {}) =>
    spawnCommand(args, { ...env, ...more }, `${build}/dist/cli/main.js`);
  const reconcile = async (flags: string[], more = {}) => {
    const command = run(['reconcile', '--source', 'things', '--json', ...flags], more);
    const figures = await watch(command);
    const { findings, uncovered, spans } = JSON.parse((await command.exited).stdout);
    expect([findings, uncovered, spans[0].keys >= rows]).toEqual([[], [], true]);
    return figures;
  };

  const source = run(['serve', 'things']);
  const isReady = () =>
    place.service.get('/readyz').then(
      ({ status }) => status === 200,
      () => false,
    );
  const firstStart = await watch(source, isReady);
  expect(await place.database.count("things_control_latest WHERE op = 'put'")).toBe(rows);
  if (kind === 'postgres') await place.database.query('VACUUM ANALYZE');
  const full = await reconcile(['--full']);
  const sweep = await reconcile([], { RECONCILER_SWEEP_KEYS: '100000000' });
  source.child.kill('SIGTERM');
  await source.exited;
  await place.database.recreateEmpty();
  return { 'first start': firstStart, 'reconcile --full': full, 'sweep of every key': sweep };
}

type Figures = Awaited<ReturnType<typeof measure>>;

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1]!;

test.each(DATABASES)('on %s', { timeout: 3 * 3_600_000 }, async (kind) => {
  const old = await firstRelease();
  const { url } = await ownServer(kind, { args: SERVER_ARGS[kind] });
  const smaller = await measure(kind, url, '.', ROWS / 4);
  const [ours, theirs]: [Figures[], Figures[]] = [[], []];
  // In turns, so that whatever else the machine does falls on both alike.
  while (ours.length < ROUNDS) {
    theirs.push(await measure(kind, url, old, ROWS));
    ours.push(await measure(kind, url, '.', ROWS));
  }

  for (const step of Object.keys(smaller) as (keyof Figures)[]) {
    const of = (runs: Figures[], what: 'seconds' | 'megabytes') =>
      median(runs.map((figures) => figures[step][what]));
    const [now, then] = [of(ours, 'seconds'), of(theirs, 'seconds')];
    console.log(
      `${kind}, ${step}: ${now.toFixed(1)} s, and ${then.toFixed(1)} s in 0.1.0, ratio ${(now / then).toFixed(2)}. ` +
        `Peak ${of(ours, 'megabytes').toFixed(0)} MB, ${smaller[step].megabytes.toFixed(0)} MB with a quarter of the rows, ` +
        `and ${of(theirs, 'megabytes').toFixed(0)} MB in 0.1.0`,
    );
  }
});
