import { join } from 'node:path';
import { claimFolder } from './claim.js';
import { prepareDataFolder } from './data-folder.js';
import { failure } from './failure.js';
import { LogFile } from './log-file.js';
import { freePort, isPortFree } from './ports.js';
import { Child, describeExit, within, type Exit } from './process/child.js';
import { endOrphan, writePidFile } from './process/pid-file.js';
import { SUITES } from './programs/catalogue.js';
import { withDefaults, type Search } from './programs/search.js';
import { mariadb } from './servers/mariadb.js';
import { nats } from './servers/nats.js';
import { postgres } from './servers/postgres.js';
import type { Recipe, Site } from './servers/recipe.js';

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
    const child = await startUntilReady({ kind, site, port, args: options.args, log, pidFile });

    const release = (): void => claim.release();
    return {
      kind,
      url: recipe.url(site, port),
      port,
      dataDir: options.dataDir,
      pid: child.pid,
      logFile: log.path,
      exited: child.exited.finally(release),
      stop: () => child.stop().then(release),
      kill: () => child.kill().then(release),
    };
  } catch (error) {
    claim.release();
    throw error;
  }
}

interface Launch {
  readonly kind: ServerKind;
  readonly site: Site;
  readonly port: number;
  readonly args: readonly string[] | undefined;
  readonly log: LogFile;
  readonly pidFile: string;
}

/** The server's own word is taken, since an open port could be anyone's, or still in recovery. */
async function startUntilReady({ kind, site, port, args, log, pidFile }: Launch): Promise<Child> {
  const recipe = RECIPES[kind];
  const { title } = SUITES[kind];
  let markReady = (): void => undefined;
  const ready = new Promise<'ready'>((resolve) => (markReady = () => resolve('ready')));
  const child = await Child.start(...(await recipe.command(site, port, args ?? [])), {
    stopSignal: recipe.stopSignal,
    onLine: (line) => {
      log.write(line);
      if (recipe.readyLine.test(line)) markReady();
    },
  });
  try {
    await writePidFile(pidFile, child.pid);
    const outcome = await within(child, Promise.race([ready, child.exited]), {
      timeoutMs: READY_TIMEOUT_MS,
      signal: site.search.signal,
      what: `${title} to accept connections`,
    });
    if (outcome === 'ready') return child;
    throw failure(`${title} ${describeExit(outcome)} as it started (${log.path}):\n${child.tail}`);
  } catch (error) {
    await child.kill();
    throw error;
  }
}
