import { deepStrictEqual, ok } from 'node:assert';
import { setTimeout as delay } from 'node:timers/promises';
import { subscribe } from '../../services/control-feed-subscriber/public.js';
import { security } from '../../shared/sources/public.js';
import type { Plan } from '../plan.js';
import { inTurns, median, percentile, row, stock, until } from '../rig/figures.js';
import type { Publisher, Rig } from '../rig/rig.js';

const WRITES_A_SECOND = 200;
const WARM_UP_SECONDS = 2;
const POLL_INTERVAL_MS = 25;

/** Writes at a steady rate, whatever the answers do, and times each from when it is sent until it is heard. */
export class Stopwatch {
  private readonly heardMs = new Map<string, number>();
  private heard = 0;

  hear(ticker: string) {
    this.heard += 1;
    this.heardMs.set(ticker, performance.now());
  }

  /** `write` may give a later moment to time from. */
  async run(seconds: number, first: number, write: (n: number) => Promise<unknown>) {
    const count = (seconds + WARM_UP_SECONDS) * WRITES_A_SECOND;
    const startedMs = performance.now();
    const writes = [];
    for (let n = 0; n < count; n++) {
      await delay(startedMs + (n * 1000) / WRITES_A_SECOND - performance.now());
      const sentMs = performance.now();
      writes.push(
        write(first + n).then((fromMs) => (typeof fromMs === 'number' ? fromMs : sentMs)),
      );
    }
    const sentMs = await Promise.all(writes);
    await until('every change', () => this.heardMs.size === count);
    deepStrictEqual(this.heard, count);
    const delays = sentMs.map((fromMs, n) => this.heardMs.get(stock(first + n).ticker)! - fromMs);
    return delays.slice(WARM_UP_SECONDS * WRITES_A_SECOND);
  }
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
  const stopwatch = new Stopwatch();
  replica.on('change', ({ key }) => stopwatch.hear(key));
  return stopwatch;
}

export async function latency(rig: Rig, { rounds, loadSeconds }: Plan) {
  const rest = () =>
    rig.scope(async () => {
      const publisher = await rig.publisher('postgres');
      const stopwatch = await listenTo(rig, publisher);
      return stopwatch.run(loadSeconds, 0, (n) =>
        publisher.service.ok('POST', '/stocks', stock(n)),
      );
    });
  const plainSql = () =>
    rig.scope(async () => {
      const publisher = await rig.publisher('postgres');
      const stopwatch = await listenTo(rig, publisher);
      let last: Promise<unknown> = Promise.resolve();
      return stopwatch.run(loadSeconds, 0, (n) => {
        const { ticker, companyName } = stock(n);
        // Statements that are sent together are one transaction.
        const text = `INSERT INTO stocks VALUES ('${ticker}', '${companyName}');
          INSERT INTO stocks_control_outbox (op, record_key, record)
          VALUES ('put', '${ticker}', '${JSON.stringify(stock(n))}')`;
        return (last = last
          .then(() => publisher.database.query(text))
          .then(() => performance.now()));
      });
    });
  const peer = (name: string) => () =>
    rig.scope(async () => {
      const { worker, stream } = await rig.peer(name);
      await worker.call('start');
      const stopwatch = new Stopwatch();
      const messages = await (
        await rig.nats.jetstream().consumers.get(stream.name)
      ).consume({
        callback: (message) => stopwatch.hear(message.json<any>().record.ticker),
      });
      rig.defer(() => messages.close());
      return stopwatch.run(loadSeconds, 0, (n) => worker.call('write', [stock(n)]));
    });

  const delays = await inTurns(rounds, {
    rest,
    plainSql,
    poller: peer('poller'),
    outbox: peer('pg-transactional-outbox'),
    emmett: peer('emmett'),
  });
  const at = (share: number, name: keyof typeof delays) =>
    median(delays[name].map((round) => percentile(round, share)));
  const p99 = at(0.99, 'rest');
  return [
    row(
      'REST write to replica, p99, beside a 250 ms poller',
      'ms',
      p99,
      at(0.99, 'poller'),
      '<= 0.05',
    ),
    row(
      'REST write to replica, p50, beside a 250 ms poller',
      'ms',
      at(0.5, 'rest'),
      at(0.5, 'poller'),
      null,
    ),
    row(
      'REST write to replica, p99, beside pg-transactional-outbox',
      'ms',
      p99,
      at(0.99, 'outbox'),
      null,
    ),
    row('REST write to replica, p99, beside Emmett', 'ms', p99, at(0.99, 'emmett'), null),
    row(
      'plain SQL commit to replica, p99',
      'ms',
      at(0.99, 'plainSql'),
      null,
      `<= ${POLL_INTERVAL_MS + 10}`,
    ),
  ];
}
