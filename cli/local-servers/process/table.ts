import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { isSystemError } from '../failure.js';

export interface ProcessRow {
  readonly pid: number;
  readonly parent: number;
  /** Clock ticks since boot on Linux, and a date elsewhere. */
  readonly started: string;
  /** The id and the start time, which no later process will share. It is fit for a file name. */
  readonly identity: string;
}

// Slim images have no `ps`, and macOS has no /proc. The libraries for this need `ps` for the time.
const hasProc = existsSync('/proc/self/stat');

/** Every live process. A zombie is not one. */
export function processTable(): ProcessRow[] {
  if (!hasProc) return fromPs('-A');
  return readdirSync('/proc').map(Number).filter(Number.isInteger).flatMap(fromProc);
}

/** The identity of the live process that has this id, if there is one. */
export function identify(pid: number): string | undefined {
  return (hasProc ? fromProc(pid) : fromPs('-p', String(pid)))[0]?.identity;
}

export function pidOf(identity: string): number {
  return Number.parseInt(identity, 10);
}

export function isAlive(identity: string): boolean {
  return identify(pidOf(identity)) === identity;
}

function fromProc(pid: number): ProcessRow[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    // The command's name comes before these fields, and may itself hold spaces and brackets.
    const [state, parent, ...rest] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const startTimeField = 17;
    return state === 'Z' ? [] : [row(pid, Number(parent), rest[startTimeField])];
  } catch (error) {
    if (isSystemError(error, 'ENOENT', 'ESRCH', 'EACCES', 'EPERM')) return [];
    throw error;
  }
}

function fromPs(...selection: string[]): ProcessRow[] {
  const { stdout } = spawnSync('/bin/ps', [...selection, '-o', 'pid=,ppid=,state=,lstart='], {
    encoding: 'utf8',
    env: { LC_ALL: 'C', TZ: 'UTC' },
  });
  const lines = stdout.matchAll(/^ *(\d+) +(\d+) +[^Z\s]\S* +(.+)$/gm);
  return [...lines].map(([, pid, parent, started]) => row(Number(pid), Number(parent), started));
}

function row(pid: number, parent: number, started = ''): ProcessRow {
  return { pid, parent, started, identity: `${pid}-${started.replaceAll(/\W/g, '')}` };
}
