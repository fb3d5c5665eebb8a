import { connectBroker } from '../../shared/jetstream/index.js';
import { hostSource } from '../../shared/outbox/index.js';
import type { Service } from '../../shared/runtime/service.js';
import { account } from '../../shared/sources/index.js';
import { addAccountRoutes } from './routes.js';
import { SEED_ACCOUNTS } from './seed.js';

export const accountService: Service = {
  name: 'account-outbox-publisher',
  port: account.port,
  assemble(context) {
    const source = hostSource(context, connectBroker(context), account, SEED_ACCOUNTS);
    context.readyUnless(() => source.notReady());
    addAccountRoutes(context.app, source);
  },
};
