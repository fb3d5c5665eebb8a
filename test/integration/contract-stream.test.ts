import { describe, expect, onTestFinished, test } from 'vitest';
import { realStream, simulatedStream, type StreamRig } from '../simulation/contract/streams.js';

const text = (bytes: Uint8Array | undefined) => bytes && new TextDecoder().decode(bytes);

async function tailOf({ writer }: StreamRig) {
  const { sequence, message } = await writer.tail();
  return [sequence, text(message)];
}

async function contentsOf(rig: StreamRig) {
  const { sequence } = await rig.writer.tail();
  const reads = Array.from({ length: sequence }, (_, at) => rig.writer.read(at + 1));
  return (await Promise.all(reads)).map(text);
}

async function subscribe({ reader }: StreamRig) {
  const ending = new AbortController();
  onTestFinished(() => ending.abort());
  const seen = { messages: [] as unknown[], losses: 0, end: () => ending.abort() };
  await reader.subscribe(
    {
      onMessages: (messages) => seen.messages.push(...messages.map(text)),
      onLost: () => (seen.losses += 1),
    },
    ending.signal,
  );
  return seen;
}

async function until({ sleep }: StreamRig, holds: () => boolean) {
  for (let waitedMs = 0; !holds(); waitedMs += 10) {
    expect(waitedMs).toBeLessThan(10_000);
    await sleep(10);
  }
}

describe.for([
  ['the simulation', simulatedStream],
  ['NATS', realStream],
] as const)('the stream of %s', ([, open]) => {
  async function holding(...messages: string[]) {
    const rig = await open();
    await rig.writer.tail();
    await rig.writer.publish(0, messages);
    return rig;
  }

  test('refuses everything until reading its tail has created it', async () => {
    const rig = await open();
    const unavailable = { code: 'BROKER_UNAVAILABLE' };

    await expect(rig.writer.publish(0, ['a'])).rejects.toMatchObject(unavailable);
    await expect(rig.writer.read(1)).rejects.toMatchObject(unavailable);
    await expect(subscribe(rig)).rejects.toMatchObject(unavailable);
    expect(await tailOf(rig)).toEqual([0, undefined]);
  });

  test('stores a batch in order', async () => {
    const rig = await holding('a');

    expect(await rig.writer.publish(1, ['b', 'c', 'd'])).toEqual({ first: true, last: true });
    expect(await contentsOf(rig)).toEqual(['a', 'b', 'c', 'd']);
    expect(await tailOf(rig)).toEqual([4, 'd']);
    expect(await rig.writer.read(5)).toBeUndefined();
  });

  test('stores nothing of a batch that is repeated, or that starts past the end', async () => {
    const rig = await holding('a', 'b', 'c');
    const refused = { first: false, last: false };

    expect(await rig.writer.publish(0, ['a', 'b', 'c'])).toEqual(refused);
    expect(await rig.writer.publish(4, ['e', 'f', 'g'])).toEqual(refused);
    expect(await contentsOf(rig)).toEqual(['a', 'b', 'c']);
  });

  test('stores the rest of a batch whose first place a foreign writer took', async () => {
    const rig = await holding();
    await rig.publishForeign('junk');

    expect(await rig.writer.publish(0, ['a', 'b', 'c'])).toEqual({ first: false, last: true });
    expect(await contentsOf(rig)).toEqual(['junk', 'b', 'c']);
  });

  test('stores each message once when rivals send the same batch', async () => {
    const rig = await holding();
    const batch = Array.from({ length: 50 }, (_, at) => `message ${at}`);

    const outcomes = await Promise.all([rig.writer.publish(0, batch), rig.rival.publish(0, batch)]);

    expect(outcomes.filter(({ first }) => first)).toHaveLength(1);
    expect(outcomes.filter(({ last }) => last)).toHaveLength(1);
    expect(await contentsOf(rig)).toEqual(batch);
  });

  test('keeps its sequence through a purge, and takes the same messages again', async () => {
    const rig = await holding('a', 'b');
    await rig.purge();

    expect(await tailOf(rig)).toEqual([2, undefined]);
    await rig.writer.publish(2, ['a', 'b']);
    expect(await contentsOf(rig)).toEqual([undefined, undefined, 'a', 'b']);
  });

  test('gives a consumer only what comes after it, in order, and through a purge', async () => {
    const rig = await holding('before');
    const seen = await subscribe(rig);

    await rig.writer.publish(1, ['a', 'b', 'c']);
    await until(rig, () => seen.messages.length === 3);
    await rig.purge();
    await rig.writer.publish(4, ['d']);
    await until(rig, () => seen.messages.length === 4);

    expect(seen).toMatchObject({ messages: ['a', 'b', 'c', 'd'], losses: 0 });
  });

  test('tells a consumer nothing once it has been ended', async () => {
    const rig = await holding();
    const [ended, other] = [await subscribe(rig), await subscribe(rig)];

    ended.end();
    await rig.writer.publish(0, ['a']);
    await until(rig, () => other.messages.length === 1);

    expect(ended).toMatchObject({ messages: [], losses: 0 });
  });

  test('keeps an idle consumer, loses it when deleted, and then starts from nothing', async () => {
    const rig = await holding('a');
    const old = await subscribe(rig);
    await rig.sleep(3000);
    expect(old.losses).toBe(0);

    await rig.deleteStream();
    expect(await tailOf(rig)).toEqual([0, undefined]);
    await rig.writer.publish(0, ['b', 'c']);
    await until(rig, () => old.losses > 0);

    expect(old).toMatchObject({ messages: [], losses: 1 });
  });
});
