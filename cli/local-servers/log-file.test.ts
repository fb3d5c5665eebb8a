import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { LogFile } from './log-file.js';

test('a log keeps its newest lines in two bounded files, across runs', () => {
  const folder = mkdtempSync(join(tmpdir(), 'controlfeed-log-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, 'log');

  for (const run of ['abc', 'de']) {
    const log = new LogFile(path, 4);
    for (const line of run) log.write(line);
  }

  expect(readFileSync(`${path}.1`, 'utf8')).toBe('c\nd\n');
  expect(readFileSync(path, 'utf8')).toBe('e\n');
});
