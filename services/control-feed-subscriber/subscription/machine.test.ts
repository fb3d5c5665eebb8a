import { describe, expect, test } from 'vitest';
import {
  GENESIS,
  nextEntry,
  positionOf,
  type Delta,
  type Pending,
  type Position,
} from '../../../shared/feed/index.js';
import { transition } from './machine.js';
import { initialState, type Effect, type Event } from './state.js';
import { nextWakeMs } from './turn.js';

const INTERVAL_MS = 1000;
const ORIGIN = 'ours';

/** By version, from `base` on. Histories with different names fork there. */
function history(
  name: string,
  base: Position = GENESIS,
  epoch = base.epoch,
): (at: number) => Delta {
  const deltas: Delta[] = [];
  let previous = base;
  while (previous.version < 20) {
    const change = {
      op: 'delete',
      key: name,
      record: undefined,
      time: new Date(0),
      actor: '',
    } as const;
    previous = nextEntry(previous, change, epoch);
    deltas[previous.version] = { ...(previous as Delta), origin: ORIGIN, bytes: 100 };
  }
  return (version) => deltas[version]!;
}

const v = history('today');
const forked = history('restored', v(3));
const secondEpoch = history('bumped', v(5), 2);

/** Plays the driver. Each call returns the effects that it caused, in words. */
class Script {
  nowMs = 0;
  state;

  constructor(hasCache = false) {
    this.state = initialState({ probeIntervalMs: INTERVAL_MS, maxBufferBytes: 300 }, hasCache);
  }

  send(event: Event): string[] {
    const { state, effects } = transition(this.state, event, { nowMs: this.nowMs, random: 0 });
    this.state = state;
    return effects.map(inWords);
  }

  /** Fires each timer on the way. */
  wait(durationMs: number): string[] {
    const untilMs = this.nowMs + durationMs;
    const effects: string[] = [];
    while (nextWakeMs(this.state) <= untilMs) {
      this.nowMs = Math.max(this.nowMs, nextWakeMs(this.state));
      effects.push(...this.send({ type: 'tick' }));
    }
    this.nowMs = untilMs;
    return effects;
  }

  report(type: 'subscribed' | 'consumer-failed' | 'snapshot-failed'): string[] {
    return this.send({ type, attempt: this.state.attempt });
  }

  snapshot(at: Position): string[] {
    return this.send({ type: 'snapshot-loaded', attempt: this.state.attempt, at: positionOf(at) });
  }

  stream(...deltas: Delta[]): string[] {
    return this.send({ type: 'deltas', attempt: this.state.attempt, deltas });
  }

  journal(...deltas: Delta[]): string[] {
    return this.send({ type: 'journal-read', readId: this.state.journal.readId, deltas });
  }

  head(
    head: Position,
    { known = true, pending = undefined as Pending | undefined } = {},
  ): string[] {
    const answer = { ...positionOf(head), known, origin: ORIGIN, pending };
    return this.send({ type: 'probe-answered', answer });
  }
}

function inWords(effect: Effect): string {
  switch (effect.type) {
    case 'probe':
      return effect.position ? `probe at ${effect.position.version}` : 'probe';
    case 'read-journal':
      return `read the journal after ${effect.after}`;
    case 'apply':
      return `apply ${effect.deltas.map(({ version }) => version).join(' ')} from the ${effect.via}`;
    case 'confirm': {
      const { whole, partial } = effect.confirmed;
      const but =
        partial && `, and all but ${partial.keys.join(' ')} as of ${partial.probe.sentMs}`;
      return `confirm as of ${whole?.sentMs ?? 'never'}${but ?? ''}`;
    }
    case 'quarantine':
      return `quarantine for ${effect.fault.reason}`;
    default:
      return effect.type;
  }
}

/** With a consumer, its snapshot on the way, and no probe in flight. */
function loading(): Script {
  const script = new Script();
  script.wait(0);
  script.head(GENESIS, { known: false });
  script.report('subscribed');
  return script;
}

/** Confirmed at time 0, and streaming. */
function liveAt(position: Position): Script {
  const script = loading();
  script.snapshot(position);
  expect(script.head(position)).toEqual(['install', 'confirm as of 0']);
  return script;
}

/** Live at a position, and about to be told that it has a new consumer. */
function resubscribingAt(position: Position): Script {
  const script = liveAt(position);
  script.report('consumer-failed');
  script.wait(100);
  return script;
}

const rows = (firstId: number, lastId: number, keys?: string[]) => ({
  pending: { firstId, lastId, keys },
});

describe('1. the consumer exists before the snapshot is asked for', () => {
  test('the snapshot waits for the consumer', () => {
    const script = new Script();
    expect(script.wait(500)).toEqual(['subscribe', 'probe']);
    expect(script.report('subscribed')).toEqual(['load-snapshot']);
  });

  test('deltas that come meanwhile are kept, and those that the snapshot lacks are applied', () => {
    const script = loading();
    expect(script.stream(v(3), v(4))).toEqual([]);
    script.snapshot(v(3));
    script.stream(v(5));
    expect(script.head(v(5))).toEqual(['install', 'apply 4 5 from the stream', 'confirm as of 0']);
  });

  test('a full buffer gives up the consumer, and the journal brings what it held', () => {
    const script = loading();
    expect(script.stream(v(4), v(5), v(6), v(7))).toEqual(['unsubscribe']);
    script.snapshot(v(3));
    expect(script.head(v(7))).toEqual(['install', 'abandon', 'read the journal after 3']);
  });

  test('what an abandoned attempt reports goes unheard', () => {
    const script = loading();
    const { attempt } = script.state;
    script.report('snapshot-failed');
    script.wait(100);
    expect(script.send({ type: 'subscribed', attempt })).toEqual([]);
  });
});

describe('2. a snapshot is served only after a probe has found it in the journal', () => {
  test('one from a replaced history is never installed', () => {
    const script = loading();
    expect(script.snapshot(forked(4))).toEqual(['probe at 4']);
    expect(script.head(v(9), { known: false })).toEqual([
      'quarantine for fork',
      'abandon',
      'forget',
      'probe',
    ]);
  });
});

describe('3. a delta is applied only if it links to the hash before it', () => {
  test('the next one is applied, once', () => {
    expect(liveAt(v(4)).stream(v(4), v(5), v(5), v(6))).toEqual(['apply 5 6 from the stream']);
  });

  test.for([
    ['a later version', v(7), 'gap'],
    ['another history', forked(6), 'fork'],
    ['altered content', { ...v(6), key: 'altered' }, 'fork'],
    ['a later epoch', secondEpoch(6), 'epoch-change'],
  ] as const)('%s is evidence of a bad feed', ([, delta, reason]) => {
    // A gap says nothing against the history that the replica is on.
    const forgets = reason === 'gap' ? [] : ['forget'];
    expect(liveAt(v(5)).stream(delta)).toEqual([
      `quarantine for ${reason}`,
      'abandon',
      ...forgets,
      'probe',
    ]);
  });

  test('one from an earlier epoch is dropped', () => {
    expect(liveAt(secondEpoch(6)).stream(v(7))).toEqual([]);
  });

  test('one from another database is dropped, though it links', () => {
    expect(liveAt(v(5)).stream({ ...v(6), origin: 'theirs' })).toEqual([]);
  });

  test('the journal is held to the same check', () => {
    const script = liveAt(v(4));
    script.wait(INTERVAL_MS);
    script.head(v(9));
    script.wait(INTERVAL_MS);
    expect(script.journal(forked(5))).toContain('quarantine for fork');
  });
});

describe('4. a replica is confirmed by a head that it has reached, as of the probe', () => {
  test('a slow answer confirms it as of when the probe was sent', () => {
    const script = liveAt(v(3));
    script.wait(INTERVAL_MS + 900);
    expect(script.head(v(3))).toEqual(['confirm as of 1000']);
  });

  test('a head that is ahead confirms it on arrival there, and not before', () => {
    const script = liveAt(v(3));
    script.wait(INTERVAL_MS);
    expect(script.head(v(5))).toEqual([]);
    expect(script.stream(v(4))).toEqual(['apply 4 from the stream']);
    expect(script.stream(v(5))).toEqual(['apply 5 from the stream', 'confirm as of 1000']);
  });

  test('a head that the stream has overtaken confirms it', () => {
    const script = liveAt(v(3));
    script.wait(INTERVAL_MS);
    script.stream(v(4), v(5));
    expect(script.head(v(4))).toEqual(['confirm as of 1000']);
  });

  test("the head's version is not enough without its hash, whichever comes first", () => {
    const [ahead, behind] = [liveAt(v(3)), liveAt(v(3))];
    ahead.wait(INTERVAL_MS);
    ahead.stream(forked(4));
    expect(ahead.head(v(4))[0]).toBe('quarantine for fork');

    behind.wait(INTERVAL_MS);
    behind.head(v(4));
    expect(behind.stream(forked(4))[0]).toBe('quarantine for fork');
  });

  test('keys that are pending are left out of it, and keep the moment that they had', () => {
    const script = liveAt(v(3));
    script.wait(INTERVAL_MS);
    expect(script.head(v(3), rows(7, 8, ['A']))).toEqual([
      'confirm as of 0, and all but A as of 1000',
    ]);
    script.wait(INTERVAL_MS);
    expect(script.head(v(3))).toEqual(['confirm as of 2000']);
  });

  test('behind a backlog, it is confirmed by the probe whose rows a later one finds gone', () => {
    const script = liveAt(v(3));
    script.wait(INTERVAL_MS);
    expect(script.head(v(3), rows(1, 100))).toEqual([]);
    expect(script.wait(INTERVAL_MS / 4)).toEqual(['probe at 3']);
    expect(script.head(v(3), rows(100, 200))).toEqual([]);
    script.wait(INTERVAL_MS / 4);
    expect(script.head(v(4), rows(101, 300))).toEqual([]);
    expect(script.stream(v(4))).toEqual(['apply 4 from the stream', 'confirm as of 1000']);
  });

  test('a later answer with the same head takes nothing away from an earlier one', () => {
    const script = liveAt(v(3));
    script.wait(INTERVAL_MS);
    script.head(v(4));
    script.wait(INTERVAL_MS);
    script.head(v(4), rows(1, 100));
    expect(script.stream(v(4))).toContain('confirm as of 1000');
  });

  test('rows that went with a restore settle nothing', () => {
    const script = liveAt(v(3));
    script.wait(INTERVAL_MS);
    script.head(v(9), rows(1, 100));
    script.wait(INTERVAL_MS / 4);
    expect(script.head(v(3), rows(101, 200))).toEqual([]);
  });

  test('a source that is superseded takes back what it has said, and what it was about to', () => {
    const script = liveAt(v(3));
    script.wait(INTERVAL_MS);
    script.head(v(4));
    script.wait(INTERVAL_MS);
    expect(script.send({ type: 'superseded' })).toEqual(['confirm as of never']);
    expect(script.stream(v(4))).toEqual(['apply 4 from the stream']);
  });

  test('sync() gets a probe of its own as soon as the one in flight is answered', () => {
    const script = liveAt(v(3));
    script.wait(INTERVAL_MS + 10);
    expect(script.send({ type: 'sync' })).toEqual([]);
    expect(script.head(v(3))).toEqual(['confirm as of 1000', 'probe at 3']);
  });
});

describe('5. a bad feed drops the track at once, and an absent server never does', () => {
  test('after junk, not even a good delta is applied', () => {
    const script = liveAt(v(3));
    const fault = { reason: 'malformed', detail: 'not JSON' } as const;
    script.send({ type: 'bad-feed', attempt: script.state.attempt, fault });
    expect(script.stream(v(4))).toEqual([]);
    expect(script.state).toMatchObject({ track: undefined, quarantined: true });
  });

  test('with the broker away, it follows the journal', () => {
    const script = liveAt(v(3));
    expect(script.report('consumer-failed')).toEqual(['abandon']);
    script.wait(INTERVAL_MS);
    expect(script.head(v(4))).toEqual(['read the journal after 3']);
    expect(script.journal(v(4))).toEqual(['apply 4 from the journal', 'confirm as of 1000']);
  });

  test('with the source away, it follows the stream, unconfirmed', () => {
    const script = liveAt(v(3));
    script.wait(INTERVAL_MS);
    expect(script.send({ type: 'probe-failed' })).toEqual([]);
    expect(script.stream(v(4))).toEqual(['apply 4 from the stream']);
  });

  test('a stream gets one interval to bring a delta before the journal is asked', () => {
    const script = liveAt(v(3));
    script.wait(INTERVAL_MS);
    script.head(v(4));
    expect(script.wait(INTERVAL_MS - 1)).toEqual([]);
    expect(script.wait(1)).toContain('read the journal after 3');
  });

  test('a new replica that cannot reach the broker bootstraps from the source alone', () => {
    const script = new Script();
    script.wait(0);
    expect(script.report('consumer-failed')).toEqual(['abandon']);
    script.wait(2000);
    expect(script.report('consumer-failed')).toEqual(['load-snapshot']);
  });

  test.for([
    ['empty', []],
    ['all of an earlier epoch', [v(7), v(8)]],
  ] as const)('a journal page that is %s is not asked for again at once', ([, page]) => {
    const script = liveAt(secondEpoch(6));
    script.report('consumer-failed');
    script.wait(INTERVAL_MS);
    script.head(secondEpoch(9));
    expect(script.journal(...page)).toEqual([]);
    expect(script.wait(INTERVAL_MS)).toContain('read the journal after 6');
  });
});

describe('6. a snapshot is loaded only when there is no track', () => {
  test('with a new consumer, the journal brings what came before it', () => {
    const script = resubscribingAt(v(3));
    expect(script.report('subscribed')).toEqual(['probe at 3']);
    expect(script.stream(v(6), v(7))).toEqual([]);
    expect(script.head(v(5))).toEqual(['read the journal after 3']);
    expect(script.journal(v(4), v(5))).toEqual([
      'apply 4 5 from the journal',
      'confirm as of 100',
      'apply 6 7 from the stream',
    ]);
  });

  test('a head that was asked for before the consumer existed does not say where that began', () => {
    const script = resubscribingAt(v(3));
    script.wait(INTERVAL_MS);
    script.report('subscribed');
    script.stream(v(5));
    expect(script.head(v(3))).toEqual(['confirm as of 1000', 'probe at 3']);
    expect(script.state.bootstrap.step).toBe('resuming');
  });

  test.each([3, 4])(
    'it does not wait for a head that only an old primary has, if the new one is at %i',
    (version) => {
      const script = resubscribingAt(v(3));
      script.report('subscribed');
      expect(script.head(forked(8))).toEqual(['read the journal after 3']);
      script.journal();
      script.wait(INTERVAL_MS);
      script.head(v(version));
      if (version > 3) script.journal(v(version));
      expect(script.stream(v(version + 1))).toEqual([`apply ${version + 1} from the stream`]);
    },
  );

  test('a buffer that fills meanwhile gives up the consumer, and keeps the track', () => {
    const script = resubscribingAt(v(3));
    script.report('subscribed');
    expect(script.stream(v(6), v(7), v(8), v(9))).toEqual(['abandon']);
    expect(script.state.track?.position.version).toBe(3);
  });

  test('a history that was lost meanwhile is left only through a quarantine', () => {
    const script = resubscribingAt(v(5));
    script.report('subscribed');
    expect(script.head(forked(8), { known: false })).toContain('quarantine for fork');
  });

  test('a head that has gone back is a fork', () => {
    const script = liveAt(v(5));
    script.wait(INTERVAL_MS);
    expect(script.head(v(3), { known: false })[0]).toBe('quarantine for fork');
  });
});

describe('8. a saved state is vetted as a snapshot is, and then resumes', () => {
  const found = (at: Position) =>
    ({ type: 'cache-read', found: { at: positionOf(at), maxBehind: 10 } }) as const;

  function recalling(at: Position): Script {
    const script = new Script(true);
    expect(script.wait(0)).toEqual(['probe']);
    script.send({ type: 'probe-failed' });
    expect(script.send(found(at))).toEqual([`probe at ${at.version}`]);
    return script;
  }

  test('the journal brings it up to where the consumer began, and no snapshot is loaded', () => {
    const script = recalling(v(3));
    expect(script.head(v(4))).toEqual(['install', 'subscribe', 'read the journal after 3']);
    expect(script.report('subscribed')).toEqual(['probe at 3']);
    expect(script.stream(v(6))).toEqual([]);
    script.head(v(5));
    expect(script.journal(v(4), v(5))).toEqual([
      'apply 4 5 from the journal',
      'confirm as of 0',
      'apply 6 from the stream',
    ]);
  });

  test('it needs no broker', () => {
    const script = recalling(v(3));
    expect(script.head(v(3))).toEqual(['install', 'confirm as of 0', 'subscribe']);
    script.report('consumer-failed');
    script.wait(5000);
    expect(script.report('consumer-failed')).toEqual(['abandon']);
  });

  test('it waits for as long as the source is away', () => {
    const script = recalling(v(3));
    expect(script.send({ type: 'probe-failed' })).toEqual([]);
    expect(script.wait(60_000)).toEqual(['probe at 3']);
  });

  test('the answer to a probe that did not ask about it decides nothing', () => {
    const script = new Script(true);
    script.wait(0);
    expect(script.send(found(v(3)))).toEqual([]);
    expect(script.head(v(3), { known: false })).toEqual(['probe at 3']);
  });

  test.for([
    ['of a lost history', forked(9), false, ['pass-over', 'forget']],
    ['of an earlier epoch', secondEpoch(9), true, ['pass-over', 'forget']],
    ['too far behind', v(16), true, ['pass-over']],
  ] as const)('one that is %s gives way to a snapshot', ([, head, known, effects]) => {
    const script = recalling(v(5));
    expect(script.head(head, { known })).toEqual([...effects, 'subscribe']);
    expect(script.report('subscribed')).toEqual(['load-snapshot']);
    expect(script.state.quarantined).toBe(false);
  });

  test.for([
    ['gives way to a snapshot', false, ['pass-over', 'abandon']],
    ['is kept, if the whole source was away', true, []],
  ] as const)('one whose journal cannot be read %s', ([, isAway, effects]) => {
    const script = recalling(v(3));
    script.head(v(9));
    for (let read = 1; read <= 5; read++) {
      script.journal();
      expect(script.wait(INTERVAL_MS)).toEqual(['probe at 3', 'read the journal after 3']);
      if (read === 5) expect(script.head(v(9))).toEqual(effects);
      else if (isAway) script.send({ type: 'probe-failed' });
      else expect(script.head(v(9))).toEqual([]);
    }
  });

  test('with none, the start is as ever', () => {
    const script = new Script(true);
    script.wait(0);
    expect(script.send({ type: 'cache-read', found: undefined })).toEqual(['subscribe']);
  });
});
