import type { SourceDefinition } from '../../../shared/feed/index.js';
import { connectBroker, type Broker } from '../../../shared/jetstream/index.js';
import { hostSource, localReader, readMixedFleet } from '../../../shared/publisher/index.js';
import type { Service, ServiceContext } from '../../../shared/runtime/service.js';
import {
  account,
  BUILT_INS,
  controlKeysOf,
  risk,
  security,
} from '../../../shared/sources/index.js';
import { Feeds, Replica } from '../index.js';
import { addControlRoutes, addHaltListRoutes } from './control-routes.js';
import { Controls } from './controls.js';
import { HaltList } from './halts.js';
import { liftedBy } from './lifting.js';
import { readOptionalSources } from './optional-sources.js';
import { addReplicaRoutes } from './replica-routes.js';
import { addAdmissionRoutes, explainAbsentRoutes } from './risk-routes.js';
import { GatewayReplicaStore } from './store.js';

/** The gateway. It keeps a replica of each definition, and admits orders if all three built-in ones are there. */
export function subscriberService(definitions: readonly SourceDefinition[]): Service {
  return {
    name: 'control-feed-subscriber',
    port: risk.port,
    assemble: (context) => assemble(context, definitions),
  };
}

function assemble(context: ServiceContext, definitions: readonly SourceDefinition[]): void {
  const { app, clock, metrics } = context;
  const broker = connectBroker(context);
  const feeds = new Feeds(context, broker);
  const store = new GatewayReplicaStore(clock);
  for (const definition of definitions) {
    if (definition === account) {
      feeds.follow(account, store.accounts, { apply: (update) => store.applyAccount(update) });
    } else if (definition === security) {
      feeds.follow(security, store.securities, { apply: (update) => store.applySecurity(update) });
    } else if (definition === risk) hostControls(context, broker, feeds, store);
    else feeds.follow(definition, new Replica(definition.name, clock));
  }

  const turnedOff = BUILT_INS.filter((builtIn) => !definitions.includes(builtIn));
  if (turnedOff.length === 0) addAdmissionRoutes(app, store, metrics);
  else explainAbsentRoutes(app, turnedOff);

  const admitsFrom = turnedOff.length === 0 ? BUILT_INS.map(({ name }) => name) : [];
  const names = definitions.map(({ name }) => name);
  const optional = readOptionalSources(context.settings, names, admitsFrom);
  const required = feeds.all.filter(({ replica }) => !optional.includes(replica.source));
  addReplicaRoutes(app, feeds.all, () => required.every(({ replica }) => replica.isReady));
  for (const { replica, subscriber } of required) {
    context.readyUnless(() =>
      replica.isReady ? undefined : `${replica.source} is ${subscriber.phase}`,
    );
  }
  for (const { replica, subscriber } of feeds.all) {
    const { source } = replica;
    metrics.declare(
      'gateway_source_optional',
      'Whether the gateway stays ready without the source',
      { source },
      () => Number(optional.includes(source)),
    );
    subscriber.start();
  }
}

/** Runs the risk source, follows it, and takes halts and disables. */
function hostControls(
  context: ServiceContext,
  broker: Broker,
  feeds: Feeds,
  store: GatewayReplicaStore,
): void {
  const { app, clock, log, metrics, supervisor } = context;
  // Read in this process: a Service would not route to a gateway before it is ready.
  const riskSource = hostSource(context, broker, risk, [], {
    isUrgent: true,
    mayRest: true,
    warn: liftedBy,
    expand: controlKeysOf,
  });
  const riskSubscriber = feeds.follow(risk, store.controls, {
    feed: localReader(riskSource),
    apply: (update) => store.applyControl(update),
    checkSnapshot: ({ table, position }) => controls.checkSnapshot(table, position),
  });
  const sync = (timeoutMs: number, key: string): Promise<void> =>
    riskSubscriber.sync(timeoutMs, [key]);
  const controls: Controls = new Controls({ source: riskSource, store, sync, clock, log });
  supervisor.run('controls', (signal) => controls.step(signal));
  metrics.declare(
    'gateway_controls_written_back_total',
    'Halts and disables written back after the risk database lost them',
    {},
    () => controls.counts.writtenBack,
  );
  addControlRoutes(app, controls, readMixedFleet(context.settings));
  const halts = new HaltList(riskSource, store, (timeoutMs) => riskSubscriber.sync(timeoutMs));
  addHaltListRoutes(app, halts, store);
}
