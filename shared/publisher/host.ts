import { sleep, type JsonObject } from '../base/index.js';
import type { SourceDefinition } from '../feed/index.js';
import { JetStreamWriter, peersOf, type Broker } from '../jetstream/index.js';
import type { Host } from '../runtime/host.js';
import type { App } from '../runtime/http.js';
import type { ServiceContext } from '../runtime/service.js';
import { onOrOff, wholeNumber } from '../runtime/settings.js';
import type { AfterSeed } from '../table/index.js';
import { Past } from './history/past.js';
import type { Warn } from './history/revert-tally.js';
import { addAsOfRoutes } from './http/as-of-routes.js';
import { addBrowseRoutes, type Expand } from './http/browse-routes.js';
import { addEvidenceRoutes } from './http/evidence-routes.js';
import { addFeedRoutes } from './http/feed-routes.js';
import { addEraseRoutes, addPruneRoutes, addRevertRoutes } from './http/history-routes.js';
import { addReconciliationRoutes } from './http/reconciliation-routes.js';
import { addResyncRoutes } from './http/resync-routes.js';
import { addTriageRoutes } from './http/triage-routes.js';
import { readMixedFleet } from './mixed-fleet.js';
import { Comparisons } from './repairs/comparisons.js';
import { ReconciliationTables } from './repairs/reconciliation-tables.js';
import { Repairer } from './repairs/repairer.js';
import { ownSeat, type Seat } from './seats.js';
import { Source } from './source.js';
import { exportReconcilerMetrics } from './status/reconciler-metrics.js';
import { declareSourceMetrics } from './status/source-metrics.js';
import { addStatusRoute, StatusReader } from './status/status.js';

const MIGRATION_WAIT_MS = 100;

export interface HostedSource<R extends JsonObject> {
  readonly source: Source<R>;
  readonly addRoutes: (app: App) => void;
}

export interface HostOptions {
  readonly afterSeed?: AfterSeed;
  /** Its writes are acknowledged without a synchronous standby that has gone away, and its replicas' positions are noted at once. */
  readonly isUrgent?: boolean;
  /** A replica in this process follows it, so its loops may rest while nothing happens. */
  readonly mayRest?: boolean;
  /** For a revert or an adoption to show. */
  readonly warn?: Warn;
  readonly expand?: Expand;
  /** By default it has pools of its own. */
  readonly seat?: Seat;
}

/** Runs a source inside a service, with its routes. */
export function hostSource<R extends JsonObject>(
  context: ServiceContext,
  broker: Broker,
  definition: SourceDefinition<R>,
  seed: readonly R[] = [],
  options: HostOptions = {},
): Source<R> {
  const { source, addRoutes } = runSource(context, broker, definition, seed, options);
  addRoutes(context.app);
  return source;
}

/** Starts a source's loops and declares its metrics, as the settings describe it. */
export function runSource<R extends JsonObject>(
  context: Host,
  broker: Broker,
  definition: SourceDefinition<R>,
  seed: readonly R[],
  {
    afterSeed,
    isUrgent,
    mayRest,
    warn,
    expand,
    seat = ownSeat(context, definition, isUrgent),
  }: HostOptions = {},
): HostedSource<R> {
  const { settings } = context;
  const { database, pollIntervalMs, chores } = seat;
  const migrate = settings.get('MIGRATE_ON_START', onOrOff.default(true));
  const seeds = settings.get('SEED', onOrOff.default(true));
  const refusesDeletes = readMixedFleet(settings) && definition.repeatedFields.length > 0;
  const policy = {
    refusesDeletes,
    maxAttempts: settings.get('REPAIR_MAX_ATTEMPTS', wholeNumber(1, 100).default(3)),
    maxTableRows: settings.get('REPAIR_MAX_TABLE_ROWS', wholeNumber(0, 10_000).default(100)),
  };

  const source: Source<R> = new Source({
    definition,
    database,
    stream: new JetStreamWriter(broker, definition.name, () => source.journal.status()),
    peers: peersOf(broker, definition.name, (stop) => context.onStop(stop)),
    runtime: context,
    pollIntervalMs,
    chores,
    migrate,
    seed: seeds ? seed : [],
    afterSeed: seeds ? afterSeed : undefined,
    refusesDeletes,
    isUrgent,
    mayRest,
  });
  seat.onTaken?.(source);
  declareSourceMetrics(context.metrics, source);

  const { name } = definition;
  const reconciliation = new ReconciliationTables(source.lanes.reading, source.tables);
  const repairer = new Repairer({
    definition,
    database,
    journal: source.journal,
    policy,
    keys: () => source.keeper.lastBound.keys,
    assertWritable: () => source.assertWritable(),
    onUnverified(reason) {
      if (/\blatest\b/.test(reason)) source.latestGuard.suspect();
    },
    log: context.log.child({ source: name }),
  });
  const status = new StatusReader(source, reconciliation, broker, context.clock);
  const refreshMetrics = exportReconcilerMetrics(
    { metrics: context.metrics, clock: source.rest },
    name,
    reconciliation,
  );
  context.supervisor.run(`${name} reconciler metrics`, (signal) =>
    source.status === undefined
      ? sleep(context.clock, MIGRATION_WAIT_MS, signal)
      : refreshMetrics(signal),
  );

  const past = new Past(source);
  const history = { source, past, broker, clock: context.clock, warn };

  const addRoutes = (app: App): void => {
    addFeedRoutes(app, source, past);
    addAsOfRoutes(app, source, past);
    addBrowseRoutes(app, source, past, expand);
    addRevertRoutes(app, history);
    addEraseRoutes(app, history);
    addPruneRoutes(app, history);
    addReconciliationRoutes(app, name, repairer, reconciliation);
    addTriageRoutes(app, source, reconciliation, new Comparisons(source, reconciliation, warn));
    addEvidenceRoutes(app, source, reconciliation);
    addResyncRoutes(app, source);
    addStatusRoute(app, status, name);
  };
  return { source, addRoutes };
}
