import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { failure } from '../failure.js';
import { STOP_GRACE_MS } from './child.js';
import { identify, isAlive, killTree, pidOf, signalProcess } from './table.js';

const POLL_INTERVAL_MS = 25;
const KILL_TIMEOUT_MS = 5_000;

/** The file names itself, so that a copy of its folder does not lay claim to the process. */
export async function writePidFile(file: string, pid: number): Promise<void> {
  await writeFile(file, `${identify(pid) ?? ''}\n${file}`);
}

/**
 * Ends the process in a pid file, if it outlived the one that started it. The caller must hold the
 * claim on the folder: that is what proves the process an orphan.
 */
export async function endOrphan(file: string, stopSignal: NodeJS.Signals): Promise<void> {
  if (!existsSync(file)) return;
  const [identity = '', writtenAt] = (await readFile(file, 'utf8')).split('\n');
  if (writtenAt !== file || !isAlive(identity)) return;

  const pid = pidOf(identity);
  signalProcess(pid, stopSignal);
  signalProcess(pid, 'SIGCONT');
  if (await endsWithin(identity, STOP_GRACE_MS)) return;
  killTree(pid);
  if (await endsWithin(identity, KILL_TIMEOUT_MS)) return;
  throw failure(`Process ${pid}, left by an earlier run (see ${file}), cannot be ended.`);
}

async function endsWithin(identity: string, timeoutMs: number): Promise<boolean> {
  const deadline = performance.now() + timeoutMs;
  while (isAlive(identity)) {
    if (performance.now() > deadline) return false;
    await delay(POLL_INTERVAL_MS);
  }
  return true;
}
