import { DiscardPolicy, nanos, RetentionPolicy, StorageType, type StreamConfig } from 'nats';
import { describe, expect, test } from 'vitest';
import { JetStreamWriter } from '../../shared/jetstream/index.js';
import { checkStreamConfig } from '../../shared/jetstream/stream-config.js';
import { streamOf } from '../support/broker.js';
import { embeddedReplicas, testBroker } from '../support/embedded.js';
import { httpProxy } from '../support/proxies.js';
import { Site, type Copy } from '../support/site.js';
import { eventually, range } from '../support/wait.js';

type Settings = (subject: string) => Partial<StreamConfig>;

async function siteWithStream(settings: Settings) {
  const site = await Site.create('postgres', { env: { SEED: 'false' } });
  const stream = await streamOf(site);
  const { name, subject, manager } = stream;
  const { sealed, ...config } = { name, subjects: [subject], ...settings(subject) };
  await manager.streams.add(config);
  if (sealed) await manager.streams.update(name, { sealed } as object);
  return { site, stream, config: (await stream.info()).config };
}

/** A write reaches a replica by the stream. The journal fallback is made to find nothing. */
async function expectCarriesFeed(site: Site, refdata: Copy) {
  const proxy = await httpProxy(refdata.url);
  proxy.rewrite = ({ url }, answer) => (url!.includes('/journal') ? '{"entries":[]}' : answer);
  const env = { ...site.env, REFERENCE_DATA_URL: proxy.url };
  const { replica, subscriber } = embeddedReplicas(env)('one');
  await eventually(() => expect(subscriber.isStreaming && replica.isReady).toBe(true));
  await refdata.putStock('IBM', 'Carried');
  await eventually(() => expect(replica.get('IBM')).toMatchObject({ companyName: 'Carried' }));
  expect(subscriber.counts.deltas.stream).toBe(1);
  expect(subscriber.quarantines).toBe(0);
  await eventually(async () => expect(await refdata.metric('relay_up')).toBe(1));
  return replica;
}

describe('a stream that can work is used as it is', () => {
  test.each<[string, Settings]>([
    ['no limits', () => ({})],
    ['memory storage', () => ({ storage: StorageType.Memory })],
    ['max_age', () => ({ max_age: nanos(3_600_000) })],
    ['room for one message', () => ({ max_msgs_per_subject: 1 })],
    ['discard new and nothing to fill', () => ({ discard: DiscardPolicy.New })],
    ['a * in its subject', (subject) => ({ subjects: [subject.replace('deltas', '*')] })],
    ['a > in its subject', (subject) => ({ subjects: [subject.replace('deltas', '>')] })],
  ])('with %s', async (_, settings) => {
    const { site, stream, config } = await siteWithStream(settings);
    await expectCarriesFeed(site, await site.start('refdata'));
    expect((await stream.info()).config).toEqual(config);
  });

  test('with a max_age that has emptied it', async () => {
    const { site, stream } = await siteWithStream(() => ({
      max_age: nanos(500),
      duplicate_window: nanos(100),
    }));
    const refdata = await site.start('refdata');
    await refdata.putStock('OLD', 'Expires');
    await eventually(async () => expect((await stream.info()).state.first_seq).toBeGreaterThan(1));
    const replica = await expectCarriesFeed(site, refdata);
    expect(replica.current().present).toBe(2);
    expect(await refdata.head()).toMatchObject({ epoch: 1, version: 2 });
  });

  test("with TraderX's own deltas in it", async () => {
    const { site, stream, config } = await siteWithStream(() => ({}));
    const old = range(3).map((n) => ({ epoch: 7, version: n + 1, ticker: 'X', companyName: 'x' }));
    for (const delta of old) await stream.publish(delta);

    const refdata = await site.start('refdata');
    const replica = await expectCarriesFeed(site, refdata);
    expect(replica.get('X')).toBeUndefined();
    expect(await stream.messages()).toMatchObject([...old, { epoch: 1, version: 1, key: 'IBM' }]);
    expect((await stream.info()).config).toEqual(config);
  });
});

describe('a stream that cannot work is refused by name, and writes still commit', () => {
  async function expectRefused(site: Site, fault: string) {
    const refdata = await site.start('refdata');
    await eventually(() => expect(refdata.log).toContain(`"STREAM_UNUSABLE","message":"${fault}`));
    await refdata.putStock('HPQ', 'Waiting');
    expect(await refdata.head()).toMatchObject({ version: 1 });
    expect(await refdata.metric('relay_up')).toBe(0);
    return refdata;
  }

  test.each<[string, Settings]>([
    ['it is sealed', () => ({ sealed: true })],
    ['it is a mirror', () => ({ subjects: [], mirror: { name: 'ABSENT' } })],
    ['it has sources', () => ({ sources: [{ name: 'ABSENT' }] })],
    ['its subjects do not include', (subject) => ({ subjects: [`${subject}.>`] })],
    ['its retention is workqueue', () => ({ retention: RetentionPolicy.Workqueue })],
    ['its retention is interest', () => ({ retention: RetentionPolicy.Interest })],
    ['it has no_ack', () => ({ no_ack: true })],
    ['its discard policy is new', () => ({ discard: DiscardPolicy.New, max_msgs: 10 })],
    ['its max_msg_size is 1024', () => ({ max_msg_size: 1024 })],
    ['its max_bytes is 4096', () => ({ max_bytes: 4096 })],
  ])('when %s', async (fault, settings) => {
    const { site, stream, config } = await siteWithStream(settings);
    await expectRefused(site, `the stream ${stream.name} cannot carry a feed: ${fault}`);
    expect(await stream.info()).toMatchObject({ config, state: { messages: 0 } });
  });

  // NATS 2.9 has no such setting, so no server is asked to make this one.
  test('when it has a subject_transform', async () => {
    const { stream, config } = await siteWithStream(() => ({}));
    const address = { stream: stream.name, subject: stream.subject };
    const subject_transform = { src: '>', dest: 'moved.>' };
    expect(() => checkStreamConfig(address, { ...config, subject_transform })).toThrow(
      'it has a subject_transform',
    );
  });

  test('when another stream holds its subject, until that one goes', async () => {
    const site = await Site.create('postgres', { env: { SEED: 'false' } });
    const stream = await streamOf(site);
    const { streams } = stream.manager;
    const rival = `${stream.name}_AUDIT`;
    await streams.add({ name: rival, subjects: [`${site.env.CONTROLFEED_NAMESPACE}.>`] });

    const fault = `the stream ${stream.name} cannot be made for ${stream.subject}: `;
    const refdata = await expectRefused(site, `${fault}the stream ${rival} holds that subject`);
    expect((await streams.info(rival)).state.messages).toBe(0);

    await streams.delete(rival);
    await eventually(async () => expect(await stream.last()).toMatchObject({ key: 'HPQ' }));
    await expectCarriesFeed(site, refdata);
  });
});

test('a batch that fails half way leaves no failure unhandled, which would end the process', async () => {
  const site = await Site.create('postgres');
  const writer = new JetStreamWriter(testBroker(site.env), 'security');
  // With no stream, the first message fails too, after the second has been refused for its size.
  await expect(writer.publish(0, ['{}', 'x'.repeat(2 ** 21), '{}'])).rejects.toThrow(/PAYLOAD/);
  expect(await writer.tail()).toEqual({ sequence: 0, message: undefined });
});
