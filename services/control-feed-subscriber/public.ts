/** `controlfeed/subscriber`: a replica in the caller's own process. It loads no database code. */
import type { OptionNames } from '../../shared/base/index.js';
import { askForToken, clientFor } from '../../shared/client/index.js';
import { CONNECTION_OPTIONS } from '../../shared/feed/index.js';
import { ControlfeedError } from '../../shared/base/index.js';
import type { ConnectionOptions, JsonObject, SourceDefinition } from '../../shared/feed/public.js';
import { connectBroker } from '../../shared/jetstream/index.js';
import { createHost } from '../../shared/runtime/host.js';
import { embeddedLog, optionCheckerFor } from '../../shared/runtime/log.js';
import { overlay, Settings } from '../../shared/runtime/settings.js';
import { Feeds } from './feeds.js';
import { historyOver, type History } from './library/history.js';
import { LibraryReplica, type Downstream } from './library/library-replica.js';
import type { IndexTypes, IndexTypesOf, Replica, ViewOptions } from './library/public-shapes.js';
import { Subscribed } from './library/subscribed.js';

export type {
  History,
  Moment,
  PastChange,
  PastDifference,
  PastRecord,
  PastSnapshot,
} from './library/history.js';
export type {
  ChangeEvent,
  Indexed,
  IndexValue,
  LastKnownRecord,
  ReadyEvent,
  Replica,
  UnreadyEvent,
  ViewOptions,
} from './library/public-shapes.js';

export interface SubscribeOptions<R = unknown, I = object>
  extends ConnectionOptions, ViewOptions<R, I> {
  /** Of the source's service: the definition's own URL setting. */
  readonly url?: string;
  /** `CONTROLFEED_TOKEN`. A function is asked before each request, and has three seconds to answer. */
  readonly token?: string | (() => string | Promise<string>);
  /** `REPLICA_ID`. */
  readonly id?: string;
  /** `MAX_STALENESS_MS`. */
  readonly maxStalenessMs?: number;
  /** `REPLICA_CACHE_DIR`: a folder in which the state is saved, for the next start. */
  readonly cacheDir?: string;
}

const SUBSCRIBE_OPTIONS: OptionNames<SubscribeOptions> = {
  ...CONNECTION_OPTIONS,
  where: true,
  indexes: true,
  url: true,
  token: true,
  id: true,
  maxStalenessMs: true,
  cacheDir: true,
};

/** Starts a replica. It waits for its servers by itself, and keeps the process alive until it is closed. */
export function subscribe<
  R extends JsonObject,
  K extends string,
  I extends IndexTypesOf<I> = object,
>(definition: SourceDefinition<R, K>, options?: SubscribeOptions<NoInfer<R>, I>): Replica<R, K, I>;
// The records are frozen all the way down, which the compiler cannot see in an R that it does not know.
export function subscribe(
  definition: SourceDefinition,
  options: SubscribeOptions<JsonObject, IndexTypes> = {},
): Replica<JsonObject, string, IndexTypes> {
  const { token, cacheDir } = options;
  // As a setting, `false` or `null` would name a folder.
  if (!['string', 'undefined'].includes(typeof cacheDir))
    throw new ControlfeedError('INVALID_INPUT', "cacheDir: must be a path, or '' for none");
  const settings = new Settings(
    overlay(options.env ?? process.env, {
      [definition.settings.serviceUrl]: options.url,
      CONTROLFEED_TOKEN: typeof token === 'function' ? undefined : token,
      REPLICA_ID: options.id,
      MAX_STALENESS_MS: options.maxStalenessMs,
      REPLICA_CACHE_DIR: cacheDir,
      NATS_ADDRESS: options.nats,
      CONTROLFEED_NAMESPACE: options.namespace,
    }),
  );
  const checker = optionCheckerFor(settings, options.logTo);
  checker.check('subscribe', options, SUBSCRIBE_OPTIONS);
  const asked = typeof token === 'function' ? askForToken(token) : undefined;
  const host = createHost(settings, embeddedLog(settings, options.logTo));
  const connect = ({ records, view, events }: Downstream): Subscribed => {
    const subscriber = new Feeds(host, connectBroker(host), asked).follow(definition, records, {
      view,
      apply: (update) => events.apply(update),
      checkSnapshot: (snapshot, signal) => events.prepare(snapshot, signal),
    });
    subscriber.start();
    return new Subscribed(subscriber, host);
  };
  const log = host.log.child({ source: definition.name });
  return host.orStop(
    () => new LibraryReplica({ definition, options, clock: host.clock, log, checker, connect }),
  );
}

export type HistoryOptions = Pick<SubscribeOptions, 'url' | 'token' | 'env' | 'logTo'>;

const HISTORY_OPTIONS: OptionNames<HistoryOptions> = {
  url: true,
  token: true,
  env: true,
  logTo: true,
};

/** Reads a source's past from its publisher. It keeps no replica, and needs no NATS. */
export function history<R extends JsonObject, K extends string>(
  definition: SourceDefinition<R, K>,
  options: HistoryOptions = {},
): History<R, K> {
  const { token } = options;
  const settings = new Settings(
    overlay(options.env ?? process.env, {
      [definition.settings.serviceUrl]: options.url,
      CONTROLFEED_TOKEN: typeof token === 'function' ? undefined : token,
    }),
  );
  optionCheckerFor(settings, options.logTo).check('history', options, HISTORY_OPTIONS);
  const asked = typeof token === 'function' ? askForToken(token) : undefined;
  return historyOver(definition, clientFor(definition, settings, asked));
}
