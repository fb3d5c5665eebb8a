import { expect, test } from 'vitest';
import { describeLogLine } from './log-line.js';

const describe = (fields: object) =>
  describeLogLine('refdata', JSON.stringify({ time: 'now', service: 'refdata', ...fields }));

test('routine lines are not shown', () => {
  expect(describe({ level: 'info', msg: 'listening' })).toBeUndefined();
});

test('a warning shows its source, its cause and its other fields', () => {
  const error = { code: 'TIMEOUT', message: 'no answer' };
  expect(describe({ level: 'warn', source: 'security', msg: 'relay failed', error, at: 7 })).toBe(
    '[refdata] warn: security: relay failed: no answer (code=TIMEOUT, at=7)',
  );
});

test('control characters in a field do not reach the terminal', () => {
  expect(describe({ level: 'error', msg: 'bad\u001b[2J\nkey' })).toBe(
    '[refdata] error: bad [2J key',
  );
});

test('a line that is not a log record is shown as it is', () => {
  expect(describeLogLine('account', 'PORT: not a number')).toBe('[account] PORT: not a number');
});
