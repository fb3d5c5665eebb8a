import { describe, expect, test } from 'vitest';
import { Random } from './model/random.js';
import { emptyTables } from './model/database.js';
import { EMPTY_HISTORY } from './oracle/ledger.js';
import { drawPlan } from './plan.js';
import { World } from './world.js';

/** One publisher and no chance events, so that a test can place each fault itself. */
async function stage() {
  const random = new Random(1);
  const world = new World(random, {
    ...drawPlan(random),
    severity: 'damage',
    maxLatencyMs: 1,
    pollIntervalMs: 25,
    batchRows: 1000,
    batchEntries: 1000,
  });
  const { timeline, broker, database, writers } = world;
  const deltas = () =>
    (broker.stream?.messages ?? [])
      .map(({ bytes }) => Buffer.from(bytes).toString())
      .map((text) => (text.startsWith('{') ? JSON.parse(text) : undefined));
  const commit = (count: number) => {
    for (let left = count; left > 0; left--) writers.put(database, 'IBM');
  };

  world.startPublisher(0);
  await world.runFor(100);
  return {
    world,
    deltas,
    commit,
    stream: () => deltas().map((delta) => (delta ? `${delta.epoch}/${delta.version}` : 'junk')),
    write: async (count: number) => {
      commit(count);
      await world.runFor(100);
    },
    until: async (kind: string) => {
      for (const seen = timeline.count(kind); timeline.count(kind) === seen;) await world.step();
    },
    settle: () => world.runFor(5000),
  };
}

describe('the relay', () => {
  test('begins a new epoch when what it published has left the journal', async () => {
    const { world, write, settle, stream } = await stage();
    await write(1);
    const backup = world.backUp();
    await write(2);

    world.restore(backup);
    await settle();

    expect(stream()).toEqual(['1/1', '1/2', '1/3', '2/2']);
  });

  test('notices a second restore that undoes the epoch it has just begun', async () => {
    const { world, write, until, settle, stream } = await stage();
    await write(1);
    const backup = world.backUp();
    await write(2);

    world.restore(backup);
    await until('journalled');
    world.restore(backup);
    await settle();

    expect(stream().at(-1)).toBe('3/2');
  });

  test('goes on past a foreign tail when a second restore has taken its own position', async () => {
    const { world, write, until, settle, stream } = await stage();
    const empty = world.backUp();
    await write(2);
    const backup = world.backUp();
    await write(2);

    world.restore(backup);
    await until('journalled');
    // Long enough to choose where to go on from, and too short to read the entry there.
    await world.runFor(5);
    world.restore(empty);
    await write(3);
    await settle();

    expect(world.database.head.epoch).toBe(3);
    expect(stream().at(-1)).toBe(`3/${world.database.head.version}`);
  });

  test('notices a restore while it is refilling the stream', async () => {
    const { world, write, commit, until, settle } = await stage();
    await write(1);
    const backup = world.backUp();
    await write(2);

    world.broker.stream!.purge();
    await until('stored');
    // Its next read of the journal finds other entries, which go past those that it had published.
    const { process } = world.publishers[0]!;
    process.pause();
    world.restore(backup);
    commit(3);
    world.network.impairments.add({ server: 'broker', kind: 'refusal' });
    const rival = world.newPublisher(world.database);
    await until('journalled');
    rival.process.kill();
    world.network.impairments.clear();
    process.resume();
    await settle();

    expect(world.database.head.epoch).toBe(2);
  });

  test('names the rebuilt database in its deltas, even if it is never idle', async () => {
    const { world, write, deltas } = await stage();

    world.restore({ tables: emptyTables('rebuilt'), history: EMPTY_HISTORY });
    for (let writes = 0; writes < 30; writes++) await write(1);

    expect(deltas().at(-1).origin).toBe('rebuilt');
  });

  test('goes on from its own position after junk, and leaves the epoch alone', async () => {
    const { world, write, settle, stream } = await stage();
    await write(2);

    world.broker.stream!.store('hello');
    await settle();
    await write(1);

    expect(stream()).toEqual(['1/1', '1/2', 'junk', '1/3']);
    expect(world.publishers[0]!.relay.counts.foreign.junk).toBe(1);
  });

  test("refills a lost stream with this epoch's entries only", async () => {
    const { world, write, settle, stream } = await stage();
    await write(2);
    void world.publishers[0]!.bumpEpoch();
    await settle();
    await write(1);

    world.broker.deleteStream();
    await settle();

    expect(stream()).toEqual(['2/3', '2/4']);
  });
});
