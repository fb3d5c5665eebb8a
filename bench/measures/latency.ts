import { ok, strictEqual } from 'node:assert';
import { setTimeout as delay } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import pg from 'pg';
import { Pool } from 'undici';
import { subscribe } from '../../services/control-feed-subscriber/public.js';
import { batchesOf } from '../../shared/base/index.js';
import type { SourceDefinition } from '../../shared/feed/public.js';
import { security } from '../../shared/sources/public.js';
import type { Plan } from '../plan.js';
import { capturedStocks } from '../probes/captured-stocks.js';
import { median, percentile, row, stock, until, watchSteal } from '../rig/figures.js';
import { postStock } from '../rig/load.js';
import type { Env, Rig } from '../rig/rig.js';

const WRITES_A_SECOND = 200;
const LATE_MS = 10_000;
/** It passes over a message that it decodes before the commit is visible, and has no setting against that. */
const LOSSY_PEER = 'pg-transactional-outbox';
/** It does not always keep up, and is then timed by what has arrived. */
const SLOW_PEER = 'emmett';

/** Writes at a steady rate, whatever the answers do, and times each from when it is sent until it is heard. */
class Stopwatch {
  private readonly heardMs = new Map<string, number>();
  private readonly heard: string[] = [];

  constructor(private readonly rival: string) {}

  hear(ticker: string) {
    this.heard.push(ticker);
    this.heardMs.set(ticker, performance.now());
  }

  async run({ rounds, settleSeconds, loadSeconds }: Plan, write: (n: number) => Promise<unknown>) {
    const count = (settleSeconds + rounds * loadSeconds) * WRITES_A_SECOND;
    const startedMs = performance.now();
    const writes = [];
    let stolen = watchSteal();
    for (let n = 0; n < count; n++) {
      if (n === settleSeconds * WRITES_A_SECOND) stolen = watchSteal();
      await delay(startedMs + (n * 1000) / WRITES_A_SECOND - performance.now());
      const sentMs = performance.now();
      writes.push(write(n).then(() => sentMs));
    }
    const sentMs = await Promise.all(writes);
    const lateMs = performance.now() + LATE_MS;
    await until('every change', () => this.heard.length >= count || performance.now() > lateMs);
    const lost = count - this.heardMs.size;
    const isExcused = [LOSSY_PEER, SLOW_PEER].includes(this.rival);
    ok(lost === 0 || isExcused, `${this.rival} lost ${lost} of ${count} changes`);
    strictEqual(this.heardMs.size, this.heard.length, `${this.rival} repeated a change`);
    const delays = sentMs.flatMap((fromMs, n) => {
      const heardMs = this.heardMs.get(stock(n).ticker);
      return heardMs === undefined ? [] : [heardMs - fromMs];
    });
    const perRound = loadSeconds * WRITES_A_SECOND;
    const timed = [...batchesOf(delays.slice(-rounds * perRound), perRound)];
    const at = (share: number) => median(timed.map((round) => percentile(round, share)));
    const coldP99 = percentile(delays.slice(0, perRound), 0.99);
    return { p50: at(0.5), p99: at(0.99), coldP99, lost, stolen: stolen() };
  }
}

/** The replica checks the order itself: it applies nothing that does not link to what it has. */
async function listenTo(rig: Rig, env: Env, definition: SourceDefinition<any> = security) {
  const replica = subscribe(definition, { env });
  rig.defer(async () => {
    const metrics = await replica.metrics();
    await replica.close();
    ok(
      /deltas_total\{source="\w+",via="journal"\} 0\n/.test(metrics),
      'deltas came by the journal',
    );
  });
  await replica.ready();
  const stopwatch = new Stopwatch('controlfeed');
  replica.on('change', ({ key }) => stopwatch.hear(key));
  return stopwatch;
}

function posting(rig: Rig, url: string) {
  const pool = new Pool(url);
  rig.defer(() => pool.close());
  return (n: number) => postStock(pool, n);
}

/** One statement, whose values are a stock's ticker, name and record, or as many of those as it takes. */
function writing(rig: Rig, connectionString: string, text: string) {
  const pool = new pg.Pool({ connectionString });
  rig.defer(() => pool.end());
  return (n: number) => {
    const { ticker, companyName } = stock(n);
    const values = [
      ticker,
      companyName,
      ...(text.includes('$3') ? [JSON.stringify(stock(n))] : []),
    ];
    return pool.query({ name: 'write', text, values });
  };
}

/** Every rival is timed from the sending of a write until a consumer in this process has it. */
export async function latency(rig: Rig, plan: Plan) {
  const rest = await rig.scope(async () => {
    const { env, service } = await rig.publisher('postgres');
    return (await listenTo(rig, env)).run(plan, posting(rig, service.url));
  });
  const peer = (name: string) =>
    rig.scope(async () => {
      const { worker, stream } = await rig.peer(name);
      await worker.call('start', 'latency');
      const stopwatch = new Stopwatch(name);
      const consumer = await rig.nats.jetstream().consumers.get(stream.name);
      const messages = await consumer.consume({
        callback: (message) => stopwatch.hear(message.json<any>().record.ticker),
      });
      rig.defer(() => messages.close());
      return stopwatch.run(plan, posting(rig, await worker.call('listen')));
    });
  const outbox = await peer(LOSSY_PEER);

  const plainSql = await rig.scope(async () => {
    const { env, database } = await rig.publisher('postgres');
    const text = `WITH done AS (INSERT INTO stocks VALUES ($1, $2) RETURNING ticker)
      INSERT INTO stocks_control_outbox (op, record_key, record) SELECT 'put', ticker, $3 FROM done`;
    return (await listenTo(rig, env)).run(plan, writing(rig, database.url, text));
  });
  const trigger = await rig.scope(async () => {
    const database = await rig.database('postgres');
    await database.query(
      'CREATE TABLE captured (ticker text PRIMARY KEY, company_name text NOT NULL)',
    );
    const env = {
      CONTROLFEED_SOURCES: fileURLToPath(new URL('../probes/captured-stocks.js', import.meta.url)),
      CAPTURED_DATABASE_URL: database.url,
      NATS_ADDRESS: rig.natsUrl,
      CONTROLFEED_NAMESPACE: database.name,
      LOG_LEVEL: 'error',
    };
    const { url } = await rig.service('captured', env);
    const stopwatch = await listenTo(rig, { ...env, CAPTURED_URL: url }, capturedStocks);
    return stopwatch.run(plan, writing(rig, database.url, 'INSERT INTO captured VALUES ($1, $2)'));
  });
  const poller = await peer('poller');
  const emmett = await peer(SLOW_PEER);

  const name = 'REST write to replica';
  return [
    row(`${name}, p99, beside ${LOSSY_PEER}`, 'ms', rest.p99, outbox.p99, '<= 1'),
    row(`${name}, p50, beside ${LOSSY_PEER}`, 'ms', rest.p50, outbox.p50, null),
    row(`${name}, p99, beside the poller`, 'ms', rest.p99, poller.p99, null),
    row(
      `${name}, p99, beside Emmett (unlike: it writes no table)`,
      'ms',
      rest.p99,
      emmett.p99,
      null,
    ),
    row(`${name}, processor time stolen meanwhile`, '%', 100 * rest.stolen, null, null),
    row(`${name}, p99, just after a start`, 'ms', rest.coldP99, null, null),
    row(`changes lost on the way, beside ${LOSSY_PEER}`, 'changes', rest.lost, outbox.lost, null),
    row(
      'plain SQL write to replica, p99, beside a REST write',
      'ms',
      plainSql.p99,
      rest.p99,
      '<= 2',
    ),
    row('trigger write to replica, p99, beside a REST write', 'ms', trigger.p99, rest.p99, '<= 2'),
  ];
}
