import { expect, test } from 'vitest';
import type { FaultName } from './faults.js';
import { Random } from './model/random.js';
import { loadMutant, type Edit } from './mutant.js';
import { drawPlan, type Plan } from './plan.js';
import type { Run } from './simulate.js';

const LAST_SEED = 2000;

const MACHINE = 'services/control-feed-subscriber/subscription/machine.ts';
const TRACK = 'services/control-feed-subscriber/subscription/track.ts';
const SUBSCRIBER = 'services/control-feed-subscriber/subscriber.ts';
const SEQUENCER = 'shared/outbox/sequencer.ts';
const RELAY = 'shared/outbox/relay.ts';

interface Bug {
  readonly name: string;
  readonly edits: readonly Edit[];
  /** Skips the seeds that have little hope of showing it, to save time. */
  readonly needs?: (plan: Plan) => boolean;
  readonly caughtAs: RegExp;
}

const anyOf =
  (...names: FaultName[]) =>
  (plan: Plan) =>
    names.some((name) => plan.faults.includes(name));

const BUGS: Bug[] = [
  {
    name: 'taking the snapshot before subscribing',
    edits: [
      {
        file: SUBSCRIBER,
        from: 'this.options.stream\n      .subscribe({ onMessages, onLost }, signal)',
        to: `this.options.feed.snapshot(signal)
          .then(async (chunks) => (this.early = await this.records.load(chunks)))
          .then(() => this.options.stream.subscribe({ onMessages, onLost }, signal))`,
      },
      {
        file: SUBSCRIBER,
        from: 'await this.records.load(await feed.snapshot(download.signal))',
        to: 'this.early',
      },
    ],
    needs: ({ severity }) => severity !== 'damage',
    caughtAs: /needed the journal|quarantined a feed that was not bad/,
  },
  {
    name: 'skipping the hash check',
    edits: [{ file: TRACK, from: '!follows(position, delta)', to: 'false' }],
    needs: anyOf('foreign writer publishes'),
    caughtAs: /was never in the journal|is wrong at version/,
  },
  {
    name: "confirming as of the probe's answer",
    edits: [
      {
        file: SUBSCRIBER,
        from: 'effect.probe.sentMs + maxStalenessMs',
        to: 'this.options.clock.nowMs() + maxStalenessMs',
      },
    ],
    needs: (plan) =>
      plan.maxStalenessMs <= 2500 &&
      anyOf('source is slow', 'subscriber pauses', 'source is silent', 'source refuses')(plan),
    caughtAs: /is stale|ready on a history that was replaced/,
  },
  {
    name: 'ending sync() with a probe that was already on its way',
    edits: [{ file: SUBSCRIBER, from: 'probe.nextId,', to: 'probe.nextId - 1,' }],
    caughtAs: /resolved the sync\(\)/,
  },
  {
    name: 'installing a snapshot that no probe has vetted',
    edits: [
      { file: MACHINE, from: 'if (answer.known) this.install(', to: 'if (true) this.install(' },
    ],
    needs: (plan) =>
      anyOf('snapshots are stale')(plan) &&
      plan.faults.some((name) => /restored|rebuilt/.test(name)),
    caughtAs: /installed a snapshot of a history that was gone/,
  },
  {
    name: "ignoring a snapshot's checksum",
    edits: [
      { file: 'shared/feed/snapshot.ts', from: 'if (checksum !==', to: 'if (false && "" !==' },
    ],
    needs: anyOf('snapshots are flipped'),
    caughtAs: /is wrong at version|was never in the journal/,
  },
  {
    name: 'a cursor over outbox ids',
    edits: [
      {
        file: SEQUENCER,
        from: 'const { rows, complete } = await journal.readOutbox(batchRows);',
        to: `const { rows: all, complete } = await journal.readOutbox(1e6);
          const rows = all.filter(({ id }) => id > (this.lastId ?? 0));
          this.lastId = rows.at(-1)?.id ?? this.lastId;`,
      },
    ],
    caughtAs: /overtook|resolved the sync\(\)|is stale/,
  },
  {
    name: 'answering a probe without draining the outbox',
    edits: [{ file: SEQUENCER, from: 'status.lastOutboxId === undefined', to: 'true' }],
    caughtAs: /resolved the sync\(\)|is stale/,
  },
  {
    name: 'publishing without the expected sequence',
    edits: [
      {
        file: RELAY,
        from: 'stream.publish(sequence, messages)',
        to: 'stream.publish(NaN, messages)',
      },
      {
        file: 'test/simulation/model/broker.ts',
        from: 'expectedLast !== undefined &&',
        to: 'expectedLast >= 0 &&',
      },
    ],
    needs: ({ severity, publishers }) => severity !== 'damage' && publishers > 1,
    caughtAs: /stored twice|quarantined a feed that was not bad|tail is not the head/,
  },
  {
    name: 'a relay that outbids every foreign tail',
    edits: [
      {
        file: RELAY,
        from: 'if (witnessed !== undefined) return isJournalled(witnessed) ? undefined : witnessed;',
        to: 'if (witnessed !== undefined && !isJournalled(witnessed)) return witnessed;',
      },
      { file: RELAY, from: '!this.starting ||', to: '' },
    ],
    needs: anyOf('second database shares the stream'),
    caughtAs: /raised the epoch for nothing/,
  },
  {
    name: 'a relay that overlooks a restore',
    edits: [
      { file: RELAY, from: 'isJournalled(witnessed) ? undefined : witnessed', to: 'undefined' },
    ],
    needs: anyOf('database is restored'),
    caughtAs: /which is lost, and the epoch stayed|no convergence|does not recover/,
  },
];

async function firstFailure({ edits, needs = () => true }: Bug): Promise<Run> {
  const mutant = loadMutant(edits);
  for (let seed = 1; seed <= LAST_SEED; seed++) {
    if (!needs(drawPlan(new Random(seed)))) continue;
    const run = await mutant.simulate(seed);
    if (run.failure !== undefined) return run;
  }
  throw new Error(`no seed up to ${LAST_SEED} caught it`);
}

for (const bug of BUGS) {
  test(`the simulation catches ${bug.name}`, { timeout: 120_000 }, async () => {
    const { seed, failure } = await firstFailure(bug);

    expect(failure?.message).toMatch(bug.caughtAs);
    expect((await loadMutant([]).simulate(seed)).failure).toBeUndefined();
  });
}

test('an edit that no longer matches is an error', { timeout: 120_000 }, () => {
  const edit = { file: RELAY, from: 'no such code', to: '' };
  expect(() => loadMutant([edit])).toThrow('shared/outbox/relay.ts has 0 matches');
});
