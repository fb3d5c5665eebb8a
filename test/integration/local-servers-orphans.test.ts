import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import ts from 'typescript';
import { expect, onTestFinished, test, vi } from 'vitest';
import {
  claimFolder,
  endOrphan,
  startLocalServer,
  writePidFile,
} from '../../cli/local-servers/index.js';
import { identify, isAlive, processTable } from '../../cli/local-servers/process/table.js';

async function scratch() {
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'controlfeed-orphans-')));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

function startProcess(command: string, ...args: string[]) {
  const child = spawn(command, args);
  onTestFinished(() => void child.kill('SIGKILL'));
  const endedBy = once(child, 'exit').then(([, signal]) => signal);
  return { child, pid: child.pid!, endedBy };
}

/** Starts a process whose watchdog guards `identity`. */
async function startOwner(identity: string, graceMs: number) {
  const path = new URL('../../cli/local-servers/process/watchdog.ts', import.meta.url);
  const watchdog = ts.transpile(await readFile(path, 'utf8'), {
    target: ts.ScriptTarget.ES2022,
    module: ts.ModuleKind.ES2022,
  });
  const script = `${watchdog}; startWatchdog('${identity}', 'SIGTERM', ${graceMs}); console.log('on');`;
  const owner = startProcess(process.execPath, '--input-type=module', '--eval', script);
  await once(owner.child.stdout, 'data');
  return owner;
}

test('the watchdog stops a process when the one that started it is killed', async () => {
  const watched = startProcess('sleep', '600');
  const owner = await startOwner(identify(watched.pid)!, 5000);
  expect(identify(watched.pid)).toBeDefined();

  owner.child.kill('SIGKILL');

  expect(await watched.endedBy).toBe('SIGTERM');
});

test('the watchdog kills a process that will not stop', async () => {
  const watched = startProcess('sh', '-c', 'trap "" TERM; echo deaf; exec sleep 600');
  await once(watched.child.stdout, 'data');
  const owner = await startOwner(identify(watched.pid)!, 1000);

  owner.child.kill('SIGKILL');

  expect(await watched.endedBy).toBe('SIGKILL');
});

test('the watchdog leaves alone a process that merely has the id', async () => {
  const bystander = startProcess('sleep', '600');
  const owner = await startOwner(`${bystander.pid}-1`, 0);
  const watchdog = processTable().find(({ parent }) => parent === owner.pid)!;

  owner.child.kill('SIGKILL');
  await vi.waitUntil(() => !isAlive(watchdog.identity), { timeout: 30_000 });

  bystander.child.kill('SIGINT');
  expect(await bystander.endedBy).toBe('SIGINT');
});

test('a pid file binds a process unless it is from another boot', async () => {
  const file = join(await scratch(), 'server.pid');
  const { pid, endedBy } = startProcess('sleep', '600');
  await writeFile(file, `${identify(pid)}\n${file}\nanother-boot`);
  await endOrphan(file, 'SIGTERM');

  await writeFile(file, `${identify(pid)}\n${file}`);
  await endOrphan(file, 'SIGINT');

  expect(await endedBy).toBe('SIGINT');
});

test('a start first ends the server that an earlier run left in its folder', async () => {
  const dataDir = await scratch();
  const orphan = startProcess('sleep', '600');
  writePidFile(join(dataDir, 'server.pid'), orphan.pid);

  const server = await startLocalServer('nats', { dataDir });
  onTestFinished(() => server.kill());

  expect(await orphan.endedBy).toBe('SIGINT');
});

test('a process that merely has the id in a pid file is left alone', async () => {
  const file = join(await scratch(), 'server.pid');
  const bystander = startProcess('sleep', '600');
  await writeFile(file, `${bystander.pid}-1\n${file}`);
  await endOrphan(file, 'SIGTERM');
  expect(identify(bystander.pid)).toBeDefined();
});

test('another process’s claim on a folder holds until that process dies', async () => {
  const folder = await scratch();
  const rival = startProcess('sleep', '600');
  await mkdir(join(folder, 'claims'));
  await writeFile(join(folder, 'claims', identify(rival.pid)!), '');
  expect(() => claimFolder(folder)).toThrow(`in use by process ${rival.pid}`);

  rival.child.kill('SIGKILL');
  await rival.endedBy;

  claimFolder(folder).release();
});
