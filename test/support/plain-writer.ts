/** Writes to `stocks` as another program would, by the contract alone. The caller holds the transaction. */
import type { Client, TestDatabase } from './databases.js';

export async function announce(
  client: Pick<Client, 'query'>,
  op: string | null,
  key: string | null,
  record: string | null = null,
  actor?: string,
) {
  await client.query(
    actor === undefined
      ? 'INSERT INTO stocks_control_outbox (op, record_key, record) VALUES (?, ?, ?)'
      : 'INSERT INTO stocks_control_outbox (op, record_key, record, actor) VALUES (?, ?, ?, ?)',
    [op, key, record, ...(actor === undefined ? [] : [actor])],
  );
}

export async function insertStock(client: Client, ticker: string, companyName: string) {
  await client.query('INSERT INTO stocks (ticker, company_name) VALUES (?, ?)', [
    ticker,
    companyName,
  ]);
  await announce(client, 'put', ticker, JSON.stringify({ ticker, companyName }));
}

export async function renameStock(client: Client, ticker: string, companyName: string) {
  const [{ affected }] = await client.query('UPDATE stocks SET company_name = ? WHERE ticker = ?', [
    companyName,
    ticker,
  ]);
  if (affected > 0) await announce(client, 'put', ticker, JSON.stringify({ ticker, companyName }));
}

export async function deleteStock(client: Client, ticker: string) {
  const [{ affected }] = await client.query('DELETE FROM stocks WHERE ticker = ?', [ticker]);
  if (affected > 0) await announce(client, 'delete', ticker);
}

export async function commit(database: TestDatabase, work: (client: Client) => Promise<unknown>) {
  const client = await database.begin();
  await work(client);
  await client.query('COMMIT');
  await client.end();
}

export async function stockTable(database: TestDatabase) {
  const rows = await database.query('SELECT ticker, company_name FROM stocks');
  return new Map<string, string>(rows.map((row) => [row.ticker, row.company_name]));
}
