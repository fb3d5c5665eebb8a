import { expect, test } from 'vitest';
import type { FaultName } from './faults.js';
import { Random } from './model/random.js';
import { loadMutant, type Edit } from './mutant.js';
import { drawPlan, LAST_USUAL_SEED, type Plan } from './plan.js';
import type { Run } from './simulate.js';

const TURN = 'services/control-feed-subscriber/subscription/turn.ts';
const TRACK = 'services/control-feed-subscriber/subscription/track.ts';
const SUBSCRIBER = 'services/control-feed-subscriber/subscription/subscriber.ts';
const CACHE = 'services/control-feed-subscriber/cache';
const SEQUENCER = 'shared/outbox/sequencer.ts';
const PROBE = 'shared/publisher/probe.ts';
const PRIMACY = 'shared/publisher/failover/primacy.ts';
const GUARD = 'shared/journal/latest/guard.ts';
const CONFIRMATION = 'services/control-feed-subscriber/subscription/confirmation.ts';
const RELAY = 'shared/outbox/relay.ts';
const TAIL = 'shared/outbox/tail.ts';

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

const FAILOVER = 'standby is promoted, and the old primary lives on';
const isBlocked = ({ severity }: Plan) => severity === 'blocked';
const isPrunedInAnOutage = ({ prunes, severity }: Plan) => prunes && severity === 'outage';

const BUGS: Bug[] = [
  {
    name: 'taking the snapshot before subscribing',
    edits: [
      {
        file: SUBSCRIBER,
        from: 'this.options.stream\n      .subscribe({ onMessages, onLost }, signal)',
        to: `this.options.feed.snapshot(signal)
          .then(async (chunks) => (this.early = { snapshot: await this.holdings.read(chunks) }))
          .then(() => this.options.stream.subscribe({ onMessages, onLost }, signal))`,
      },
      {
        file: SUBSCRIBER,
        from: 'this.holdings.download(download.signal)',
        to: 'Promise.resolve(this.early)',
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
        from: 'this.vouchedUntilMs = endOf(newest);',
        to: 'this.vouchedUntilMs = newest ? this.options.clock.nowMs() + maxStalenessMs : -Infinity;',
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
    edits: [{ file: TURN, from: 'if (answer.known) this.install(', to: 'if (true) this.install(' }],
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
        from: 'const page = await journal.readOutbox(batchRows);',
        to: `const page = await journal.readOutbox(1e6, this.lastId);
          this.lastId = page.rows.at(-1)?.id ?? this.lastId;`,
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
        file: TAIL,
        from: 'if (witnessed !== undefined) return isLost(witnessed) ? witnessed : undefined;',
        to: 'if (witnessed !== undefined && isLost(witnessed)) return witnessed;',
      },
      { file: TAIL, from: "phase !== 'starting' ||", to: '' },
    ],
    needs: anyOf('second database shares the stream'),
    caughtAs: /raised the epoch for nothing/,
  },
  {
    name: 'a relay that overlooks a restore',
    edits: [{ file: TAIL, from: 'isLost(witnessed) ? witnessed : undefined', to: 'undefined' }],
    needs: anyOf('database is restored'),
    caughtAs: /which is lost, and the epoch stayed|no convergence|does not recover/,
  },
  {
    name: 'a promoted standby that begins no term',
    edits: [
      {
        file: PRIMACY,
        from: 'recordedLineage !== claim.lineage',
        to: 'recordedLineage === undefined',
      },
    ],
    needs: anyOf(FAILOVER),
    caughtAs: /goes on as the primary/,
  },
  {
    name: 'an old primary that does not record being superseded',
    edits: [{ file: PRIMACY, from: 'await locked.markSuperseded(met);', to: '' }],
    needs: anyOf(FAILOVER),
    caughtAs: /goes on as the primary/,
  },
  {
    name: 'a superseded source that goes on confirming',
    edits: [{ file: PRIMACY, from: 'if (refusal !== undefined) throw refusal;', to: '' }],
    needs: anyOf(FAILOVER),
    caughtAs: /is ready beside a superseded primary|is stale|history that was (replaced|gone)/,
  },
  {
    name: 'a restored database that is superseded by its own past',
    edits: [
      {
        file: PRIMACY,
        from: '![own.claim.lineage, own.recordedLineage].includes(carried.lineage)',
        to: 'true',
      },
    ],
    needs: anyOf('epoch is bumped, and the database is restored to before that'),
    caughtAs: /no convergence|does not recover/,
  },
  {
    name: 'a probe that needs a write to succeed',
    edits: [{ file: PROBE, from: 'acceptsPending ? this.prompt : this.whole', to: 'this.whole' }],
    needs: isBlocked,
    caughtAs: /went down with its source up|does not start/,
  },
  {
    name: 'refusing a key that is in no doubt',
    edits: [{ file: PROBE, from: 'written && [...written,', to: "written && ['AA', ...written," }],
    needs: isBlocked,
    caughtAs: /which is in no doubt/,
  },
  {
    name: 'serving a key whose change is pending',
    edits: [{ file: SUBSCRIBER, from: ': endOf(whole)', to: ': endOf(newest)' }],
    needs: isBlocked,
    caughtAs: /is stale/,
  },
  {
    name: 'confirming a probe whose rows are still in the outbox',
    edits: [{ file: CONFIRMATION, from: 'lastId < pending.firstId', to: 'true' }],
    caughtAs: /is stale|resolved the sync\(\)/,
  },
  {
    name: 'resuming the stream before the journal has caught up',
    edits: [{ file: TURN, from: 'bootstrap.through ?? Infinity', to: '0' }],
    needs: ({ severity }) => severity !== 'damage',
    caughtAs: /quarantined a feed that was not bad/,
  },
  {
    name: 'serving latest without checking its sum',
    edits: [{ file: GUARD, from: 'sum !== addUp(runningSum, sumOffset)', to: 'false' }],
    needs: anyOf('latest is damaged'),
    caughtAs: /is wrong at version/,
  },
  {
    name: "committing a page that is not all of an atomic source's outbox",
    edits: [{ file: SEQUENCER, from: 'options.definition.atomic && !page.complete', to: 'false' }],
    needs: ({ atomic, batchRows }) => atomic && batchRows <= 5,
    caughtAs: /a state that no commit left/,
  },
  {
    name: 'a replica that does not hold a cut back',
    edits: [
      { file: TRACK, from: 'isAtomic ? cutVersion : position.version', to: 'position.version' },
    ],
    needs: ({ atomic }) => atomic,
    caughtAs: /a state that no commit left/,
  },
  {
    name: 'starting from a saved state that no probe has vetted',
    edits: [{ file: TURN, from: 'objectionsTo(saved, answer)', to: '[]' }],
    needs: anyOf('database is restored, and a subscriber restarts'),
    caughtAs: /installed a snapshot of a history that was gone/,
  },
  {
    name: 'a save that overlooks deletions',
    edits: [
      { file: `${CACHE}/unsaved.ts`, from: "key === ''", to: "key === '' || op === 'delete'" },
    ],
    needs: anyOf('subscriber is away'),
    caughtAs: /is wrong at version/,
  },
  {
    name: "counting a saved state's age from when it is read",
    edits: [{ file: `${CACHE}/state-cache.ts`, from: ' - ageOf(label, wallMs())', to: '' }],
    needs: anyOf('subscriber is away'),
    caughtAs: /understates the age/,
  },
  {
    name: 'taking a pruned position for a fork',
    edits: [{ file: TURN, from: "presenceIn(answer) !== 'absent'", to: 'answer.known' }],
    needs: isPrunedInAnOutage,
    caughtAs: /quarantined a feed that was not bad/,
  },
  {
    name: 'taking a pruned tail for a restore',
    edits: [
      {
        file: TAIL,
        from: "presenceOf(position) === 'absent'",
        to: "presenceOf(position) !== 'present'",
      },
    ],
    needs: isPrunedInAnOutage,
    caughtAs: /raised the epoch for nothing|quarantined a feed that was not bad/,
  },
  {
    name: 'waiting for entries that have been pruned',
    edits: [{ file: TURN, from: 'readId === this.state.journal.readId', to: 'false' }],
    needs: isPrunedInAnOutage,
    caughtAs: /no convergence|does not recover/,
  },
];

/**
 * Only among the seeds that the real code gets: a bug that needs another could ship. One bug breaks several rules,
 * and which it breaks first changes with any change of timing. So it looks for a run that breaks the named one.
 */
async function failureOf({ edits, caughtAs, needs = () => true }: Bug): Promise<Run> {
  const mutant = loadMutant(edits);
  const others: string[] = [];
  for (let seed = 1; seed <= LAST_USUAL_SEED; seed++) {
    if (!needs(drawPlan(new Random(seed)))) continue;
    const run = await mutant.simulate(seed);
    if (run.failure === undefined) continue;
    if (caughtAs.test(run.failure.message)) return run;
    others.push(run.failure.message);
  }
  throw new Error(
    `no seed up to ${LAST_USUAL_SEED} caught it as ${caughtAs}: ${others.slice(0, 3).join('; ')}`,
  );
}

for (const bug of BUGS) {
  test(`the simulation catches ${bug.name}`, { timeout: 120_000 }, async () => {
    const { seed } = await failureOf(bug);
    expect((await loadMutant([]).simulate(seed)).failure).toBeUndefined();
  });
}

test('an edit that no longer matches is an error', { timeout: 120_000 }, () => {
  const edit = { file: RELAY, from: 'no such code', to: '' };
  expect(() => loadMutant([edit])).toThrow('shared/outbox/relay.ts has 0 matches');
});
