import { expect, test, vi } from 'vitest';
import type { Exit } from '../local-servers/index.js';
import { Keeper } from './keeper.js';

function fakeProcess() {
  let die!: (exit: Exit) => void;
  const exited = new Promise<Exit>((resolve) => (die = resolve));
  const stop = vi.fn(async () => die({ code: 0, signal: null }));
  return { exited, stop, crash: () => die({ code: 1, signal: null }) };
}

type FakeProcess = ReturnType<typeof fakeProcess>;

function keep(launch: (previous: FakeProcess | undefined) => Promise<FakeProcess>) {
  const events: string[] = [];
  const ending = new AbortController();
  const keeper = new Keeper({
    launch,
    ending: ending.signal,
    onDeath: () => events.push('died'),
    onRelaunch: () => events.push('relaunched'),
    onFailedRelaunch: () => events.push('failed'),
  });
  return { keeper, ending, events };
}

test('a dead process is launched again until that works, and a stop is not a death', async () => {
  const [first, second] = [fakeProcess(), fakeProcess()];
  const launch = vi
    .fn()
    .mockResolvedValueOnce(first)
    .mockRejectedValueOnce(new Error('port in use'))
    .mockResolvedValueOnce(second);
  const { keeper, ending, events } = keep(launch);

  first.crash();
  await vi.waitUntil(() => events.includes('relaunched'), { timeout: 4000 });
  ending.abort();
  await keeper.stop();

  expect(events).toEqual(['died', 'failed', 'relaunched']);
  expect(launch.mock.calls).toEqual([[undefined], [first], [first]]);
  expect(second.stop).toHaveBeenCalledOnce();
});

test('a stop waits for a launch that is under way, and stops what it gives', async () => {
  const late = fakeProcess();
  let finishLaunch!: (process: FakeProcess) => void;
  const { keeper, ending } = keep(() => new Promise((resolve) => (finishLaunch = resolve)));

  ending.abort();
  const stopped = keeper.stop();
  finishLaunch(late);
  await stopped;

  expect(late.stop).toHaveBeenCalledOnce();
});
