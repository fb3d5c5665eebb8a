import { z } from 'zod';
import { defineSource } from '../feed/public.js';
import { accountId, ticker } from './fields.js';

const absent = z.never().optional();

const schema = z.union([
  z.object({ accountId, enabled: z.boolean(), ticker: absent, halted: absent }),
  z.object({ ticker, enabled: z.boolean(), halted: z.boolean(), accountId: absent }),
]);

/** An operator's decision about one account or security. No record means enabled. */
export type Control = z.infer<typeof schema>;

export function accountControlKey(id: number): string {
  return `account:${id}`;
}

export function securityControlKey(symbol: string): string {
  return `security:${symbol}`;
}

export const risk = defineSource({
  name: 'risk',
  schema,
  key: {
    column: 'control_key',
    of: (control) =>
      control.ticker === undefined
        ? accountControlKey(control.accountId)
        : securityControlKey(control.ticker),
  },
  table: {
    name: 'risk_controls',
    columns: { accountId: 'account_id', ticker: 'ticker', enabled: 'enabled', halted: 'halted' },
    migrations: [
      {
        postgres: [
          `CREATE TABLE IF NOT EXISTS risk_controls (
             control_key text COLLATE "C" PRIMARY KEY,
             account_id bigint,
             ticker text,
             enabled boolean NOT NULL,
             halted boolean)`,
        ],
        mysql: [
          `CREATE TABLE IF NOT EXISTS risk_controls (
             control_key VARBINARY(255) PRIMARY KEY,
             account_id BIGINT,
             ticker VARCHAR(32),
             enabled BOOLEAN NOT NULL,
             halted BOOLEAN
           ) ENGINE=InnoDB CHARSET=utf8mb4 COLLATE=utf8mb4_bin`,
        ],
      },
    ],
  },
  settings: { databaseUrl: 'RISK_DATABASE_URL', serviceUrl: 'SUBSCRIBER_URL' },
  port: 18110,
});
