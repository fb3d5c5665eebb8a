import { randomBytes } from 'node:crypto';
import { mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Spool } from './spool.js';

async function create() {
  const spool = await Spool.create();
  onTestFinished(() => spool.close(new Error('the test has ended')));
  return spool;
}

test('every reader gets every byte, whenever it starts', async () => {
  const spool = await create();
  const parts = [0, 1, 200_000, 0, 65_536].map((size) => randomBytes(size));
  const readers = [];
  for (const part of parts) {
    readers.push(buffer(spool.read()));
    await spool.append(part);
  }
  spool.complete();
  readers.push(buffer(spool.read()));
  for (const read of await Promise.all(readers)) {
    expect(read.equals(Buffer.concat(parts))).toBe(true);
  }
});

test('a reader holds one small piece at a time, and does not hold the writer up', async () => {
  const spool = await create();
  const first = spool.read().next();
  await spool.append(Buffer.alloc(1_000_000));
  expect((await first).value).toHaveLength(65_536);
  await spool.append(Buffer.alloc(1_000_000));
});

test('closing fails the writer and unfinished readers, so that a part never passes for all', async () => {
  const spool = await create();
  await spool.append(Buffer.from('part'));
  const reader = spool.read();
  await reader.next();
  const waiting = reader.next().catch(String);

  await spool.close(new Error('lost'));
  spool.complete();
  expect(await waiting).toBe('Error: lost');
  await expect(spool.append(Buffer.from('more'))).rejects.toThrow('lost');
  await expect(buffer(spool.read())).rejects.toThrow('lost');
});

test('the file has no name that a crash could leave behind', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'controlfeed-spool-'));
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await rm(folder, { recursive: true });
  });
  vi.stubEnv('TMPDIR', folder);
  await (await create()).append(Buffer.from('secret'));
  expect(await readdir(folder)).toEqual([]);
});
