import { strictEqual } from 'node:assert';
import type { Pool } from 'undici';
import { stock, until } from './figures.js';
import type { Publisher, Rig } from './rig.js';

export async function postStock(pool: Pool, n: number) {
  const answer = await pool.request({
    method: 'POST',
    path: '/stocks',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(stock(n)),
  });
  await answer.body.dump();
  strictEqual(answer.statusCode, 201);
}

/** Commits the stocks from `from` up to `to`, with their outbox rows, as a plain SQL writer would. */
export async function commitStocks(
  { database: { kind, query } }: Publisher,
  from: number,
  to: number,
) {
  const numbers =
    kind === 'postgres'
      ? `generate_series(${from}, ${to - 1}) AS numbers (seq)`
      : `seq_${from}_to_${to - 1}`;
  await query('BEGIN');
  await query(
    `INSERT INTO stocks SELECT CONCAT('T', seq), CONCAT('Company number ', seq) FROM ${numbers}`,
  );
  await query(`
    INSERT INTO stocks_control_outbox (op, record_key, record)
    SELECT 'put', CONCAT('T', seq), CONCAT('{"ticker":"T', seq, '","companyName":"Company number ', seq, '"}')
    FROM ${numbers} ORDER BY seq`);
  await query('COMMIT');
}

/** Waits for a stream to reach a length. Gives the rate since `from`, by the server's own timestamps. */
export async function arrivalRate(rig: Rig, name: string, from: number, to: number) {
  await until(`${to} messages`, async () => (await rig.streams.info(name)).state.last_seq >= to, {
    intervalMs: 100,
  });
  const timeOf = async (seq: number) =>
    (await rig.streams.getMessage(name, { seq })).time.getTime();
  return (to - from) / (((await timeOf(to)) - (await timeOf(from + 1))) / 1000);
}

/** Fails unless the stream has exactly these stocks, each once and in order. */
export async function checkStream(rig: Rig, name: string, count: number) {
  strictEqual((await rig.streams.info(name)).state.messages, count);
  const consumer = await rig.nats.jetstream().consumers.get(name);
  let next = 0;
  for await (const message of await consumer.consume({ max_messages: 5000 })) {
    const { record } = message.json<any>();
    const expected = stock(next);
    strictEqual(record.ticker, expected.ticker);
    strictEqual(record.companyName, expected.companyName);
    if (++next === count) break;
  }
}
