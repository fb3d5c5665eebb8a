import { setTimeout as delay } from 'node:timers/promises';
import pg from 'pg';
import { columnsOf, CREATE_STOCKS, INSERT_STOCKS } from './stocks.js';

/** As our own poll. */
const INTERVAL_MS = 25;
/** The best of 1,000, 4,000, 10,000 and 25,000. */
const ROWS = 10_000;

/**
 * The fastest plain relay that we could write. It keeps no journal, and checks nothing. It sends a whole batch and
 * waits only for the last ack, while the next batch is being read and the last one deleted.
 */
export async function open({ connectionString, connection, subject }) {
  const pool = new pg.Pool({ connectionString });
  await pool.query('CREATE TABLE outbox (id bigserial PRIMARY KEY, record text)');
  await pool.query(CREATE_STOCKS);
  const text = 'SELECT id, record FROM outbox WHERE id > $1 ORDER BY id LIMIT $2';
  const read = async (after) =>
    (await pool.query({ name: 'read', text, values: [after, ROWS], rowMode: 'array' })).rows;
  const send = (rows) => {
    for (const [, record] of rows.slice(0, -1)) connection.publish(subject, `{"record":${record}}`);
    return connection
      .jetstream({ timeout: 60_000 })
      .publish(subject, `{"record":${rows.at(-1)[1]}}`);
  };

  /** Each drain begins at the start, since a lower id may have committed late. */
  const drain = async () => {
    let deleting;
    for (let rows = await read(0); rows.length > 0;) {
      const next = rows.length === ROWS ? read(rows.at(-1)[0]) : [];
      await Promise.all([send(rows), deleting]);
      const ids = `{${rows.map(([id]) => id).join()}}`;
      deleting = pool.query('DELETE FROM outbox WHERE id = ANY ($1::bigint[])', [ids]);
      rows = await next;
    }
    await deleting;
  };
  return {
    async start() {
      void (async () => {
        for (;;) await Promise.all([drain(), delay(INTERVAL_MS)]);
      })();
    },
    async write(records) {
      const text = `WITH done AS (${INSERT_STOCKS}) INSERT INTO outbox (record) SELECT unnest($3::text[])`;
      const values = [...columnsOf(records), records.map((record) => JSON.stringify(record))];
      await pool.query({ name: 'write', text, values });
    },
  };
}
