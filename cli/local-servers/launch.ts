import { join } from 'node:path';
import { claimFolder } from './claim.js';
import { prepareDataFolder } from './data-folder.js';
import { failure } from './failure.js';
import { LogFile } from './log-file.js';
import { freePort, isPortFree } from './ports.js';
import { Child, describeExit, type Exit } from './process/child.js';
import { endOrphan } from './process/pid-file.js';
import { SUITES } from './programs/catalogue.js';
import { withDefaults, type Search } from './programs/search.js';
import { mariadb } from './servers/mariadb.js';
import { nats } from './servers/nats.js';
import { postgres } from './servers/postgres.js';
import type { Recipe } from './servers/recipe.js';

const READY_TIMEOUT_MS = 90_000;

export type ServerKind = 'nats' | 'postgres' | 'mariadb';

const RECIPES: Record<ServerKind, Recipe> = { nats, postgres, mariadb };

export interface LocalServerOptions extends Partial<Omit<Search, 'major'>> {
  readonly dataDir: string;
  /** A free one by default. */
  readonly port?: number;
  /** They come last, so they win. The server must go on logging to standard error. */
  readonly args?: readonly string[];
}

export interface LocalServer {
  readonly kind: ServerKind;
  readonly url: string;
  readonly port: number;
  readonly dataDir: string;
  readonly pid: number;
  readonly logFile: string;
  readonly pidFile: string;
  readonly stopSignal: Recipe['stopSignal'];
  /** Settles, and never rejects, once the port and the folder can be used again. */
  readonly exited: Promise<Exit>;
  /** Shuts it down cleanly, without waiting for its clients. */
  stop(): Promise<void>;
  /** Crashes it, with SIGKILL to each of its processes. */
  kill(): Promise<void>;
}

/**
 * Starts a private server on loopback, and resolves once it accepts connections. It ends when this
 * process does, at the latest. If `signal` aborts first, nothing is left running.
 */
export async function startLocalServer(
  kind: ServerKind,
  options: LocalServerOptions,
): Promise<LocalServer> {
  const recipe = RECIPES[kind];
  const { title } = SUITES[kind];
  const search = withDefaults(options);
  const claim = claimFolder(options.dataDir);
  try {
    const pidFile = join(claim.folder, 'server.pid');
    await endOrphan(pidFile, recipe.stopSignal);
    const site = await prepareDataFolder(claim.folder, recipe, search);

    const port = options.port ?? (await freePort());
    if (!(await isPortFree(port))) throw failure(`Port ${port}, for ${title}, is in use.`);
    search.report(`Starting ${title} on port ${port} (${site.server.path})`);
    const log = new LogFile(join(claim.folder, 'server.log'));
    let markReady = (): void => undefined;
    // The server's own word is taken, since an open port could be anyone's, or still in recovery.
    const ready = new Promise<undefined>((resolve) => (markReady = () => resolve(undefined)));
    const child = await Child.start(...(await recipe.command(site, port, options.args ?? [])), {
      stopSignal: recipe.stopSignal,
      pidFile,
      onLine: (line) => {
        log.write(line);
        if (recipe.readyLine.test(line)) markReady();
      },
    });
    const limits = { timeoutMs: READY_TIMEOUT_MS, signal: search.signal };
    const readyOrGone = Promise.race([ready, child.exited]);
    const exit = await child.waitFor(`${title} to accept connections`, readyOrGone, limits);
    if (exit !== undefined) {
      throw failure(`${title} ${describeExit(exit)} as it started (${log.path}):\n${child.tail}`);
    }

    return {
      kind,
      url: recipe.url(site, port),
      port,
      dataDir: options.dataDir,
      pid: child.pid,
      logFile: log.path,
      pidFile,
      stopSignal: recipe.stopSignal,
      // First in line, so the folder is free by the time that `stop` or `kill` returns.
      exited: child.exited.finally(() => claim.release()),
      stop: () => child.stop(),
      kill: () => child.kill(),
    };
  } catch (error) {
    claim.release();
    throw error;
  }
}
