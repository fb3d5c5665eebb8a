import { z } from 'zod';
import { defineSource } from '../feed/public.js';
import { traderx } from '../traderx/predecessor.js';
import { accountId, name } from './fields.js';

const schema = z.object({ accountId, displayName: name });
export type Account = z.infer<typeof schema>;

export const account = defineSource({
  name: 'account',
  schema,
  key: ['accountId'],
  table: {
    name: 'accounts',
    columns: { accountId: 'id', displayName: 'displayname' },
    // A table that TraderX made allows a NULL name.
    whenNull: { displayName: '' },
    migrations: [
      {
        postgres: [
          `CREATE TABLE IF NOT EXISTS accounts (
             id bigint PRIMARY KEY,
             displayname varchar(512) NOT NULL)`,
          `CREATE TABLE IF NOT EXISTS account_next_id (
             singleton smallint PRIMARY KEY,
             next_id bigint NOT NULL)`,
          `INSERT INTO account_next_id VALUES (1, 65000) ON CONFLICT DO NOTHING`,
        ],
        mysql: [
          `CREATE TABLE IF NOT EXISTS accounts (
             id BIGINT PRIMARY KEY,
             displayname VARCHAR(512) NOT NULL
           ) ENGINE=InnoDB CHARSET=utf8mb4`,
          `CREATE TABLE IF NOT EXISTS account_next_id (
             singleton SMALLINT PRIMARY KEY,
             next_id BIGINT NOT NULL
           ) ENGINE=InnoDB`,
          `INSERT IGNORE INTO account_next_id VALUES (1, 65000)`,
        ],
      },
      // No foreign key: `accounts` may be the user's own, and one would change what can be done to it.
      {
        postgres: [
          `CREATE TABLE IF NOT EXISTS accountusers (
             accountid bigint NOT NULL,
             username varchar(255) COLLATE "C" NOT NULL,
             PRIMARY KEY (accountid, username))`,
        ],
        mysql: [
          `CREATE TABLE IF NOT EXISTS accountusers (
             accountid BIGINT NOT NULL,
             username VARCHAR(255) NOT NULL,
             PRIMARY KEY (accountid, username)
           ) ENGINE=InnoDB CHARSET=utf8mb4 COLLATE=utf8mb4_bin`,
        ],
      },
    ],
  },
  settings: { databaseUrl: 'ACCOUNT_DATABASE_URL', serviceUrl: 'ACCOUNT_SERVICE_URL' },
  port: 18088,
  repeatsFields: true,
  predecessor: traderx,
});
