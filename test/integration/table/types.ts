import { test } from 'vitest';
import { z } from 'zod';
import { batchesOf } from '../../../shared/base/index.js';
import { TestDatabase, type DatabaseKind } from '../../support/databases.js';
import { range } from '../../support/wait.js';
import { exerciseTriggers } from './exercise-triggers.js';
import { exercise } from './exercise.js';
import { specimensFor, UNFIT, type Specimen } from './specimens.js';

const counter = (length: number): Specimen => ({
  type: 'integer',
  schema: z.int(),
  values: range(length).map((n) => [String(n), n]),
});

/** Those that the running server has. */
async function specimensHere(kind: DatabaseKind) {
  const isMySql = kind === 'mariadb' && (await (await TestDatabase.create(kind)).isMySql());
  return specimensFor(kind, isMySql);
}

/** Each database has a file of its own, so that the two run side by side. */
export function testEachType(kind: DatabaseKind) {
  const titled = specimensFor(kind, false).map(
    (specimen, at) => [`${at}, ${specimen.type}`, specimen] as const,
  );

  test.for(titled)('type %s is exact, as a column and as a key', async ([, specimen], { skip }) => {
    const here = await specimensHere(kind);
    skip(!here.includes(specimen), 'this server lacks the type');
    const { length } = specimen.values;
    const common = { isIndexed: true, hasNulls: false };
    await exercise(kind, {
      ...common,
      keys: [counter(length + 1)],
      columns: [specimen],
      rows: [...range(length).map((n) => [n, n]), [length, null]],
    });
    if (specimen.isNoKey) return;
    await exercise(kind, {
      ...common,
      keys: [specimen],
      columns: [counter(length)],
      rows: range(length).map((n) => [n, n]),
    });
  });

  // Several types to a table. A value that is unfit has a row to itself, so that it hides no other.
  test('a trigger gives each type as a first start does, as a column and as a key', async () => {
    const here = await specimensHere(kind);
    const common = { isIndexed: true, hasNulls: false };
    for (const columns of batchesOf(here, 12)) {
      const picks = columns.flatMap(({ values }, at) =>
        values.map((_, n) => columns.map((_, other) => (other === at ? n : null))),
      );
      const rows = picks.map((row, n) => [n, ...row]);
      await exerciseTriggers(kind, { ...common, keys: [counter(rows.length)], columns, rows });
    }
    for (const keys of batchesOf(
      here.filter(({ isNoKey }) => !isNoKey),
      3,
    )) {
      const usual = keys.map(({ values }) => values.findIndex(([, value]) => value !== UNFIT));
      const picks = keys.flatMap(({ values }, at) =>
        range(values.length).flatMap((n) => (at > 0 && n === usual[at] ? [] : [usual.with(at, n)])),
      );
      const rows = picks.map((row, n) => [...row, n]);
      await exerciseTriggers(kind, { ...common, keys, columns: [counter(rows.length)], rows });
    }
  });
}
