import { existsSync } from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { identify } from '../../cli/local-servers/process/table.js';
import { startProgram } from '../deploy/chart/program.js';
import { signalOwn } from '../support/signal.js';

function watch(script: string, env: Record<string, string> = {}) {
  const args = ['scripts/watch-suite.js', 'sh', '-c', script];
  const watcher = startProgram(process.execPath, args, {
    env: { ...process.env, SUITE_LINGER_MS: '0', ...env },
  });
  onTestFinished(async () => {
    await watcher.stop('SIGTERM');
  });
  return watcher.exited;
}

describe.runIf(process.platform === 'linux')('a watched suite', { timeout: 60_000 }, () => {
  test('keeps its exit code, and leaves no files', async () => {
    const { code, stdout, stderr } = await watch('touch "$TMPDIR/left"; echo "$TMPDIR"; exit 3');
    expect([code, existsSync(stdout.trim())]).toEqual([3, false]);
    expect(stderr).toMatch(/^The suite took \d+ s, and at most \d+ MB of memory.*\n$/);
  });

  test.for([
    ['is orphaned at once', '(setsid sleep 600 >/dev/null 2>&1 & echo $!)'],
    ['has an environment of its own', 'env -i sleep 600 >/dev/null 2>&1 & echo $!; sleep 3'],
  ])('fails for a process that outlives it and %s, and ends that alone', async ([, script]) => {
    const bystander = startProgram('sleep', ['600']);
    onTestFinished(async () => {
      await bystander.stop();
    });
    const { code, stdout, stderr } = await watch(script!);
    expect([code, stderr]).toEqual([1, expect.stringContaining(`left process ${Number(stdout)} `)]);
    await vi.waitFor(() => expect(identify(Number(stdout))).toBeUndefined(), 30_000);
    expect(identify(bystander.child.pid!)).toBeDefined();
  });

  test.for([
    ['SUITE_MAX_PROCESSES', 'processes', 'sleep 600 & sleep 600 & sleep 600'],
    ['SUITE_MAX_DISK_MB', 'MB of disk', 'head -c 4000000 /dev/urandom >"$TMPDIR/big"; sleep 600'],
    ['SUITE_MAX_MEMORY_MB', 'MB of memory', 'node -e "setInterval(() => 0, 1000)"'],
  ])('is stopped when it passes %s', async ([setting, what, script]) => {
    const { code, stderr } = await watch(script!, { [setting!]: '2' });
    expect([code, stderr]).toEqual([1, expect.stringContaining(`${what}, and may use 2\n`)]);
  });
});

test('a test may signal only what it started', () => {
  const kill = vi.spyOn(process, 'kill').mockReturnValue(true);
  const own = startProgram('sleep', ['600']);
  onTestFinished(async () => {
    kill.mockRestore();
    await own.stop();
  });
  for (const pid of [process.ppid, process.pid, 1, 0, -1, NaN])
    expect(() => signalOwn(pid, 0)).toThrow('was not started by this test');
  signalOwn(own.child.pid!, 0);
  expect(kill.mock.calls).toEqual([[own.child.pid, 0]]);
});
