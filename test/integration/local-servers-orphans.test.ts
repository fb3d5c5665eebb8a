import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import ts from 'typescript';
import { expect, onTestFinished, test } from 'vitest';
import {
  claimFolder,
  endOrphan,
  startLocalServer,
  writePidFile,
} from '../../cli/local-servers/index.js';
import { identify } from '../../cli/local-servers/process/table.js';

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

test('the watchdog stops a process when the one that started it is killed', async () => {
  const path = new URL('../../cli/local-servers/process/watchdog.ts', import.meta.url);
  const watchdog = ts.transpile(await readFile(path, 'utf8'), {
    target: ts.ScriptTarget.ES2022,
    module: ts.ModuleKind.ES2022,
  });
  const watched = startProcess('sleep', '600');
  const script = `${watchdog}; startWatchdog(${watched.pid}, 'SIGTERM', 5000); console.log('on');`;
  const owner = startProcess(process.execPath, '--input-type=module', '--eval', script);
  await once(owner.child.stdout, 'data');
  expect(identify(watched.pid)).toBeDefined();

  owner.child.kill('SIGKILL');

  expect(await watched.endedBy).toBe('SIGTERM');
});

test('a start first ends the server that an earlier run left in its folder', async () => {
  const dataDir = await scratch();
  const orphan = startProcess('sleep', '600');
  await writePidFile(join(dataDir, 'server.pid'), orphan.pid);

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
