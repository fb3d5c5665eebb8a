// A new feed. Name the compiled file in CONTROLFEED_SOURCES, and every command picks it up.
import { defineSource, z, type RecordOf } from 'controlfeed';

export const limits = defineSource({
  name: 'limits',
  schema: z.object({
    accountId: z.int().positive(),
    ticker: z.string().min(1).max(32),
    maxQuantity: z.int().nonnegative(),
  }),
  key: ['accountId', 'ticker'],
  table: {
    name: 'trading_limits',
    migrations: [
      `CREATE TABLE IF NOT EXISTS trading_limits (
         account_id BIGINT NOT NULL,
         ticker VARCHAR(32) NOT NULL,
         max_quantity BIGINT NOT NULL,
         PRIMARY KEY (account_id, ticker))`,
    ],
  },
});

export type Limit = RecordOf<typeof limits>;
