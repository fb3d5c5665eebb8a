// Writes a limit in a transaction of its own: node set-limit.js ACCOUNT TICKER QUANTITY
import { append } from 'controlfeed/outbox';
import pg from 'pg';
import { limits, type Limit } from './trading-limits.js';

const [accountId, ticker = '', quantity] = process.argv.slice(2);
const limit: Limit = { accountId: Number(accountId), ticker, maxQuantity: Number(quantity) };

const client = new pg.Client(process.env.LIMITS_DATABASE_URL);
await client.connect();
try {
  await client.query('BEGIN');
  await client.query(
    `INSERT INTO trading_limits (account_id, ticker, max_quantity) VALUES ($1, $2, $3)
     ON CONFLICT (account_id, ticker) DO UPDATE SET max_quantity = EXCLUDED.max_quantity`,
    [limit.accountId, limit.ticker, limit.maxQuantity],
  );
  await append(client, limits, { op: 'put', record: limit });
  await client.query('COMMIT');
} finally {
  await client.end();
}
