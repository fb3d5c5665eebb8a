import { setFlagsFromString } from 'node:v8';
import { ControlfeedError, quote } from '../shared/base/index.js';
import type { SourceDefinition } from '../shared/feed/index.js';
import { startService, type Service } from '../shared/runtime/service.js';
import { Settings } from '../shared/runtime/settings.js';
import { DEFINITIONS, loadDefinitions } from './definitions.js';

/** Everything in a stop has a deadline, so this is reached only through a bug. */
const STOP_TIMEOUT_MS = 20_000;
const EXIT_GRACE_MS = 1000;

type Load = (definitions: readonly SourceDefinition[]) => Promise<Service>;

/** A process loads only the service that it runs. */
const BUILT_IN: Readonly<Record<string, Load>> = {
  account: async () =>
    (await import('../services/account-outbox-publisher/service.js')).accountService,
  refdata: async () =>
    (await import('../services/refdata-outbox-publisher/service.js')).refdataService,
  subscriber: async (all) =>
    (await import('../services/control-feed-subscriber/gateway/service.js')).subscriberService(all),
  'lake-writer': async (all) =>
    (await import('../services/control-feed-subscriber/lake-writer/service.js')).lakeWriterService(
      all,
    ),
  console: async (all) => (await import('../services/console/service.js')).consoleService(all),
};

function serviceNamed(name: string, definitions: readonly SourceDefinition[]): Promise<Service> {
  const services = new Map(Object.entries(BUILT_IN));
  for (const own of definitions.filter((definition) => !DEFINITIONS.includes(definition))) {
    services.set(own.name, async () =>
      (await import('../shared/publisher/index.js')).sourceService(own),
    );
  }
  const load = services.get(name);
  if (load !== undefined) return load(definitions);
  const message = `there is no service ${quote(name)}; there are ${[...services.keys()].join(', ')}`;
  throw new ControlfeedError('INVALID_INPUT', message);
}

/** Runs one service until a signal stops it, or throws the failure that did. */
export async function serve(name: string): Promise<void> {
  const signalled = new Promise<string>((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => resolve(signal));
  });
  // Encoding Parquet makes garbage that outlives the young generation, and V8 would let the heap grow
  // to four times its live size before collecting it.
  if (name === 'lake-writer') setFlagsFromString('--heap-growing-percent=50');
  const chosen = await serviceNamed(name, await loadDefinitions(new Settings(process.env)));
  const service = await startService(chosen, process.env, { processMetrics: true });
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
