import { strictEqual } from 'node:assert';
import { request } from 'undici';
import { STREAM_RETENTION } from '../../shared/feed/index.js';
import { arrivalRate, commitStocks } from './load.js';
import type { Rig } from './rig.js';

/** Also gives the drain rate of the last `timed` rows. */
export async function sourceOf(rig: Rig, records: number, timed: number) {
  const publisher = await rig.publisher('postgres', STREAM_RETENTION);
  let drainRate = 0;
  for (let at = 0; at < records; at += timed) {
    await commitStocks(publisher, at, at + timed);
    drainRate = await arrivalRate(rig, publisher.stream.name, at, at + timed);
  }
  await publisher.database.query('VACUUM ANALYZE');
  await publisher.service.stop();
  return { ...publisher, service: await publisher.start(), records, drainRate };
}
export type Source = Awaited<ReturnType<typeof sourceOf>>;

export async function download({ service, records }: Source) {
  const { body } = await request(`${service.url}/feeds/security/snapshot`);
  let tail = Buffer.alloc(0);
  for await (const chunk of body) tail = Buffer.concat([tail, chunk.subarray(-200)]).subarray(-200);
  strictEqual(JSON.parse(tail.toString().trimEnd().split('\n').at(-1)!).count, records);
}

/** It moves the head and changes no record. */
export function bumpEpoch({ service }: Source) {
  return service.ok('POST', '/feeds/security/epoch', { reason: 'a benchmark' });
}
