import { defineSource, z } from '../../shared/feed/public.js';

export const capturedStocks = defineSource({
  name: 'captured',
  schema: z.object({ ticker: z.string(), companyName: z.string() }),
  key: ['ticker'],
  table: { name: 'captured', columns: { ticker: 'ticker', companyName: 'company_name' } },
  capture: 'trigger',
});
