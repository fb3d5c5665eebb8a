/** Faults, each with all that it raises and no more. */
import { DATABASE_FAULTS } from './database-scenarios.js';
import { ageing, always, during, events, except, MINUTES, since } from './installation.js';
import {
  bootstrapping,
  born,
  connecting,
  everyPod,
  failing,
  firesAt,
  gateways,
  notReady,
  publishers,
  quarantined,
  staleLake,
  type Scenario,
} from './scenario.js';

const GAP = 'Quarantine source=security reason=gap';
const PERSISTS = 'QuarantinePersists source=security';
const NOT_READY = 'ReplicaNotReady source=security';
const NONE_READY = 'NoReplicaReady component=subscriber';
const STALE = 'StaleFrontier source=security';
const SOURCE_DOWN = 'SourceNotReady source=security';
const STALLED = 'OutboxStalled source=security';
const FALLBACK = 'JournalFallback source=security';
const DEAD = 'DeadLetters source=security';
const EPOCH = 'EpochChanged source=security';
const HALTED = 'RepairsHalted source=security';
const DRIFT = 'OpenDrift source=security class=orphan';
const FAILING = 'ReconcilerFailing source=security';
const JUNK = 'ForeignWriter source=security cause=junk';
const SHARED = 'SharedStream source=security';
const COMMITS = 'LakeCommitsFailing source=security';
const BEHIND = 'LakeBehind source=security';
const UPKEEP = 'LakeUpkeepFailing source=security';
const WRITER_SILENT = 'LakeWriterSilent';

const REPLICAS: Scenario[] = [
  { name: 'a quarantine that heals', pods: gateways(quarantined(20, 20.5)), ...firesAt(21, GAP) },
  {
    name: 'a restore quarantines each of two replicas twice',
    pods: gateways({ 'replica_quarantine_total security reason=gap': events(20, 20.5) }),
    ...firesAt(21, GAP),
  },
  {
    name: 'a quarantine before the first scrape of a new pod',
    pods: {
      gateway2: {
        ...born(20),
        series: { 'replica_quarantine_total security reason=gap': always(1) },
      },
    },
    ...firesAt(21, GAP),
  },
  {
    name: 'a quarantine that lasts',
    pods: { gateway1: { series: quarantined(20, 30) } },
    fires: [GAP, PERSISTS, NOT_READY],
    at: { 21: [GAP], 22: [GAP, PERSISTS], 31: [GAP] },
  },
  {
    name: 'quarantines that repeat, for mixed reasons',
    pods: gateways({
      'replica_quarantine_total security reason=gap': events(16, 24),
      'replica_quarantine_total security reason=fork': events(20),
    }),
    ...firesAt(26, GAP, 'Quarantine source=security reason=fork', PERSISTS),
  },
  {
    name: 'three quarantines before the first scrape',
    pods: {
      gateway2: {
        ...born(20),
        series: { 'replica_quarantine_total security reason=gap': always(3) },
      },
    },
    ...firesAt(23, GAP, PERSISTS),
  },
  {
    name: 'replicas bootstrap every two minutes',
    pods: gateways({ 'replica_bootstraps_total security': events(0, 16, 18, 20, 22, 24, 26) }),
    ...firesAt(26, 'RepeatedBootstraps source=security'),
  },
  {
    name: 'a new gateway cannot bootstrap while the old ones serve',
    pods: { gateway3: { component: 'subscriber', ...born(20), series: bootstrapping(20, 35) } },
    ...firesAt(24, NOT_READY),
  },
  {
    name: 'each gateway lacks a different source',
    pods: {
      gateway1: { series: notReady(20, 30) },
      gateway2: { series: notReady(20, 30, 'account') },
    },
    ...firesAt(24, NONE_READY, NOT_READY, 'ReplicaNotReady source=account'),
  },
  {
    name: 'replicas have no consumer, and nothing is written',
    pods: gateways({ 'replica_streaming security': except(15, 35) }),
    ...firesAt(25, FALLBACK),
  },
  {
    name: 'consumers exist and deliver nothing',
    pods: gateways({
      'replica_deltas_total security via=journal': (minute) => Math.min(minute, 30),
    }),
    fires: [FALLBACK],
    at: { 15: [FALLBACK], [MINUTES]: [FALLBACK] },
  },
  {
    name: 'the same, with a write every twelve minutes, until the stream delivers one',
    pods: gateways({
      'replica_deltas_total security via=journal': events(2, 14, 26, 38),
      'replica_deltas_total security via=stream': events(45),
    }),
    ...firesAt(37, FALLBACK),
  },
];

const SOURCES: Scenario[] = [
  {
    name: 'the database goes down, which freezes its gauges at healthy values',
    pods: {
      ...publishers({
        'source_ready security': except(15, 40),
        'reconciler_last_success_timestamp_seconds security': (minute) =>
          during(15, 41, 15, minute)(minute) * 60,
      }),
      ...gateways(notReady(15, 40)),
    },
    ...firesAt(19, SOURCE_DOWN, NONE_READY, NOT_READY),
  },
  {
    name: 'a fresh install never reaches a database',
    pods: {
      ...everyPod(born(0)),
      refdata1: { ...born(0), series: connecting(40) },
      refdata2: { ...born(0), series: connecting(40) },
    },
    fires: [SOURCE_DOWN],
    at: { 9: [], 13: [SOURCE_DOWN] },
  },
  {
    name: 'NATS denies the gateways something now and then',
    pods: gateways({
      'nats_denied - operation=publish subject=a.b': (minute) =>
        Number([20, 24, 28].includes(minute)),
    }),
    ...firesAt(27, 'NatsDenied component=subscriber operation=publish subject=a.b'),
  },
  {
    name: 'NATS goes down under writes',
    pods: publishers({ 'outbox_publish_lag_seconds security': ageing(20, 30) }),
    ...firesAt(24, STALLED),
  },
  {
    name: 'the outbox stalls, and a copy with no database still says that it is empty',
    pods: {
      refdata1: { series: { 'outbox_publish_lag_seconds security': ageing(20, 30) } },
      refdata2: { series: { 'source_ready security': except(15, 40) } },
    },
    ...firesAt(24, STALLED),
  },
  {
    name: 'a dead letter that withholds no key',
    pods: { refdata1: { series: { 'outbox_dead_letters_total security': events(20) } } },
    ...firesAt(20, DEAD),
  },
  {
    name: 'a key stays withheld',
    pods: gateways({ 'replica_withheld_records security': during(5, 45) }),
    ...firesAt(44, DEAD),
  },
  {
    name: 'a dead letter stays open',
    pods: publishers({ 'reconciler_open_findings security class=dead-lettered': during(5, 45) }),
    ...firesAt(44, DEAD),
  },
  {
    name: 'the epoch rises',
    pods: publishers({ 'source_epoch security': since(20, 2, 1) }),
    ...firesAt(21, EPOCH),
  },
  {
    name: 'the database is rebuilt with a lower epoch, and its publishers are replaced',
    pods: {
      refdata1: { listed: during(0, 20), series: { 'source_epoch security': always(3) } },
      refdata2: { listed: during(0, 20), series: { 'source_epoch security': always(3) } },
      refdata3: { component: 'refdata', ...born(20) },
    },
    ...firesAt(21, EPOCH),
  },
  {
    name: 'junk on the stream',
    pods: publishers({ 'relay_foreign_messages_total security cause=junk': events(20) }),
    ...firesAt(20, JUNK),
  },
  {
    name: 'two databases on one stream',
    pods: publishers({ 'relay_foreign_messages_total security cause=other-database': events(20) }),
    ...firesAt(20, SHARED),
  },
  {
    name: 'a new publisher counts everything before its first scrape',
    pods: {
      refdata2: {
        ...born(20),
        series: {
          'outbox_dead_letters_total security': always(1),
          'relay_restores_total security': always(1),
          'relay_foreign_messages_total security cause=junk': always(1),
          'relay_foreign_messages_total security cause=other-database': always(1),
        },
      },
    },
    ...firesAt(21, DEAD, EPOCH, JUNK, SHARED),
  },
];

const RECONCILER: Scenario[] = [
  {
    name: 'the reconciler finds a stale frontier',
    pods: publishers({ 'reconciler_open_findings security class=stale-frontier': during(20, 30) }),
    ...firesAt(22, STALE),
  },
  {
    name: 'a replica is stuck behind the head, and no run has seen it',
    pods: {
      gateway1: {
        series: {
          ...notReady(20, 30),
          'replica_source_watermark security': during(20, 30, 99, 100),
        },
      },
    },
    fires: [STALE, NOT_READY],
    at: { 22: [STALE] },
  },
  {
    name: 'findings stay raised through a database restart',
    pods: publishers({
      'source_ready security': except(30, 31.5),
      'reconciler_open_findings security class=stale-frontier': during(20, 40),
      'reconciler_open_findings security class=orphan': during(20, 40, 3),
      'reconciler_halted_repairs security': during(20, 40),
    }),
    fires: [STALE, DRIFT, HALTED],
    at: { 21: [HALTED], 31: [STALE, DRIFT, HALTED] },
  },
  {
    name: 'the reconciler stops',
    pods: publishers({
      'reconciler_last_success_timestamp_seconds security': (minute) =>
        during(10, 40, 10, minute)(minute) * 60,
    }),
    fires: [FAILING],
    at: { 24: [], 26: [FAILING] },
  },
  {
    name: 'the reconciler has never succeeded',
    pods: publishers({ 'reconciler_last_success_timestamp_seconds security': always(0) }),
    fires: [FAILING],
    at: { [MINUTES]: [FAILING] },
  },
];

const down = (component: string, pod: string) =>
  `TargetDown component=${component} instance=${pod}`;
const silent = (component: string) => `ComponentSilent component=${component}`;
const ALL_SILENT = ['account', 'refdata', 'subscriber'].map(silent);

const TARGETS: Scenario[] = [
  {
    name: 'one of two copies is down',
    pods: { refdata1: { up: except(20, 35) } },
    ...firesAt(27, down('refdata', 'refdata1')),
  },
  {
    name: 'one of two copies is in a crash loop',
    pods: { refdata1: { up: during(15, 35, (minute) => Number(minute % 2 === 0), 1) } },
    ...firesAt(27, down('refdata', 'refdata1')),
  },
  {
    name: 'the only copy is down',
    pods: { account: { up: except(20, 35) } },
    fires: [silent('account'), down('account', 'account')],
    at: { 22: [silent('account')] },
  },
  {
    name: 'every gateway vanishes from discovery',
    pods: { gateway1: { listed: except(20, 45) }, gateway2: { listed: except(20, 45) } },
    ...firesAt(44, silent('subscriber')),
  },
  {
    name: 'everything vanishes',
    pods: everyPod({ listed: except(20, 45) }),
    ...firesAt(44, ...ALL_SILENT, 'TargetDown component=console', WRITER_SILENT),
  },
  {
    name: 'a publisher was never discovered',
    pods: { account: { listed: since(40) } },
    ...firesAt(15, 'NotScraped'),
  },
  {
    name: 'no gateway was ever discovered',
    pods: { gateway1: { listed: since(40) }, gateway2: { listed: since(40) } },
    ...firesAt(15, 'NotScraped'),
  },
];

export const LAKE_FAULTS: Scenario[] = [
  {
    name: "the lake's storage refuses writes, and no reconciler looks",
    pods: { lake: { series: failing(15, 40) } },
    fires: [COMMITS, BEHIND],
    at: { 19: [], 22: [COMMITS], 32: [COMMITS, BEHIND], 41: [] },
  },
  {
    name: 'one of two lake writers fails while the other commits',
    pods: { lake2: { component: 'lake-writer', series: failing(15, 40) } },
    ...firesAt(39, COMMITS),
  },
  {
    name: 'the lake writer is scaled to zero under writes',
    pods: { lake: { listed: except(15, 40) }, ...publishers(staleLake(17, 41)) },
    fires: [WRITER_SILENT, BEHIND],
    at: { 19: [], 20: [WRITER_SILENT], 23: [WRITER_SILENT, BEHIND] },
  },
  {
    name: 'the only lake writer is down',
    pods: { lake: { up: except(20, 35) } },
    ...firesAt(27, WRITER_SILENT, down('lake-writer', 'lake')),
  },
  {
    name: 'a stale lake stays raised through a database restart',
    pods: publishers({ ...staleLake(20, 40), 'source_ready security': except(30, 31.5) }),
    ...firesAt(31, BEHIND),
  },
  {
    name: "the lake writer's replica stays quarantined",
    pods: { lake: { series: quarantined(20, 30) } },
    ...firesAt(25, GAP, NOT_READY),
  },
  {
    name: "the lake writer's replica is stuck behind the head",
    pods: {
      lake: {
        series: {
          ...notReady(20, 30),
          'replica_source_watermark security': during(20, 30, 99, 100),
        },
      },
    },
    ...firesAt(25, NOT_READY),
  },
  {
    name: 'the lake cannot hold a record',
    pods: { lake: { series: { 'lake_dead_letters security': during(5, 45) } } },
    ...firesAt(44, 'LakeDeadLetters source=security'),
  },
  {
    name: 'a vacuum fails, and so does the next',
    pods: { lake: { series: { 'lake_upkeep_failures_total security': events(2, 45) } } },
    fires: [UPKEEP],
    at: { 44: [], [MINUTES]: [UPKEEP] },
  },
];

const BESIDE_THE_LAKE: Scenario[] = [
  {
    name: 'the stream goes stale too, behind a lake that is staler',
    pods: publishers({
      ...staleLake(15, 40),
      'reconciler_open_findings security class=stale-frontier': (minute) =>
        during(15, 40)(minute) + during(25, 35)(minute),
      'frontier_lag_seconds security store=stream': ageing(24, 35),
    }),
    fires: [BEHIND, STALE],
    at: { 24: [BEHIND], 27: [BEHIND, STALE], 36: [BEHIND] },
  },
  {
    name: 'a replica is stale, and the lake only waits for its next commit',
    pods: publishers({
      'reconciler_open_findings security class=stale-frontier': during(20, 30),
      'frontier_lag_seconds security store=replica': ageing(19, 30),
      'frontier_lag_seconds security store=lake': always(2),
    }),
    ...firesAt(22, STALE),
  },
];

export const FAULTS = [
  ...REPLICAS,
  ...SOURCES,
  ...RECONCILER,
  ...DATABASE_FAULTS,
  ...TARGETS,
  ...LAKE_FAULTS,
  ...BESIDE_THE_LAKE,
];
