import { mkdirSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { invariant, messageOf } from '../../shared/base/index.js';
import { failure } from './failure.js';
import { identify, isAlive, pidOf } from './process/table.js';

export interface Claim {
  /** The folder's real path. */
  readonly folder: string;
  /** Call it once. */
  release(): void;
}

const heldHere = new Set<string>();

/**
 * Takes a folder for this process alone, creating it if need be. Each contender leaves its name
 * before it looks for others, so two can never both win, and a dead one's name binds no one.
 * Lock-file libraries go by a lock's age, which holds up a restart and robs a suspended owner.
 */
export function claimFolder(path: string): Claim {
  const self = identify(process.pid);
  invariant(self !== undefined, 'this process is in the process table');
  const folder = leaveName(path, self);
  if (heldHere.has(folder)) throw inUse(path, process.pid);

  const claims = join(folder, 'claims');
  const withdraw = (name: string): void => rmSync(join(claims, name), { force: true });
  for (const other of readdirSync(claims).filter((name) => name !== self)) {
    if (isAlive(other)) {
      withdraw(self);
      throw inUse(path, pidOf(other));
    }
    withdraw(other);
  }

  heldHere.add(folder);
  return {
    folder,
    release: () => {
      heldHere.delete(folder);
      withdraw(self);
    },
  };
}

function leaveName(path: string, name: string): string {
  try {
    mkdirSync(join(path, 'claims'), { recursive: true });
    writeFileSync(join(path, 'claims', name), '');
    return realpathSync(path);
  } catch (error) {
    throw failure(`Cannot keep data in ${path}: ${messageOf(error)}`, error);
  }
}

function inUse(path: string, pid: number): Error {
  return failure(`${path} is in use by process ${pid}. Stop that, or choose another data folder.`);
}
