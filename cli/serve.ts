import { accountService } from '../services/account-outbox-publisher/service.js';
import { consoleService } from '../services/console/service.js';
import { subscriberService } from '../services/control-feed-subscriber/gateway/service.js';
import { lakeWriterService } from '../services/control-feed-subscriber/lake-writer/service.js';
import { refdataService } from '../services/refdata-outbox-publisher/service.js';
import { startService, type Service } from '../shared/runtime/service.js';
import { DEFINITIONS } from './definitions.js';

/** Everything in a stop has a deadline, so this is reached only through a bug. */
const STOP_TIMEOUT_MS = 20_000;
const EXIT_GRACE_MS = 1000;

const SERVICES = {
  account: accountService,
  refdata: refdataService,
  subscriber: subscriberService(DEFINITIONS),
  'lake-writer': lakeWriterService(DEFINITIONS),
  console: consoleService(DEFINITIONS),
} satisfies Record<string, Service>;

export type ServiceName = keyof typeof SERVICES;

/** Runs one service until a signal stops it, or throws the failure that did. */
export async function serve(name: ServiceName): Promise<void> {
  const signalled = new Promise<string>((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => resolve(signal));
  });
  const service = await startService(SERVICES[name], process.env, { processMetrics: true });
  const cause = await Promise.race([signalled, service.failed]);

  if (cause instanceof Error) service.log.error({ error: cause }, 'stopping');
  else service.log.info({ signal: cause }, 'stopping');
  setTimeout(() => {
    service.log.error({}, 'the service did not stop in time');
    process.exit(1);
  }, STOP_TIMEOUT_MS).unref();
  await service.stop();
  // A connection attempt that the network has swallowed would keep the process for minutes.
  setTimeout(() => process.exit(), EXIT_GRACE_MS).unref();
  if (cause instanceof Error) throw cause;
}
