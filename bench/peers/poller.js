import { setTimeout as delay } from 'node:timers/promises';
import pg from 'pg';

const INTERVAL_MS = 250;
const ROWS = 100;

/** A plain outbox poller, at TraderX's settings. */
export async function open(connectionString, publish) {
  const pool = new pg.Pool({ connectionString });
  await pool.query(`
    CREATE TABLE outbox (id bigserial PRIMARY KEY, record jsonb, published boolean DEFAULT false);
    CREATE INDEX ON outbox (id) WHERE NOT published`);
  const poll = async () => {
    const { rows } = await pool.query(
      `SELECT id, record FROM outbox WHERE NOT published ORDER BY id LIMIT ${ROWS}`,
    );
    for (const { record } of rows) await publish(record);
    await pool.query('UPDATE outbox SET published = true WHERE id = ANY ($1)', [
      rows.map(({ id }) => id),
    ]);
  };
  return {
    async start() {
      void (async () => {
        for (;;) await Promise.all([poll(), delay(INTERVAL_MS)]);
      })();
    },
    async write(records) {
      for (const record of records)
        await pool.query('INSERT INTO outbox (record) VALUES ($1)', [record]);
    },
  };
}
