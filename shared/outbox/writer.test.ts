import { setImmediate as nextTurn } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ControlfeedError, systemClock, type ErrorCode } from '../base/index.js';
import type { Change } from './change.js';
import { Writer } from './writer.js';

const failure = (code: ErrorCode) => new ControlfeedError(code, code);
const keysTo = (count: number) => Array.from({ length: count }, (_, n) => String(n));

/** `database` sees each transaction, and throws to fail it. */
function setUp(database: (keys: string[], wait: boolean) => unknown = () => undefined) {
  const time = { nowMs: 0 };
  const attempts: { keys: string[]; wait: boolean }[] = [];
  const commits: (readonly Change[])[] = [];
  const writer = new Writer(
    async (changes, wait) => {
      const keys = changes.map(({ key }) => key);
      attempts.push({ keys, wait });
      await database(keys, wait);
      commits.push(changes);
      return changes.map(({ op }) => (op === 'delete' ? 'deleted' : 'created'));
    },
    { ...systemClock, nowMs: () => time.nowMs },
  );
  /** The outcome, or the error's message if it has no code. */
  const write = (key: string, canonical = '{}'): Promise<string> =>
    writer
      .write({ op: 'put', key, actor: 'ana', record: {}, canonical })
      .catch((error: unknown) => (error instanceof ControlfeedError ? error.code : String(error)));
  const writeAll = (keys: string[]) => Promise.all(keys.map((key) => write(key)));
  return { time, attempts, commits, writer, write, writeAll };
}

function gate() {
  let open!: () => void;
  return { opened: new Promise<void>((resolve) => (open = resolve)), open };
}

test('changes that arrive together share a commit, and each gets its own outcome', async () => {
  const { attempts, writer, write } = setUp();
  const outcomes = [write('a'), writer.write({ op: 'delete', key: 'b', actor: 'bo' })];
  expect(await Promise.all(outcomes)).toEqual(['created', 'deleted']);
  expect(attempts).toEqual([{ keys: ['a', 'b'], wait: false }]);
});

test('a commit has at most 500 changes', async () => {
  const { commits, writeAll } = setUp();
  await writeAll(keysTo(1001));
  expect(commits.map(({ length }) => length)).toEqual([500, 500, 1]);
});

test('a commit takes no more changes once it has a mebibyte of UTF-8', async () => {
  const { commits, write } = setUp();
  await Promise.all(keysTo(9).map((key) => write(key, 'é'.repeat(128 * 1024))));
  expect(commits.map(({ length }) => length)).toEqual([4, 4, 1]);
});

test('good changes commit once and in order, one for each key, whatever their neighbours', async () => {
  const anyKeys = fc.array(fc.constantFrom('a', 'b', 'c', 'd', 'bad', 'bad too'), {
    size: 'medium',
  });
  await fc.assert(
    fc.asyncProperty(anyKeys, async (keys) => {
      const isBad = (key: string) => key.startsWith('bad');
      const { attempts, commits, write } = setUp((batch) => {
        if (batch.some(isBad)) throw failure('VALUE_REFUSED');
      });
      const outcomes = await Promise.all(keys.map((key, at) => write(key, String(at))));

      expect(outcomes).toEqual(keys.map((key) => (isBad(key) ? 'VALUE_REFUSED' : 'created')));
      for (const attempt of attempts) expect(new Set(attempt.keys).size).toBe(attempt.keys.length);
      for (const key of ['a', 'b', 'c', 'd']) {
        expect(commits.flat().filter((change) => change.key === key)).toMatchObject(
          keys.flatMap((other, at) => (other === key ? [{ canonical: String(at) }] : [])),
        );
      }
    }),
    { seed: 500, numRuns: 200 },
  );
});

test.each([
  [failure('ROW_REFERENCED'), 'ROW_REFERENCED'],
  [failure('TOO_LARGE'), 'TOO_LARGE'],
  [new TypeError('in amend'), 'TypeError: in amend'],
])('halving finds the one change in 256 that fails with %s', async (error, outcome) => {
  const { attempts, writeAll } = setUp((keys) => {
    if (keys.includes('77')) throw error;
  });
  expect(await writeAll(keysTo(256))).toEqual(Array(256).fill('created').with(77, outcome));
  expect(attempts).toHaveLength(1 + 2 * 8);
});

test('an outage fails all that wait with one attempt, and the next write tries again', async () => {
  const { attempts, write, writeAll } = setUp(() => {
    if (attempts.length === 1) throw failure('DATABASE_UNAVAILABLE');
  });
  expect(await writeAll(keysTo(600))).toEqual(Array(600).fill('DATABASE_UNAVAILABLE'));
  expect(attempts).toHaveLength(1);
  expect(await write('a')).toBe('created');
});

test('a change whose row is locked waits alone, and holds no one up', async () => {
  const lock = gate();
  const { attempts, write } = setUp(async (keys, wait) => {
    if (!keys.includes('locked')) return;
    if (!wait) throw failure('DATABASE_BUSY');
    await lock.opened;
  });
  const locked = write('locked');
  expect([await write('a'), await write('b')]).toEqual(['created', 'created']);
  lock.open();
  expect(await locked).toBe('created');
  expect(attempts.filter(({ wait }) => wait)).toEqual([{ keys: ['locked'], wait: true }]);
});

test('a change that keeps losing a race gets three tries of its own', async () => {
  const { attempts, write } = setUp(() => Promise.reject(failure('DUPLICATE_ROW')));
  expect(await write('a')).toBe('DUPLICATE_ROW');
  expect(attempts.map(({ wait }) => wait)).toEqual([false, true, true, true]);
});

test('four changes wait for locks at a time, and those behind them give up', async () => {
  const lock = gate();
  const { time, attempts, writeAll } = setUp((_, wait) =>
    wait ? lock.opened : Promise.reject(failure('DATABASE_BUSY')),
  );
  const outcomes = writeAll(keysTo(6));
  await nextTurn();
  expect(attempts.filter(({ wait }) => wait)).toHaveLength(4);
  time.nowMs += 3000;
  lock.open();
  expect(await outcomes).toEqual([...Array(4).fill('created'), ...Array(2).fill('DATABASE_BUSY')]);
});

test('refuses a write while 5,000 wait, and takes one again afterwards', async () => {
  const { write, writeAll } = setUp();
  expect(await writeAll(keysTo(5001))).toEqual([
    ...Array(5000).fill('created'),
    'TOO_MANY_REQUESTS',
  ]);
  expect(await write('a')).toBe('created');
});

test('a write that has waited ten seconds for a slow database is refused unwritten', async () => {
  const { time, commits, writeAll } = setUp(() => (time.nowMs += 4000));
  expect(await writeAll(Array(100).fill('hot'))).toEqual([
    ...Array(3).fill('created'),
    ...Array(97).fill('DATABASE_BUSY'),
  ]);
  expect(commits).toHaveLength(3);
});

test('halving gives up on a locked table, where every half would wait in turn', async () => {
  const { time, attempts, writeAll } = setUp(() => {
    time.nowMs += 3000;
    throw failure('DATABASE_BUSY');
  });
  expect(await writeAll(keysTo(500))).toEqual(Array(500).fill('DATABASE_BUSY'));
  expect(attempts).toHaveLength(4);
});

test('halving goes on through refused values, however long it takes', async () => {
  const { time, writeAll } = setUp(() => {
    time.nowMs += 3000;
    throw failure('VALUE_REFUSED');
  });
  expect(await writeAll(keysTo(16))).toEqual(Array(16).fill('VALUE_REFUSED'));
});
