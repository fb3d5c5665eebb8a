import { FORGERIES } from './forgeries.js';
import type { Tampering } from './front.js';
import { Database, emptyTables } from './model/database.js';
import type { Impairment, Server } from './model/network.js';
import type { Process } from './model/process.js';
import { EMPTY_HISTORY } from './oracle/ledger.js';
import type { Severity } from './plan.js';
import type { Backup, World } from './world.js';

/** Does the harm. A fault that lasts returns the way to end it. */
type Inject = (world: World) => (() => void) | undefined;

interface Fault {
  readonly severity: Severity;
  readonly inject: Inject;
}

const lasting = (severity: Severity, inject: Inject): Fault => ({ severity, inject });

const sudden = (severity: Severity, harm: (world: World) => void): Fault =>
  lasting(severity, (world) => {
    harm(world);
    return undefined;
  });

export const FAULTS = {
  'broker refuses': impairment('broker', 'refusal'),
  'broker is silent': impairment('broker', 'silence'),
  'broker loses packets': impairment('broker', 'loss'),
  'broker is slow': impairment('broker', 'delay'),
  'broker duplicates packets': impairment('broker', 'duplication'),
  'broker reorders packets': impairment('broker', 'reordering'),
  'broker restarts': sudden('broker', ({ broker }) => broker.rewind(0)),

  'database refuses': impairment('database', 'refusal'),
  'database is silent': impairment('database', 'silence'),
  'database loses packets': impairment('database', 'loss'),
  'database is slow': impairment('database', 'delay'),
  'database restarts': sudden('outage', ({ database }) => database.restore(database.tables)),
  'database loses acknowledgements': lasting('outage', ({ database }) => {
    database.losesAcknowledgements = true;
    return () => (database.losesAcknowledgements = false);
  }),

  'source refuses': impairment('source', 'refusal'),
  'source is silent': impairment('source', 'silence'),
  'source loses packets': impairment('source', 'loss'),
  'source is slow': impairment('source', 'delay'),

  'publisher pauses': lasting('outage', (w) => pause(w.random.pick(w.publishers).process)),
  'subscriber pauses': lasting('outage', (w) => pause(w.random.pick(w.followers).process)),
  'publisher crashes': lasting('outage', (world) => {
    const place = world.random.between(0, world.publishers.length - 1);
    world.publishers[place]!.process.kill();
    return () => world.startPublisher(place);
  }),
  'subscriber restarts': sudden('outage', restartFollower),

  'stream is purged': sudden('damage', ({ broker }) => broker.stream?.purge()),
  'stream is deleted': sudden('damage', ({ broker }) => broker.deleteStream()),
  'stream is rewound': sudden('damage', (w) => w.broker.rewind(w.random.between(1, 10))),
  'foreign writer publishes': sudden('damage', (world) => {
    const [name, forge] = world.random.pick(Object.entries(FORGERIES));
    if (world.broker.stream?.store(forge(world))) world.timeline.note(`forged ${name}`);
  }),
  'second database shares the stream': lasting('damage', shareTheStream),

  'snapshots are cut short': tampering('cut short'),
  'snapshots are flipped': tampering('flipped'),
  'snapshots are stale': tampering('stale'),

  'database is restored': sudden('damage', (world) => world.restore(anyBackup(world))),
  'database is restored, and publishers restart': sudden('damage', (world) => {
    world.restore(anyBackup(world));
    restartPublishers(world);
  }),
  'database is restored, and the stream is lost': sudden('damage', (world) => {
    world.restore(anyBackup(world));
    world.broker.deleteStream();
    if (world.random.chance(0.7)) restartPublishers(world);
  }),
  'database is rebuilt from nothing': sudden('damage', (world) => {
    const tables = emptyTables(`rebuilt-${world.timeline.nowMs}`);
    world.restore({ tables, history: EMPTY_HISTORY });
    if (world.random.chance(0.3)) world.broker.deleteStream();
    if (world.random.chance(0.5)) restartPublishers(world);
  }),
  'operator bumps the epoch': sudden('damage', ({ random, publishers, timeline }) => {
    const publisher = random.pick(publishers);
    const report = (outcome: string) => () => timeline.note(`epoch bump ${outcome}`);
    publisher.process.run(() => void publisher.bumpEpoch().then(report('done'), report('failed')));
  }),
} satisfies Record<string, Fault>;

export type FaultName = keyof typeof FAULTS;

function impairment(server: Server, kind: Impairment['kind']): Fault {
  return lasting(server === 'broker' ? 'broker' : 'outage', (world) => {
    const { network, random, publishers, followers } = world;
    const clients = [
      ...(server === 'source' ? [] : publishers),
      ...(server === 'database' ? [] : followers),
    ];
    const client = random.chance(0.5) ? random.pick(clients).process : undefined;
    const imposed = { server, kind, client };
    network.impairments.add(imposed);
    return () => network.impairments.delete(imposed);
  });
}

function tampering(how: Tampering): Fault {
  return lasting('damage', (world) => {
    world.front.tampering = how;
    // Someone has to want a snapshot: a new replica, or every old one that loses its consumer.
    if (world.random.chance(0.5)) restartFollower(world);
    else world.broker.rewind(0);
    return () => (world.front.tampering = undefined);
  });
}

function pause(process: Process): () => void {
  process.pause();
  return () => process.resume();
}

function restartFollower(world: World): void {
  world.startFollower(world.random.between(0, world.followers.length - 1));
}

function restartPublishers(world: World): void {
  for (const place of world.publishers.keys()) world.startPublisher(place);
}

/** It may be of a history that an earlier restore replaced. */
function anyBackup({ random, backups }: World): Backup {
  return random.pick(random.chance(0.5) ? backups.slice(-2) : backups);
}

/** It starts as a copy, so its next entry links to what the replicas hold. */
function shareTheStream(world: World): () => void {
  const { timeline, database, writers } = world;
  const second = new Database(timeline, { ...database.tables, origin: 'second' });
  const { process } = world.newPublisher(second);
  writers.keepWriting(second, () => process.isAlive).catch((e: unknown) => timeline.fail(e));
  return () => process.kill();
}
