import { getEventListeners } from 'node:events';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { systemClock, Wakeup, withDeadline } from './clock.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => {
  expect(vi.getTimerCount()).toBe(0);
  vi.useRealTimers();
});

describe('a wake-up', () => {
  test('ends a wait', async () => {
    const wakeup = new Wakeup(systemClock);
    const waiting = wakeup.wait(1000);
    wakeup.wake();
    expect(await waiting).toBe(true);
  });

  test('is remembered for one wait, however often it came', async () => {
    const wakeup = new Wakeup(systemClock);
    wakeup.wake();
    wakeup.wake();
    expect(await wakeup.wait(1000)).toBe(true);

    const ended = vi.fn();
    void wakeup.wait(1000).then(ended);
    await vi.advanceTimersByTimeAsync(999);
    expect(ended).not.toHaveBeenCalled();
    await vi.advanceTimersByTimeAsync(1);
    expect(ended).toHaveBeenCalledWith(false);
  });

  test('is not what an abort reports, and no listener stays behind', async () => {
    const wakeup = new Wakeup(systemClock);
    const [lasting, aborted] = [new AbortController(), new AbortController()];
    const waiting = wakeup.wait(1000, lasting.signal, aborted.signal);
    aborted.abort();
    expect(await waiting).toBe(false);
    expect(await wakeup.wait(1000, aborted.signal)).toBe(false);
    expect(getEventListeners(lasting.signal, 'abort')).toEqual([]);
  });
});

describe('a deadline', () => {
  const late = () => new Error('late');

  test('passes on the outcome of work that is in time', async () => {
    expect(await withDeadline(Promise.resolve(1), 1000, late)).toBe(1);
    await expect(withDeadline(Promise.reject(new Error('own')), 1000, late)).rejects.toThrow('own');
  });

  test('rejects work that hangs', async () => {
    const outcome = withDeadline(new Promise(() => undefined), 1000, late).catch(String);
    await vi.advanceTimersByTimeAsync(1000);
    expect(await outcome).toBe('Error: late');
  });
});
