import { setTimeout as delay } from 'node:timers/promises';
import { failure, isSystemError } from '../failure.js';
import { isAlive, pidOf, processTable } from './table.js';

export const STOP_GRACE_MS = 20_000;
const POLL_INTERVAL_MS = 25;

/** Every signal leaves through here. A process that has ended gets none, nor does its id's heir. */
export function signalProcess(identity: string, signal: NodeJS.Signals): void {
  const pid = pidOf(identity);
  // To the kernel, 0 is our own group, 1 is init, and a negative id is a group or everyone.
  if (!(pid > 1)) throw failure(`Refusing to send ${signal} to "${identity}".`);
  try {
    if (isAlive(identity)) process.kill(pid, signal);
  } catch (error) {
    if (!isSystemError(error, 'ESRCH')) throw error;
  }
}

/** A process group would not do: each of PostgreSQL's backends starts one of its own. */
export function killTree(identity: string): void {
  // Stopped first, so that it can neither fork nor react to the death of its children.
  signalProcess(identity, 'SIGSTOP');
  const children = processTable().filter(({ parent }) => parent === pidOf(identity));
  // Asked after the table was read: had the id changed hands, these would be a stranger's children.
  if (!isAlive(identity)) return;
  for (const child of children) killTree(child.identity);
  signalProcess(identity, 'SIGKILL');
}

/** Asks a process to stop, and kills it if it takes too long. Returns whether it has ended. */
export async function stopProcess(identity: string, signal: NodeJS.Signals): Promise<boolean> {
  signalProcess(identity, signal);
  // A suspended process handles no signal until it runs again.
  signalProcess(identity, 'SIGCONT');
  if (await endsInTime(identity)) return true;
  killTree(identity);
  return endsInTime(identity);
}

async function endsInTime(identity: string): Promise<boolean> {
  const deadline = performance.now() + STOP_GRACE_MS;
  while (isAlive(identity) && performance.now() < deadline) await delay(POLL_INTERVAL_MS);
  return !isAlive(identity);
}
