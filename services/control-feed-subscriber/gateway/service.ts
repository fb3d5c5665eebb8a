import type { SourceDefinition } from '../../../shared/feed/index.js';
import { connectBroker } from '../../../shared/jetstream/index.js';
import { hostSource, localReader, readMixedFleet } from '../../../shared/publisher/index.js';
import type { Service, ServiceContext } from '../../../shared/runtime/service.js';
import { account, risk, security } from '../../../shared/sources/index.js';
import { Feeds, Replica } from '../index.js';
import { Controls } from './controls.js';
import { readOptionalSources } from './optional-sources.js';
import { addReplicaRoutes } from './replica-routes.js';
import { addAdmissionRoutes, addControlRoutes } from './risk-routes.js';
import { GatewayReplicaStore } from './store.js';

/** The gateway. It keeps a replica of each definition, and admits from the three built-in ones. */
export function subscriberService(definitions: readonly SourceDefinition[]): Service {
  return {
    name: 'control-feed-subscriber',
    port: risk.port,
    assemble: (context) => assemble(context, definitions),
  };
}

function assemble(context: ServiceContext, definitions: readonly SourceDefinition[]): void {
  const { app, clock, log, metrics, supervisor } = context;
  const broker = connectBroker(context);
  const feeds = new Feeds(context, broker);
  const store = new GatewayReplicaStore(clock);
  feeds.follow(account, store.accounts, { apply: (update) => store.applyAccount(update) });
  feeds.follow(security, store.securities, { apply: (update) => store.applySecurity(update) });

  // Read in this process: a Service would not route to a gateway before it is ready.
  const riskSource = hostSource(context, broker, risk, [], { isUrgent: true });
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

  const admitsFrom = feeds.all.map(({ replica }) => replica.source);
  for (const definition of definitions) {
    if (admitsFrom.includes(definition.name)) continue;
    feeds.follow(definition, new Replica(definition.name, clock));
  }

  const names = definitions.map(({ name }) => name);
  const optional = readOptionalSources(context.settings, names, admitsFrom);
  const required = feeds.all.filter(({ replica }) => !optional.includes(replica.source));
  addReplicaRoutes(app, feeds.all, () => required.every(({ replica }) => replica.isReady));
  addAdmissionRoutes(app, store, metrics);
  addControlRoutes(app, controls, readMixedFleet(context.settings));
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
