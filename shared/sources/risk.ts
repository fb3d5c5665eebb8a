import { z } from 'zod';
import { defineSource } from '../feed/public.js';
import { accountId, normaliseTicker, ticker } from './fields.js';

const absent = z.never().optional();

const reason = z.string().optional();
const common = { enabled: z.boolean(), disableReason: reason };

const schema = z.union([
  z.object({ accountId, ...common, ticker: absent, halted: absent, haltReason: absent }),
  z.object({ ticker, ...common, halted: z.boolean(), haltReason: reason, accountId: absent }),
]);

/** An operator's decision about one account or security. No record means enabled. */
export type Control = z.infer<typeof schema>;

export function accountControlKey(id: number): string {
  return `account:${id}`;
}

export function securityControlKey(symbol: string): string {
  return `security:${symbol}`;
}

/** The keys that a ticker or an account's id, as someone types it, may stand for. */
export function controlKeysOf(typed: string): string[] {
  const asAccount = /^\d+$/.test(typed) ? [accountControlKey(Number(typed))] : [];
  return [...asAccount, securityControlKey(normaliseTicker(typed))];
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
    columns: {
      accountId: 'account_id',
      ticker: 'ticker',
      enabled: 'enabled',
      halted: 'halted',
      disableReason: 'disable_reason',
      haltReason: 'halt_reason',
    },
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
      {
        postgres: [
          `ALTER TABLE risk_controls
             ADD COLUMN IF NOT EXISTS disable_reason text, ADD COLUMN IF NOT EXISTS halt_reason text`,
        ],
        // MySQL has no IF NOT EXISTS for columns, and a step must be safe to run again.
        mysql: [
          `SET @controlfeed_step = IF(
             EXISTS (SELECT 1 FROM information_schema.columns
               WHERE table_schema = DATABASE() AND table_name = 'risk_controls' AND column_name = 'halt_reason'),
             'DO 0', 'ALTER TABLE risk_controls ADD COLUMN disable_reason TEXT, ADD COLUMN halt_reason TEXT')`,
          'PREPARE controlfeed_step FROM @controlfeed_step',
          'EXECUTE controlfeed_step',
          'DEALLOCATE PREPARE controlfeed_step',
        ],
      },
    ],
  },
  settings: { databaseUrl: 'RISK_DATABASE_URL', serviceUrl: 'SUBSCRIBER_URL' },
  port: 18110,
});
