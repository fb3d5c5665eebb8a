import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { isSystemError } from '../failure.js';

interface Row {
  readonly pid: number;
  readonly parent: number;
  readonly state: string;
  readonly started: string;
}

// Slim container images have no `ps`, and macOS has no /proc.
const hasProc = existsSync('/proc/self/stat');

/**
 * A name for a live process that, unlike its id, no later process will have. It starts with the
 * id, and is fit for a file name.
 */
export function identify(pid: number): string | undefined {
  const [row] = hasProc ? fromProc(pid) : fromPs('-p', String(pid));
  if (row === undefined || row.state.startsWith('Z')) return undefined;
  return `${pid}-${row.started.replaceAll(/\W/g, '')}`;
}

export function pidOf(identity: string): number {
  return Number.parseInt(identity, 10);
}

export function isAlive(identity: string): boolean {
  const pid = pidOf(identity);
  return pid > 0 && identify(pid) === identity;
}

/** Sends a signal to a process that may have ended already. */
export function signalProcess(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if (!isSystemError(error, 'ESRCH')) throw error;
  }
}

/** A process group would not do: each of PostgreSQL's backends starts one of its own. */
export function killTree(pid: number): void {
  // Stopped first, so that it can neither fork nor react to the death of its children.
  signalProcess(pid, 'SIGSTOP');
  for (const row of allRows()) {
    if (row.parent === pid) killTree(row.pid);
  }
  signalProcess(pid, 'SIGKILL');
}

function allRows(): Row[] {
  if (!hasProc) return fromPs('-A');
  return readdirSync('/proc').map(Number).filter(Number.isInteger).flatMap(fromProc);
}

function fromProc(pid: number): Row[] {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  } catch (error) {
    if (isSystemError(error, 'ENOENT', 'ESRCH', 'EACCES', 'EPERM')) return [];
    throw error;
  }
  // The command's name comes before these fields, and may itself hold spaces and brackets.
  const [state = '', parent, ...rest] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const startTimeField = 17;
  return [{ pid, parent: Number(parent), state, started: rest[startTimeField] ?? '' }];
}

function fromPs(...selection: string[]): Row[] {
  const { stdout } = spawnSync('/bin/ps', [...selection, '-o', 'pid=,ppid=,state=,lstart='], {
    encoding: 'utf8',
    env: { LC_ALL: 'C', TZ: 'UTC' },
  });
  return [...stdout.matchAll(/^ *(\d+) +(\d+) +(\S+) +(.+)$/gm)].map(
    ([, pid, parent, state = '', started = '']) => ({
      pid: Number(pid),
      parent: Number(parent),
      state,
      started,
    }),
  );
}
