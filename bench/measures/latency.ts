import { ok, strictEqual } from 'node:assert';
import { setTimeout as delay } from 'node:timers/promises';
import { Pool } from 'undici';
import { subscribe } from '../../services/control-feed-subscriber/public.js';
import { batchesOf } from '../../shared/base/index.js';
import { security } from '../../shared/sources/public.js';
import type { Plan } from '../plan.js';
import { median, percentile, row, stock, until, watchSteal } from '../rig/figures.js';
import { postStock } from '../rig/load.js';
import type { Publisher, Rig } from '../rig/rig.js';

const WRITES_A_SECOND = 200;
const POLL_INTERVAL_MS = 25;
const LATE_MS = 10_000;
/** It passes over a message that it decodes before the commit is visible, and has no setting against that. */
const LOSSY_PEER = 'pg-transactional-outbox';

/** Writes at a steady rate, whatever the answers do, and times each from when it is sent until it is heard. */
class Stopwatch {
  private readonly heardMs = new Map<string, number>();
  private readonly heard: string[] = [];

  constructor(private readonly rival: string) {}

  hear(ticker: string) {
    this.heard.push(ticker);
    this.heardMs.set(ticker, performance.now());
  }

  /** `write` may give a later moment to time from. */
  async run({ rounds, settleSeconds, loadSeconds }: Plan, write: (n: number) => Promise<unknown>) {
    const count = (settleSeconds + rounds * loadSeconds) * WRITES_A_SECOND;
    const startedMs = performance.now();
    const writes = [];
    let stolen = watchSteal();
    for (let n = 0; n < count; n++) {
      if (n === settleSeconds * WRITES_A_SECOND) stolen = watchSteal();
      await delay(startedMs + (n * 1000) / WRITES_A_SECOND - performance.now());
      const sentMs = performance.now();
      writes.push(write(n).then((fromMs) => (typeof fromMs === 'number' ? fromMs : sentMs)));
    }
    const sentMs = await Promise.all(writes);
    const lateMs = performance.now() + LATE_MS;
    await until('every change', () => this.heard.length >= count || performance.now() > lateMs);
    const lost = count - this.heardMs.size;
    ok(lost === 0 || this.rival === LOSSY_PEER, `${this.rival} lost ${lost} of ${count} changes`);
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

  /** For writes that were made one at a time. */
  checkOrder() {
    const numbers = this.heard.map((ticker) => Number(ticker.slice(1)));
    ok(
      numbers.every((n, at) => n > (numbers[at - 1] ?? -1)),
      `${this.rival} changed the order`,
    );
  }
}

/** One write at a time, timed from its commit. Emmett's consumer passes over events whose appends overlap. */
function fromCommit(write: (n: number) => Promise<unknown>) {
  let last = Promise.resolve(0);
  return (n: number) => (last = last.then(() => write(n)).then(() => performance.now()));
}

/** The replica checks the order itself: it applies nothing that does not link to what it has. */
async function listenTo(rig: Rig, { env }: Publisher) {
  const replica = subscribe(security, { env });
  rig.defer(async () => {
    const metrics = await replica.metrics();
    await replica.close();
    ok(
      /deltas_total\{source="security",via="journal"\} 0\n/.test(metrics),
      'deltas came by the journal',
    );
  });
  await replica.ready();
  const stopwatch = new Stopwatch('controlfeed');
  replica.on('change', ({ key }) => stopwatch.hear(key));
  return stopwatch;
}

export async function latency(rig: Rig, plan: Plan) {
  const rest = () =>
    rig.scope(async () => {
      const publisher = await rig.publisher('postgres');
      const stopwatch = await listenTo(rig, publisher);
      const pool = new Pool(publisher.service.url);
      rig.defer(() => pool.close());
      return stopwatch.run(plan, (n) => postStock(pool, n));
    });
  const plainSql = () =>
    rig.scope(async () => {
      const publisher = await rig.publisher('postgres');
      const stopwatch = await listenTo(rig, publisher);
      const write = (n: number) => {
        const { ticker, companyName } = stock(n);
        // Statements that are sent together are one transaction.
        return publisher.database.query(`INSERT INTO stocks VALUES ('${ticker}', '${companyName}');
          INSERT INTO stocks_control_outbox (op, record_key, record)
          VALUES ('put', '${ticker}', '${JSON.stringify(stock(n))}')`);
      };
      const times = await stopwatch.run(plan, fromCommit(write));
      stopwatch.checkOrder();
      return times;
    });
  const peer = (name: string) =>
    rig.scope(async () => {
      const { worker, stream } = await rig.peer(name);
      await worker.call('start');
      const stopwatch = new Stopwatch(name);
      const messages = await (
        await rig.nats.jetstream().consumers.get(stream.name)
      ).consume({
        callback: (message) => stopwatch.hear(message.json<any>().record.ticker),
      });
      rig.defer(() => messages.close());
      const write = (n: number) => worker.call('write', [stock(n)]);
      const times = await stopwatch.run(plan, fromCommit(write));
      stopwatch.checkOrder();
      return times;
    });

  const ours = await rest();
  const sql = await plainSql();
  const poller = await peer('poller');
  const outbox = await peer(LOSSY_PEER);
  const emmett = await peer('emmett');
  const name = 'REST write to replica';
  return [
    row(`${name}, p99, beside a 250 ms poller`, 'ms', ours.p99, poller.p99, '<= 0.05'),
    row(`${name}, p50, beside a 250 ms poller`, 'ms', ours.p50, poller.p50, null),
    row(`${name}, p99, beside pg-transactional-outbox`, 'ms', ours.p99, outbox.p99, null),
    row(`${name}, p99, beside Emmett`, 'ms', ours.p99, emmett.p99, null),
    row(`${name}, processor time stolen meanwhile`, '%', 100 * ours.stolen, null, null),
    row(`${name}, p99, just after a start`, 'ms', ours.coldP99, null, null),
    row(`changes lost on the way, beside ${LOSSY_PEER}`, 'changes', ours.lost, outbox.lost, null),
    row('plain SQL commit to replica, p99', 'ms', sql.p99, null, `<= ${POLL_INTERVAL_MS + 10}`),
  ];
}
