import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { failure } from '../failure.js';
import { stopProcess } from './signals.js';
import { identify, isAlive, pidOf } from './table.js';

/** Linux counts start times from boot, so an identity can come round again after the next one. */
const BOOT_FILE = '/proc/sys/kernel/random/boot_id';
const thisBoot = existsSync(BOOT_FILE) ? readFileSync(BOOT_FILE, 'utf8').trim() : '';

/** The file names itself, so that a copy of its folder does not lay claim to the process. */
export function writePidFile(file: string, pid: number): void {
  writeFileSync(file, [identify(pid), file, thisBoot].join('\n'));
}

/** The identity of the process in a pid file, if it is running. */
export function runningIn(file: string): string | undefined {
  if (!existsSync(file)) return undefined;
  const [identity = '', writtenAt, boot = thisBoot] = readFileSync(file, 'utf8').split('\n');
  return writtenAt === file && boot === thisBoot && isAlive(identity) ? identity : undefined;
}

/**
 * Ends the process in a pid file, if it outlived the one that started it. The caller must hold the
 * claim on the folder: that is what proves the process an orphan.
 */
export async function endOrphan(file: string, stopSignal: NodeJS.Signals): Promise<void> {
  const identity = runningIn(file);
  if (identity === undefined || (await stopProcess(identity, stopSignal))) return;
  throw failure(`Process ${pidOf(identity)}, left by an earlier run (${file}), cannot be ended.`);
}
