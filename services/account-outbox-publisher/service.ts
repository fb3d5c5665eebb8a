import { sourceService } from '../../shared/outbox/index.js';
import type { Service } from '../../shared/runtime/service.js';
import { account } from '../../shared/sources/index.js';
import { addAccountRoutes } from './routes.js';
import { SEED_ACCOUNTS } from './seed.js';

export const accountService: Service = sourceService(account, {
  name: 'account-outbox-publisher',
  seed: () => SEED_ACCOUNTS,
  addRoutes: ({ app }, source) => addAccountRoutes(app, source),
});
