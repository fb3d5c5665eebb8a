import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MAX_NESTING_DEPTH } from '../base/index.js';
import { MAX_KEY_BYTES, MAX_RECORD_BYTES } from './limits.js';
import { SnapshotReader, writeSnapshot, type SnapshotRow } from './snapshot.js';

const RUNS = { seed: 2000, numRuns: 300 };
const HEAD = { epoch: 2, version: 100, hash: 'ab'.repeat(32) };
const HEADER = { schemaVersion: 1, source: 's', epoch: 2, watermark: 100, hash: HEAD.hash };

const invalid = (reason = '') =>
  expect.objectContaining({ code: 'SNAPSHOT_INVALID', message: expect.stringContaining(reason) });

/** Cuts into pieces of these sizes in turn. */
function* pieces<T extends { length: number; slice(from: number, to: number): T }>(
  whole: T,
  sizes: number[],
) {
  for (let at = 0, turn = 0; at < whole.length; turn++) {
    yield whole.slice(at, (at += sizes[turn % sizes.length]!));
  }
}

function write(rows: SnapshotRow<object>[], pageSizes = [Infinity]) {
  const texts = rows.map((row) => ({ ...row, record: row.record && JSON.stringify(row.record) }));
  return buffer(writeSnapshot('s', HEAD, Readable.from(pieces(texts, pageSizes))));
}

function read(bytes: Uint8Array, chunkSizes = [Infinity]) {
  const rows: SnapshotRow<object>[] = [];
  const reader = new SnapshotReader('s', (row) => rows.push(row));
  for (const chunk of pieces(bytes, chunkSizes)) reader.push(chunk);
  return { position: reader.finish(), rows };
}

/** Any lines, under a checksum that is right. */
function sealed(lines: unknown[], count = lines.length - 1) {
  const text = lines.map((line) => `${JSON.stringify(line)}\n`).join('');
  const checksum = `sha256:${createHash('sha256').update(text).digest('hex')}`;
  return Buffer.from(`${text}${JSON.stringify({ count, checksum })}\n`);
}

const anyRecord = fc
  .dictionary(fc.string(), fc.jsonValue({ maxDepth: 2, stringUnit: 'binary' }), { maxKeys: 3 })
  .map((record): object => JSON.parse(JSON.stringify(record)));
const anyRows = fc
  .uniqueArray(
    fc.record({
      key: fc.string({ unit: 'grapheme', minLength: 1, maxLength: 4 }),
      version: fc.integer({ min: 1, max: HEAD.version }),
      record: fc.option(anyRecord, { nil: undefined }),
    }),
    { selector: ({ key }) => key },
  )
  .map((rows) => rows.sort((a, b) => Buffer.compare(Buffer.from(a.key), Buffer.from(b.key))));
const sizesUpTo = (most: number) =>
  fc.tuple(fc.array(fc.nat(most)), fc.integer({ min: 1, max: most })).map((sizes) => sizes.flat());

const row = (key: string, record: object = {}) => ({ key, version: 1, record });
const EXAMPLE = [row('A', { name: 'é😀\n' }), { key: 'B', version: 100, record: undefined }];

test('is written as the contract spells it', async () => {
  const lines = [HEADER, EXAMPLE[0], { key: 'B', version: 100, withheld: true }];
  expect(String(await write(EXAMPLE))).toBe(String(sealed(lines)));
});

test('comes back whole, whatever the pages and the chunks', async () => {
  await fc.assert(
    fc.asyncProperty(anyRows, sizesUpTo(4), sizesUpTo(200), async (rows, pages, chunks) => {
      const bytes = await write(rows, pages);
      expect(bytes.equals(await write(rows))).toBe(true);
      expect(read(bytes, chunks)).toEqual({ position: HEAD, rows });
    }),
    RUNS,
  );
});

test('is refused with any one bit flipped, or cut short anywhere', async () => {
  const bytes = await write(EXAMPLE);
  for (let at = 0; at < bytes.length; at++) {
    expect(() => read(bytes.subarray(0, at))).toThrow(invalid('cut short'));
    for (let bit = 1; bit < 256; bit <<= 1) {
      expect(() => read(bytes.with(at, bytes[at]! ^ bit))).toThrow(invalid());
    }
  }
});

test('is refused with any byte changed, or with anything after it', async () => {
  const masks = fc.integer({ min: 1, max: 255 });
  await fc.assert(
    fc.asyncProperty(anyRows, fc.nat(), masks, sizesUpTo(200), async (rows, place, mask, sizes) => {
      const bytes = await write(rows);
      const at = place % bytes.length;
      expect(() => read(bytes.with(at, bytes[at]! ^ mask), sizes)).toThrow(invalid());
      expect(() => read(Buffer.concat([bytes, bytes.subarray(0, at + 1)]), sizes)).toThrow(
        invalid('goes on after'),
      );
    }),
    RUNS,
  );
});

test('any other bytes give a named error', () => {
  const lines = fc.array(fc.jsonValue(), { minLength: 1 }).map((all) => sealed([HEADER, ...all]));
  fc.assert(
    fc.property(fc.oneof(fc.uint8Array(), lines), sizesUpTo(50), (bytes, sizes) => {
      expect(() => read(bytes, sizes)).toThrow(invalid());
    }),
    RUNS,
  );
});

test.each([
  ['schemaVersion', sealed([{ ...HEADER, schemaVersion: 2 }])],
  ['a snapshot of "other"', sealed([{ ...HEADER, source: 'other' }])],
  ['line 3: "A" is out of order', sealed([HEADER, row('A'), row('A')])],
  ['"Ａ" is out of order', sealed([HEADER, row('𝐀'), row('Ａ')])],
  ['control character', sealed([HEADER, row('A\t')])],
  ['has no version', sealed([HEADER, { ...row('A'), version: 0 }])],
  ['newer than the watermark', sealed([HEADER, { ...row('A'), version: 101 }])],
  ['has no record', sealed([HEADER, row('A', [])])],
  ['its count', sealed([HEADER, row('A')], 2)],
])('a right checksum does not excuse: %s', (reason, bytes) => {
  expect(() => read(bytes)).toThrow(invalid(reason));
});

test('a record may nest as deep as a source allows, and no deeper', () => {
  const nested = (depth: number): object => (depth === 1 ? {} : { a: nested(depth - 1) });
  const snapshot = (depth: number) => sealed([HEADER, row('A', nested(depth))]);
  expect(read(snapshot(MAX_NESTING_DEPTH)).rows).toHaveLength(1);
  expect(() => read(snapshot(MAX_NESTING_DEPTH + 1))).toThrow(invalid('nests deeper'));
});

test.each([1000, Infinity])('the longest line is the same in chunks of %d bytes', (size) => {
  const snapshot = (characters: number) =>
    sealed([HEADER, row('"'.repeat(MAX_KEY_BYTES), { a: 'é'.repeat(characters) })]);
  expect(read(snapshot(MAX_RECORD_BYTES / 2), [size]).rows).toHaveLength(1);
  expect(() => read(snapshot(0.6 * MAX_RECORD_BYTES), [size])).toThrow(invalid('longer than'));
});

test('a line that never ends is refused as it arrives', () => {
  const reader = new SnapshotReader('s', () => undefined);
  reader.push(Buffer.alloc(MAX_RECORD_BYTES, ' '));
  expect(() => reader.push(Buffer.alloc(8192, ' '))).toThrow(invalid('longer than'));
});

test.each([
  ['{"a":1}', { a: 1 }],
  [' {"a":1} ', { a: 1 }],
  ['{"a":1},"record":{"a":2}', { a: 2 }],
  ['{"a":1},"later":{"b":2}', { a: 1 }],
  ['{"a":1},"withheld":true,"x":{}', undefined],
])('a row that goes on with %s means what JSON says', (rest, record) => {
  const key = 'a key that is long';
  const text = `${JSON.stringify(HEADER)}\n{"key":"${key}","version":1,"record":${rest}}\n`;
  const rows: unknown[] = [];
  const reader = new SnapshotReader('s', (row) => rows.push(row));
  reader.push(Buffer.from(text));
  expect(rows).toEqual([{ key, version: 1, record }]);
});

test('a row that is taken unread is the row that would have been parsed', () => {
  const awkward = fc.string({
    unit: fc.constantFrom(...Array.from('ab"\\é¡\u007f\u0085\uffff😀')),
    maxLength: 3,
  });
  const keys = fc.oneof(
    fc.array(awkward, { maxLength: 3 }),
    fc.uniqueArray(awkward).map((all) => all.sort()),
  );
  const outcome = (work: () => unknown) => {
    try {
      return work();
    } catch (error: any) {
      return error.message;
    }
  };
  let taken = 0;
  fc.assert(
    fc.property(keys, fc.constantFrom(0, 1, 100, 101), (some, version) => {
      const rows = some.map((key) => ({ key, version, record: { key } }));
      const unread = () => {
        const found: unknown[] = [];
        const reader = new SnapshotReader(
          's',
          (one) => found.push(one),
          (usual) => {
            const key = usual.bytes.toString('utf8', usual.keyStart, usual.keyEnd);
            const record = JSON.parse(
              usual.bytes.toString('utf8', usual.recordStart, usual.recordEnd),
            );
            taken += 1;
            return found.push({ key, version: usual.version, record }) > 0;
          },
        );
        reader.push(sealed([HEADER, ...rows]));
        return { position: reader.finish(), rows: found };
      };
      // With its fields in another order, no line is a usual one.
      const reordered = rows.map(({ key, record }) => ({ version, key, record }));
      expect(outcome(unread)).toEqual(outcome(() => read(sealed([HEADER, ...reordered]))));
    }),
    { ...RUNS, numRuns: 3000 },
  );
  expect(taken).toBeGreaterThan(100);
});
