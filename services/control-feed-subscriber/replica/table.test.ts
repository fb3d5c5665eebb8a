import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Held } from './held.js';
import { Table } from './table.js';

const KEYS = ['a', 'b', 'c', 'd', 'e', 'f', 'é', '__proto__'];
const asMap = (entries: Iterable<[string, Held<any>]>) => new Map(entries);

test('it reads the same whether a key is an object, packed or hot', () => {
  const record = fc
    .dictionary(fc.string(), fc.jsonValue())
    .map((value) => JSON.parse(JSON.stringify(value)));
  const held = fc.oneof(
    { weight: 4, arbitrary: fc.record({ version: fc.nat(), record }, { noNullPrototype: true }) },
    { weight: 1, arbitrary: fc.constant({ version: 1, record: undefined }) },
    { weight: 1, arbitrary: fc.constant({ version: 2, record: {}, terms: ['x'] }) },
    { weight: 2, arbitrary: fc.constant(undefined) },
  );
  const step = fc.tuple(fc.constantFrom(...KEYS), held, fc.subarray(KEYS));
  fc.assert(
    fc.property(
      fc.nat(3),
      fc.array(step, { minLength: 30, maxLength: 60 }),
      (maxObjects, steps) => {
        const [table, oracle] = [
          new Table<any>({ maxObjects, maxHotKeys: 2 }),
          new Map<string, Held<any>>(),
        ];
        const keysWhere = (holds: (one: Held<any>) => boolean) =>
          [...oracle].flatMap(([key, one]) => (holds(one) ? [key] : [])).sort();
        for (const [key, next, reads] of steps) {
          const [copy, before] = [table.copy(), new Map(oracle)];
          table.set(key, next);
          if (next === undefined) oracle.delete(key);
          else oracle.set(key, next);

          for (const read of reads)
            expect([table.has(read), table.get(read)]).toEqual([
              oracle.has(read),
              oracle.get(read),
            ]);
          expect([asMap(copy), asMap(table.entries())]).toEqual([before, oracle]);
          expect([...table.keys()].sort()).toEqual(keysWhere(() => true));
          const withheld = keysWhere((one) => one.record === undefined);
          expect([table.withheldKeys().sort(), table.withheld, table.present]).toEqual([
            withheld,
            withheld.length,
            oracle.size - withheld.length,
          ]);
          expect([...table.keysBy(0, 'x')].sort()).toEqual(
            keysWhere((one) => one.terms !== undefined),
          );
        }
      },
    ),
    { numRuns: 50 },
  );
});

test('a packed record is frozen all the way down, and is parsed once while it is hot', () => {
  const table = new Table<any>({ maxObjects: 0, maxHotKeys: 2 });
  const given = { tags: [{ a: 1 }] };
  for (const key of KEYS) table.set(key, { version: 1, record: given });
  const [hot, cold] = [table.get('a')!.record, table.get('b')!.record];
  expect(hot).not.toBe(given);
  expect(Object.isFrozen(hot.tags[0])).toBe(true);
  for (const key of KEYS.slice(2)) {
    table.get(key);
    expect(table.get('a')!.record).toBe(hot);
  }
  expect(table.get('b')!.record).not.toBe(cold);
});
