import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { clientFor, FeedClient } from '../../../shared/client/index.js';
import {
  replicaIdSchema,
  type FeedReader,
  type JsonObject,
  type SourceDefinition,
} from '../../../shared/feed/index.js';
import { answerAudits, JetStreamReader } from '../../../shared/jetstream/index.js';
import { connectBroker, hostSource, localReader } from '../../../shared/outbox/index.js';
import type { Service, ServiceContext } from '../../../shared/runtime/service.js';
import { readMaxStalenessMs } from '../../../shared/runtime/settings.js';
import { account, risk, security } from '../../../shared/sources/index.js';
import { answerAudit, ControlFeedSubscriber, Replica, type SubscriberOptions } from '../index.js';
import { declareReplicaMetrics, type Feed } from '../replica-metrics.js';
import { Controls } from './controls.js';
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
  const { app, settings, clock, log, metrics, supervisor } = context;
  const maxStalenessMs = readMaxStalenessMs(settings);
  const id = settings.get('REPLICA_ID', replicaIdSchema.default(defaultReplicaId));
  const broker = connectBroker(context);
  const feeds: Feed[] = [];

  const remote = (definition: SourceDefinition): FeedReader => {
    const client = clientFor(definition, settings);
    context.onStop(() => client.close());
    return new FeedClient(client, definition.name);
  };
  const follow = <R extends JsonObject>(
    replica: Replica<R>,
    options: Pick<SubscriberOptions<R>, 'definition' | 'feed' | 'apply' | 'checkSnapshot'>,
  ): ControlFeedSubscriber<R> => {
    const { source } = replica;
    const stream = new JetStreamReader(broker, source, id);
    const common = { id, stream, clock, log: log.child({ source }), maxStalenessMs };
    const subscriber = new ControlFeedSubscriber({ ...common, ...options });
    feeds.push({ replica, subscriber });
    context.onStop(answerAudits(broker, source, id, (question) => answerAudit(replica, question)));
    declareReplicaMetrics(metrics, { replica, subscriber });
    context.readyUnless(() => (replica.isReady ? undefined : `${source} is ${subscriber.phase}`));
    return subscriber;
  };

  const store = new GatewayReplicaStore(clock);
  follow(store.accounts, {
    definition: account,
    feed: remote(account),
    apply: (update) => store.applyAccount(update),
  });
  follow(store.securities, {
    definition: security,
    feed: remote(security),
    apply: (update) => store.applySecurity(update),
  });

  // Read in this process: a Service would not route to a gateway before it is ready.
  const riskSource = hostSource(context, broker, risk);
  const riskSubscriber = follow(store.controls, {
    definition: risk,
    feed: localReader(riskSource),
    apply: (update) => store.applyControl(update),
    checkSnapshot: ({ table }) => controls.checkSnapshot(table),
  });
  const sync = (timeoutMs: number): Promise<void> => riskSubscriber.sync(timeoutMs);
  const controls: Controls = new Controls({ source: riskSource, store, sync, clock, log });
  supervisor.run('controls', (signal) => controls.step(signal));
  context.readyUnless(() =>
    store.unseenControls > 0 ? 'a control is not in force yet' : undefined,
  );
  metrics.declare(
    'gateway_controls_written_back_total',
    'Halts and disables written back after the risk database lost them',
    {},
    () => controls.counts.writtenBack,
  );

  for (const definition of definitions) {
    if (feeds.some(({ replica }) => replica.source === definition.name)) continue;
    const replica = new Replica(definition.name, clock);
    follow(replica, { definition, feed: remote(definition), apply: (u) => replica.apply(u) });
  }

  addReplicaRoutes(app, feeds, () => store.isReady);
  addAdmissionRoutes(app, store, metrics);
  addControlRoutes(app, controls);
  for (const { subscriber } of feeds) {
    context.onStop(() => subscriber.stop());
    subscriber.start();
  }
}

function defaultReplicaId(): string {
  const host = hostname().replace(/[^\w.-]/g, '-');
  return `${host.slice(0, 100)}-${randomBytes(4).toString('hex')}`;
}
