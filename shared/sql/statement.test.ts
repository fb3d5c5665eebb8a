import { expect, test } from 'vitest';
import { mysql } from './mysql/dialect.js';
import { postgres } from './postgres/dialect.js';
import { identifier, list, sql, tuples } from './statement.js';

test.each([
  [postgres, 'INSERT INTO "a""b`c" VALUES ($1, $2), ($3, $4) IF x = $5 AND y'],
  [mysql, 'INSERT INTO `a"b``c` VALUES (?, ?), (?, ?) IF x = ? AND y'],
])('values stay apart from the text, in order, through any nesting (%#)', (dialect, text) => {
  const rows = tuples([
    ["O'Neil?", null],
    [0, false],
  ]);
  const condition = list([sql`x = ${'$1'}`, sql`y`], ' AND ');
  const statement = sql`INSERT INTO ${identifier('a"b`c')} VALUES ${rows} IF ${condition}`;
  expect(statement.render(dialect)).toEqual({ text, values: ["O'Neil?", null, 0, false, '$1'] });
});
