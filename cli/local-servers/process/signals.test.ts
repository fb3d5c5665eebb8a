import { readFileSync } from 'node:fs';
import { globSync } from 'glob';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Child } from './child.js';
import { killTree, signalProcess } from './signals.js';
import { identify, isAlive, processTable } from './table.js';

/** While this is in place, no signal is sent. */
function spyOnKill() {
  const kill = vi.spyOn(process, 'kill').mockReturnValue(true);
  onTestFinished(() => kill.mockRestore());
  return kill;
}

async function startFamily() {
  const script = 'sleep 600 & echo forked; wait';
  const parent = await Child.start({ path: '/bin/sh', env: process.env }, ['-c', script]);
  onTestFinished(() => parent.kill());
  await vi.waitUntil(() => parent.tail.includes('forked'), { timeout: 30_000 });
  return { parent, child: processTable().find((row) => row.parent === parent.pid)! };
}

test('one function sends every signal', () => {
  const sources = globSync('cli/**/*.ts', { ignore: '**/*.test.ts' });
  const senders = sources.flatMap((file) =>
    [...readFileSync(file, 'utf8').matchAll(/process\.kill\b|\.kill\([^)]/g)].map(() => file),
  );
  expect(senders).toEqual(['cli/local-servers/process/signals.ts']);
});

test.each(['0-5', '1-5', identify(1) ?? '1', '-1-5', '-4242-5', 'NaN-5', ''])(
  '"%s" is refused',
  (identity) => {
    const kill = spyOnKill();
    expect(() => signalProcess(identity, 'SIGCONT')).toThrow('Refusing');
    expect(() => killTree(identity)).toThrow('Refusing');
    expect(kill).not.toHaveBeenCalled();
  },
);

test('neither a process that merely has the id nor its child is signalled', async () => {
  const { parent } = await startFamily();
  const kill = spyOnKill();
  killTree(`${parent.pid}-1`);
  killTree(String(parent.pid));
  expect(kill).not.toHaveBeenCalled();
});

test('a wait that is given up kills the process and its child, and no other', async () => {
  const [{ parent, child }, others] = await Promise.all([startFamily(), startFamily()]);

  await expect(parent.waitFor('the end', parent.exited, { timeoutMs: 1 })).rejects.toThrow(
    /Waited 0.001 s for the end:\s+forked/,
  );

  expect(await parent.exited).toEqual({ code: null, signal: 'SIGKILL' });
  await vi.waitUntil(() => !isAlive(child.identity), { timeout: 30_000 });
  expect(isAlive(others.child.identity)).toBe(true);
});

test('a child that has ended gets no signal', async () => {
  const child = await Child.start({ path: '/bin/sh', env: {} }, ['-c', 'exit 3']);
  expect(await child.exited).toEqual({ code: 3, signal: null });
  const kill = spyOnKill();
  await child.stop();
  await child.kill();
  expect(kill).not.toHaveBeenCalled();
});

test('a pipe that an orphan holds does not hold up the exit', { timeout: 30_000 }, async () => {
  const script = 'sleep 600 & echo $!';
  const child = await Child.start({ path: '/bin/sh', env: process.env }, ['-c', script]);
  await vi.waitUntil(() => child.tail, { timeout: 20_000 });
  const orphan = identify(Number(child.tail))!;
  onTestFinished(() => killTree(orphan));
  expect(await child.exited).toEqual({ code: 0, signal: null });
});

test('a program that cannot start is an error, with the reason', async () => {
  await expect(Child.start({ path: '/absent', env: {} }, [])).rejects.toThrow(
    /Cannot run \/absent: .*ENOENT/,
  );
});
