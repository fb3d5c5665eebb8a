import { z } from 'zod';
import { defineSource } from '../feed/public.js';
import { traderx } from '../traderx/predecessor.js';
import { name, ticker } from './fields.js';

const schema = z.object({ ticker, companyName: name });
export type Security = z.infer<typeof schema>;

export const security = defineSource({
  name: 'security',
  tablePrefix: 'stocks',
  schema,
  key: ['ticker'],
  table: {
    name: 'stocks',
    columns: { ticker: 'ticker', companyName: 'company_name' },
    // A table that TraderX made allows a NULL name.
    whenNull: { companyName: '' },
    migrations: [
      {
        postgres: [
          `CREATE TABLE IF NOT EXISTS stocks (
             ticker varchar(32) COLLATE "C" PRIMARY KEY,
             company_name varchar(512) NOT NULL)`,
        ],
        mysql: [
          `CREATE TABLE IF NOT EXISTS stocks (
             ticker VARCHAR(32) COLLATE utf8mb4_bin PRIMARY KEY,
             company_name VARCHAR(512) NOT NULL
           ) ENGINE=InnoDB CHARSET=utf8mb4`,
        ],
      },
    ],
  },
  settings: { databaseUrl: 'REFDATA_DATABASE_URL', serviceUrl: 'REFERENCE_DATA_URL' },
  port: 18085,
  repeatsFields: true,
  predecessor: traderx,
});
