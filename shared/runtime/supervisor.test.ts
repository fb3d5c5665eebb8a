import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { ControlfeedError, InvariantError, sleep, systemClock } from '../base/index.js';
import { createLog } from './log.js';
import { Supervisor } from './supervisor.js';

const HOUR_MS = 3_600_000;

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function setUp() {
  const clock = { ...systemClock, random: () => 0 };
  const logged: string[] = [];
  const log = createLog('test', 'info', { write: (line) => logged.push(JSON.parse(line).msg) });
  const onFatal = vi.fn();
  return { clock, logged, onFatal, supervisor: new Supervisor({ clock, log, onFatal }) };
}

test('retries for ever, with a backoff that stops growing and a log that stays short', async () => {
  const { clock, logged, supervisor } = setUp();
  const startsMs: number[] = [];
  supervisor.run('poll', async () => {
    startsMs.push(clock.nowMs());
    if (startsMs.length === 1100) return 'done';
    throw new Error('down');
  });
  await vi.runAllTimersAsync();

  const waitsMs = startsMs.slice(1).map((atMs, at) => atMs - startsMs[at]!);
  expect(waitsMs).toEqual([50, 100, 200, 400, 800, ...Array(1094).fill(1000)]);
  expect(logged).toEqual(Array(36).fill('poll failed, and will try again'));
});

test('a success is logged, and starts the backoff afresh', async () => {
  const { clock, logged, supervisor } = setUp();
  const script = ['down', 'down', 'refused', 'works', 'refused', 'done'];
  const startMs = clock.nowMs();
  supervisor.run('poll', async () => {
    const next = script.shift();
    if (next === 'works' || next === 'done') return next;
    throw new Error(next);
  });
  await vi.runAllTimersAsync();

  const failed = 'poll failed, and will try again';
  expect(logged).toEqual([failed, failed, 'poll works again', failed]);
  expect(clock.nowMs() - startMs).toBe(50 + 100 + 200 + 50);
});

test('reports a loop while it is stuck, and never one that fails, works or is done', async () => {
  const { clock, supervisor } = setUp();
  supervisor.run('stuck', () => sleep(clock, 90_000));
  supervisor.run('working', () => sleep(clock, 1000));
  supervisor.run('failing', () => Promise.reject(new Error('down')));
  supervisor.run('finished', async () => 'done');

  await vi.advanceTimersByTimeAsync(60_000);
  expect(supervisor.stuckLoops()).toEqual([]);
  await vi.advanceTimersByTimeAsync(1);
  expect(supervisor.stuckLoops()).toEqual(['stuck']);
  await vi.advanceTimersByTimeAsync(30_000);
  expect(supervisor.stuckLoops()).toEqual([]);
});

test.each([new InvariantError('a bug'), new ControlfeedError('SCHEMA_INCOMPATIBLE', 'too new')])(
  'does not retry what no retry can mend: %s',
  async (error) => {
    const { onFatal, supervisor } = setUp();
    const step = vi.fn().mockRejectedValue(error);
    supervisor.run('poll', step);
    await vi.advanceTimersByTimeAsync(HOUR_MS);
    expect(step).toHaveBeenCalledOnce();
    expect(onFatal.mock.calls).toEqual([[error]]);
  },
);

test('stopping cuts a backoff short, waits for a step, and does not log its failure', async () => {
  const { clock, logged, supervisor } = setUp();
  supervisor.run('failing', () => Promise.reject(new Error('down')));
  supervisor.run('slow', async (signal) => {
    await sleep(clock, 10);
    signal.throwIfAborted();
  });
  await vi.advanceTimersByTimeAsync(0);

  const stopped = vi.fn();
  void supervisor.stop().then(stopped);
  await vi.advanceTimersByTimeAsync(9);
  expect(stopped).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1);
  expect(stopped).toHaveBeenCalled();
  expect(logged).toEqual(['failing failed, and will try again']);
});
