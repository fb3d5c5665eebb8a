import { setFlagsFromString } from 'node:v8';
import { accountService } from '../services/account-outbox-publisher/service.js';
import { consoleService } from '../services/console/service.js';
import { subscriberService } from '../services/control-feed-subscriber/gateway/service.js';
import { lakeWriterService } from '../services/control-feed-subscriber/lake-writer/service.js';
import { refdataService } from '../services/refdata-outbox-publisher/service.js';
import { ControlfeedError, quote, type SourceDefinition } from '../shared/feed/index.js';
import { sourceService } from '../shared/outbox/index.js';
import { startService, type Service } from '../shared/runtime/service.js';
import { Settings } from '../shared/runtime/settings.js';
import { DEFINITIONS, loadDefinitions } from './definitions.js';

/** Everything in a stop has a deadline, so this is reached only through a bug. */
const STOP_TIMEOUT_MS = 20_000;
const EXIT_GRACE_MS = 1000;

function serviceNamed(name: string, definitions: readonly SourceDefinition[]): Service {
  const own = definitions.filter((definition) => !DEFINITIONS.includes(definition));
  const services = new Map([
    ['account', accountService],
    ['refdata', refdataService],
    ['subscriber', subscriberService(definitions)],
    ['lake-writer', lakeWriterService(definitions)],
    ['console', consoleService(definitions)],
    ...own.map((definition) => [definition.name, sourceService(definition)] as const),
  ]);
  const service = services.get(name);
  if (service !== undefined) return service;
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
  const chosen = serviceNamed(name, await loadDefinitions(new Settings(process.env)));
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
