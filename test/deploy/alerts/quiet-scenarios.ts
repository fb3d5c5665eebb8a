/** What happens in the ordinary life of an installation, and must raise nothing. */
import { ageing, always, during, events, except, since, type Pod } from './installation.js';
import {
  bootstrapping,
  born,
  connecting,
  failing,
  gateways,
  publishers,
  staleLake,
  type Scenario,
} from './scenario.js';

/** Each new gateway takes 90 seconds to be ready, so for nine minutes there is always one that is not. */
const newGateways = [20, 21.5, 23, 24.5, 26, 27.5].map((minute, n): [string, Partial<Pod>] => [
  `new${n}`,
  { component: 'subscriber', ...born(minute), series: bootstrapping(minute, minute + 1.5) },
]);

const ORDINARY: Omit<Scenario, 'fires'>[] = [
  { name: 'an idle system', pods: {} },
  {
    name: 'a busy system, whose replicas are scraped a little behind the head',
    pods: {
      ...publishers({
        'source_head_version security': (minute) => 1000 * minute + 500,
        'outbox_publish_lag_seconds security': always(0.2),
      }),
      ...gateways({
        'replica_source_watermark security': (minute) => 1000 * minute,
        'replica_deltas_total security via=stream': (minute) => 990 * minute,
        'replica_deltas_total security via=journal': (minute) => 10 * minute,
      }),
    },
  },
  {
    name: 'a fresh install whose databases take eight minutes, and NATS ten',
    pods: {
      account: { ...born(0), up: since(6), series: connecting(8, 'account') },
      ...Object.fromEntries(
        ['refdata1', 'refdata2'].map((name) => [
          name,
          {
            ...born(0),
            series: { ...connecting(6), 'outbox_publish_lag_seconds security': ageing(6, 10) },
          },
        ]),
      ),
      gateway1: { ...born(0), series: bootstrapping(0, 8, 'account') },
      gateway2: { ...born(0), series: bootstrapping(0, 8, 'account') },
    },
  },
  {
    name: 'a rolling upgrade',
    pods: {
      refdata1: { listed: during(0, 22), up: during(0, 21.5) },
      refdata2: { listed: during(0, 24), up: during(0, 23.5) },
      refdata3: { component: 'refdata', ...born(20), series: connecting(21) },
      refdata4: { component: 'refdata', ...born(22), series: connecting(23) },
      gateway1: { listed: during(0, 22) },
      gateway2: { listed: during(0, 24) },
      ...Object.fromEntries(newGateways),
    },
  },
  {
    name: 'the only copy of a publisher restarts',
    pods: {
      account: {
        started: since(20.5, 20.5, -1000),
        up: except(20, 21),
        series: {
          'source_ready account': except(20, 21.5),
          'source_epoch account': during(20, 21.5, 0, 3),
          'reconciler_last_success_timestamp_seconds account': (minute) =>
            except(20, 21.5)(minute) * minute * 60,
        },
      },
    },
  },
  {
    name: 'Prometheus first meets counters that rose long ago',
    pods: {
      ...publishers({
        'outbox_dead_letters_total security': always(4),
        'relay_restores_total security': always(1),
        'relay_foreign_messages_total security cause=junk': always(4),
        'relay_foreign_messages_total security cause=other-database': always(4),
      }),
      ...gateways({
        'replica_quarantine_total security reason=gap': always(7),
        'replica_bootstraps_total security': always(8),
        'replica_deltas_total security via=journal': always(500),
      }),
    },
  },
  {
    name: 'a stream with a max_age is refilled over and over',
    pods: publishers({ 'relay_refills_total security': Math.floor }),
  },
  {
    name: 'one lost delta is read from the journal',
    pods: gateways({ 'replica_deltas_total security via=journal': events(20) }),
  },
  {
    name: 'one copy loses NATS while the other publishes',
    pods: { refdata1: { series: { 'outbox_publish_lag_seconds security': ageing(15, 40) } } },
  },
  {
    name: 'one copy loses its database, and keeps findings that have since cleared',
    pods: {
      refdata1: {
        series: {
          'source_ready security': except(15, 40),
          'reconciler_open_findings security class=stale-frontier': during(14.5, 40),
          'reconciler_open_findings security class=orphan': during(14.5, 40),
          'reconciler_open_findings security class=dead-lettered': during(15, 40),
          'reconciler_halted_repairs security': during(15, 40),
          'reconciler_last_success_timestamp_seconds security': (minute) =>
            during(15, 40, 15, minute)(minute) * 60,
        },
      },
    },
  },
  {
    name: 'findings that the next run clears',
    pods: publishers({
      'reconciler_open_findings security class=stale-frontier': during(20, 21),
      'reconciler_open_findings security class=orphan': during(20, 22),
    }),
  },
  { name: 'an installation with no lake', pods: { lake: { listed: always(0) } } },
  {
    name: 'a fresh install whose S3 server takes twelve minutes',
    pods: { lake: { ...born(0), series: failing(0, 12) }, ...publishers(staleLake(2, 13)) },
  },
  { name: "the lake's storage restarts", pods: { lake: { series: failing(20, 23) } } },
  {
    name: 'a lake that commits every five minutes',
    pods: {
      lake: { series: { 'lake_lag_seconds security': (minute) => (minute % 5) * 60 } },
      ...publishers({ 'frontier_lag_seconds security store=lake': always(290) }),
    },
  },
  {
    name: 'one checkpoint fails, and later the lake writer restarts',
    pods: {
      lake: {
        up: except(30, 32),
        series: { 'lake_upkeep_failures_total security': during(20, 31) },
      },
    },
  },
  {
    name: 'one copy loses its database, and keeps a stale lake that has since caught up',
    pods: {
      refdata1: { series: { ...staleLake(14.5, 40), 'source_ready security': except(15, 40) } },
    },
  },
];

export const QUIET: Scenario[] = ORDINARY.map((scenario) => ({ ...scenario, fires: [] }));
