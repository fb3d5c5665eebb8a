import type { LocatedProgram } from '../programs/locate.js';
import type { Command } from '../process/child.js';
import type { Search } from '../programs/search.js';

/** The name of both the superuser and the database that a new server has. */
export const DATABASE_NAME = 'controlfeed';
export const MAX_CONNECTIONS = 300;
export const INITIALISE_TIMEOUT_MS = 120_000;

export interface Site {
  readonly server: LocatedProgram;
  /** The folder that the server itself writes. */
  readonly storeDir: string;
  readonly password: string;
  readonly search: Search;
}

/** All that differs between the kinds of server. */
export interface Recipe {
  readonly stopSignal: 'SIGTERM' | 'SIGINT';
  /** The line that it prints once it accepts connections. */
  readonly readyLine: RegExp;
  /** Finds a server that can open `storeDir`, which may not exist yet. */
  locate(storeDir: string, search: Search): Promise<LocatedProgram>;
  /** Fills an empty `storeDir`, which is moved afterwards. */
  initialise?(site: Site): Promise<void>;
  command(site: Site, port: number, extraArgs: readonly string[]): Promise<Command>;
  url(site: Site, port: number): string;
}
