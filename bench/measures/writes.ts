import { strictEqual } from 'node:assert';
import { Pool } from 'undici';
import type { Plan } from '../plan.js';
import { inTurns, median, row, until } from '../rig/figures.js';
import { postStock } from '../rig/load.js';
import type { Database, Rig } from '../rig/rig.js';

const CONNECTIONS = 64;

/** Each connection posts a new stock as soon as it has its answer. */
async function post(
  url: string,
  { warmUpSeconds, loadSeconds: seconds }: Plan,
  { query }: Database,
) {
  const pool = new Pool(url, { connections: CONNECTIONS });
  const fromMs = performance.now() + warmUpSeconds * 1000;
  const untilMs = fromMs + seconds * 1000;
  let [sent, counted] = [0, 0];
  const client = async () => {
    while (performance.now() < untilMs) {
      await postStock(pool, sent++);
      if (performance.now() > fromMs && performance.now() <= untilMs) counted += 1;
    }
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, client));
  await pool.close();
  strictEqual(Number((await query('SELECT COUNT(*) AS n FROM stocks'))[0].n), sent);
  return { rate: counted / seconds, sent };
}

export async function writes(rig: Rig, plan: Plan) {
  const rates = await inTurns(plan.rounds, {
    ours: () =>
      rig.scope(async () => {
        const { service, database, stream } = await rig.publisher('postgres');
        const { rate, sent } = await post(service.url, plan, database);
        strictEqual((await service.head()).version, sent);
        await until(
          'the stream',
          async () => (await rig.streams.info(stream.name)).state.messages === sent,
        );
        return rate;
      }),
    bare: () =>
      rig.scope(async () => {
        const database = await rig.database('postgres');
        const url = await (await rig.probe('bare-route')).call('listen', database.url, CONNECTIONS);
        return (await post(url, plan, database)).rate;
      }),
  });
  return [
    row(
      'POST /stocks, beside a bare INSERT',
      'requests/s',
      median(rates.ours),
      median(rates.bare),
      '>= 0.9',
    ),
  ];
}
