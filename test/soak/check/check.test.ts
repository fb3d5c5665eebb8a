import { expect, it } from 'vitest';
import type { Round } from '../history.js';
import { checkHistory } from './check.js';
import { Story } from './story.js';

function roundOf(faults: number, recoveryMs: number): Round {
  const fault = { kind: 'cut', target: 'all to nats', startMs: 0, endMs: 0 };
  return { faults: Array.from({ length: faults }, () => fault), recoveryMs, slowest: 'nothing' };
}

function gapsOf({ history }: Story) {
  const gaps = [...checkHistory(history)].filter(({ rule }) => rule === 'vacuous');
  return gaps.map(({ evidence }) => evidence);
}

it('fails a recovery of 10 s', () => {
  const story = new Story();
  story.history.rounds.push(roundOf(1, 9999));
  expect(story.broken).toEqual([]);
  story.history.rounds.push(roundOf(1, 10_000));
  expect(story.broken).toEqual(['slow-recovery']);
});

it('fails a run in which a process ended by itself', () => {
  const story = new Story();
  story.history.incidents.push('account-1 exited with code 1, unasked');
  expect(story.broken).toEqual(['incident']);
});

it('counts only acknowledged writes and served reads as work done', () => {
  const story = new Story();
  const gaps = [
    'no REST write to security was acknowledged',
    'no sync read of security found a record',
  ];
  story.write([1, 2], { outcome: 'unknown' });
  story.read([3, 4], 0, { kind: 'sync', status: 503 });
  expect(gapsOf(story)).toEqual(expect.arrayContaining(gaps));

  story.journal(story.write([5, 6]));
  story.read([7, 8], 1, { kind: 'sync' });
  for (const gap of gaps) expect(gapsOf(story)).not.toContain(gap);
});

it('asks 100 faults of a 10-minute run', () => {
  const story = new Story();
  story.history.minutes = 10;
  story.history.rounds.push(roundOf(99, 1));
  expect(gapsOf(story)).toContain('99 faults were injected, and 100 are needed');
  story.history.rounds.push(roundOf(1, 1));
  expect(gapsOf(story).join()).not.toContain('faults');
});
