import { execFileSync } from 'node:child_process';
import { relative } from 'node:path';
import { globSync } from 'glob';
import { expect, test } from 'vitest';

test('every test file is in exactly one suite', { timeout: 60_000 }, () => {
  const args = ['node_modules/vitest/vitest.mjs', 'list', '--filesOnly', '--json'];
  const listed: { file: string }[] = JSON.parse(execFileSync(process.execPath, args).toString());
  expect(listed.map(({ file }) => relative('.', file)).sort()).toEqual(
    globSync('{cli,services,shared,test}/**/*.test.ts').sort(),
  );
});
