import { expect, test } from 'vitest';
import { follows, GENESIS, nextEntry } from './chain.js';

const by = { time: new Date(0), actor: 'ana' };
const record = '{"companyName":"International Business Machines","ticker":"IBM"}';
const put = nextEntry(GENESIS, { op: 'put', key: 'IBM', record, ...by });
const deleted = nextEntry(put, { op: 'delete', key: 'É', record: undefined, ...by });
const epoch = nextEntry(deleted, { op: 'epoch', key: '', record: undefined, ...by }, 2);

// Worked out in a shell: printf '%064d\n1\n1\nput\nIBM\n%s' 0 "$digest" | sha256sum, and so on.
test('hashes are what another program would work out', () => {
  expect([put, deleted, epoch]).toMatchObject([
    {
      digest: 'ae309584561fd0ee1c2f9bc4e306c4602d7db7bdff173273b267dcf036868360',
      hash: 'a3ba7205be52510fd53a1ca89c30be25b065d6c1e53bcadce9f4ad74a0cbd160',
    },
    { digest: '', hash: 'b899270f4f9892344041f55230dfe49b49d62331a5b7542ec8e213c107cf6af6' },
    { version: 3, hash: 'f85b213e3230f15376f605b574676d400c9c00ee05dc412aaa45274d6867bbab' },
  ]);
});

test('the time and the actor are outside the chain', () => {
  expect(nextEntry(GENESIS, { ...put, time: new Date(1), actor: 'bo' }).hash).toBe(put.hash);
});

test('an entry follows only the one before it', () => {
  expect([GENESIS, put, deleted, epoch].map((previous) => follows(previous, epoch))).toEqual([
    false,
    false,
    true,
    false,
  ]);
});

test.each([{ epoch: 2 }, { version: 2 }, { op: 'skip' as const }, { key: 'IBN' }, { digest: '' }])(
  'an entry changed to %j no longer links',
  (change) => expect(follows(GENESIS, { ...put, ...change })).toBe(false),
);
