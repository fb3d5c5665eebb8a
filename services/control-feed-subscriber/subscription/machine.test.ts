import { describe, expect, test } from 'vitest';
import {
  GENESIS,
  nextEntry,
  positionOf,
  type Delta,
  type Position,
} from '../../../shared/feed/index.js';
import { nextWakeMs, transition } from './machine.js';
import { initialState, type Effect, type Event } from './state.js';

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
  state = initialState({ probeIntervalMs: INTERVAL_MS, maxBufferBytes: 300 });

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

  head(head: Position, { known = true } = {}): string[] {
    const answer = { ...positionOf(head), known, origin: ORIGIN };
    return this.send({ type: 'probe-answered', answer });
  }
}

function inWords(effect: Effect): string {
  switch (effect.type) {
    case 'probe':
      return effect.position ? `probe at ${effect.position.version}` : 'probe';
    case 'read-journal':
      return `read the journal after ${effect.after}`;
    case 'install':
      return effect.swap ? 'install' : 'keep what it has';
    case 'apply':
      return `apply ${effect.deltas.map(({ version }) => version).join(' ')} from the ${effect.via}`;
    case 'confirm':
      return `confirm as of ${effect.probe.sentMs}`;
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

/** Live at a position, with a new consumer whose snapshot is on the way. */
function reloadingAt(position: Position): Script {
  const script = liveAt(position);
  script.report('consumer-failed');
  script.wait(100);
  script.report('subscribed');
  return script;
}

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
      'probe',
    ]);
  });

  test("the answer about the replica's own position does not vouch for a snapshot", () => {
    const script = reloadingAt(v(3));
    expect(script.wait(INTERVAL_MS)).toEqual(['probe at 3']);
    script.snapshot(forked(4));
    expect(script.head(v(3))).toEqual(['confirm as of 1000', 'probe at 3']);
    expect(script.head(v(3))).toEqual(['confirm as of 1100', 'probe at 4']);
  });

  test('a snapshot does not replace a lost history without a quarantine', () => {
    const script = reloadingAt(v(5));
    expect(script.snapshot(forked(8))).toEqual(['probe at 5']);
    expect(script.head(forked(8), { known: false })).toContain('quarantine for fork');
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
    expect(liveAt(v(5)).stream(delta)).toEqual([`quarantine for ${reason}`, 'abandon', 'probe']);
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

describe('6. the position goes back only through a quarantine', () => {
  test('a snapshot that the replica has passed is not installed', () => {
    const script = reloadingAt(v(5));
    script.snapshot(v(4));
    expect(script.head(v(5))).toEqual(['keep what it has', 'confirm as of 100']);
    expect(script.state.track?.position.version).toBe(5);
  });

  test('a head that has gone back is a fork', () => {
    const script = liveAt(v(5));
    script.wait(INTERVAL_MS);
    expect(script.head(v(3), { known: false })[0]).toBe('quarantine for fork');
  });

  test('so is one that comes with the verdict on a snapshot', () => {
    const script = reloadingAt(v(5));
    script.snapshot(v(3));
    expect(script.head(v(3))).toContain('quarantine for fork');
  });
});
