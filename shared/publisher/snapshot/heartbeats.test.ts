import { expect, test } from 'vitest';
import { withHeartbeats } from './heartbeats.js';

async function* only(chunk: Promise<string>) {
  yield Buffer.from(await chunk);
}

test('a wait gets a heartbeat only after progress', async () => {
  let asked = 0;
  let send: (text: string) => void;
  const chunk = new Promise<string>((resolve) => (send = resolve));
  // It is asked once as each wait begins, and again after each second.
  const stuck = () => ((asked += 1) === 3 && send('late'), 0);
  const silent = withHeartbeats(Promise.resolve(only(chunk)), stuck);
  expect(String((await silent.next()).value)).toBe('late');
  expect((await silent.next()).done).toBe(true);

  const queued = withHeartbeats(new Promise(() => {}), () => (asked += 1));
  expect((await queued.next()).value).toEqual(Uint8Array.of(0x0d));
});

test('a failure to open is passed on', async () => {
  await expect(withHeartbeats(Promise.reject(new Error('no')), () => 0).next()).rejects.toThrow(
    'no',
  );
});
