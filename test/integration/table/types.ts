import { test } from 'vitest';
import { z } from 'zod';
import { TestDatabase, type DatabaseKind } from '../../support/databases.js';
import { isMySql } from '../../support/table-rig.js';
import { range } from '../../support/wait.js';
import { exercise } from './exercise.js';
import { specimensFor, type Specimen } from './specimens.js';

const counter = (length: number): Specimen => ({
  type: 'integer',
  schema: z.int(),
  values: range(length).map((n) => [String(n), n]),
});

/** Each database has a file of its own, so that the two run side by side. */
export function testEachType(kind: DatabaseKind) {
  const titled = specimensFor(kind, false).map(
    (specimen, at) => [`${at}, ${specimen.type}`, specimen] as const,
  );

  test.for(titled)('type %s is exact, as a column and as a key', async ([, specimen], { skip }) => {
    const here = specimensFor(
      kind,
      kind === 'mariadb' && (await isMySql(await TestDatabase.create(kind))),
    );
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
}
