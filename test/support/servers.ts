import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inject, onTestFinished } from 'vitest';
import { startLocalServer, type ServerKind } from '../../cli/local-servers/index.js';

declare module 'vitest' {
  interface ProvidedContext {
    serverUrls: Record<ServerKind, string>;
  }
}

/** A server that the whole run shares. Use names of your own on it, and never disturb it. */
export function sharedUrl(kind: ServerKind): string {
  return inject('serverUrls')[kind];
}

export interface OwnServer {
  readonly url: string;
  readonly port: number;
  readonly dataDir: string;
  /** Of the latest start. */
  readonly pid: number;
  stop(): Promise<void>;
  kill(): Promise<void>;
  /** Starts it again after `stop` or `kill`, on the same port and data. */
  start(): Promise<void>;
}

interface OwnServerOptions {
  args?: readonly string[];
  port?: number;
  /** Settings that say where the program is. */
  env?: Record<string, string>;
  /** Fills the data folder before the first start. */
  prepare?: (dataDir: string) => Promise<void>;
}

/** A server for the current test alone, which is removed with its data when the test ends. */
export async function ownServer(
  kind: ServerKind,
  { args, port, env, prepare }: OwnServerOptions = {},
): Promise<OwnServer> {
  const dataDir = await mkdtemp(join(tmpdir(), `controlfeed-${kind}-`));
  await prepare?.(dataDir);
  const finished = new AbortController();
  const options = { dataDir, args, env: { ...process.env, ...env }, signal: finished.signal };

  let latest = startLocalServer(kind, { ...options, port });
  onTestFinished(async () => {
    finished.abort();
    const started = await latest.catch(() => undefined);
    await started?.kill();
    await rm(dataDir, { recursive: true, force: true });
  });

  let server = await latest;
  return {
    url: server.url,
    port: server.port,
    dataDir,
    get pid() {
      return server.pid;
    },
    stop: () => server.stop(),
    kill: () => server.kill(),
    async start() {
      const starting = startLocalServer(kind, { ...options, port: server.port });
      // If this start fails, the earlier server may be the one that is still running.
      latest = starting.catch(() => server);
      server = await starting;
    },
  };
}
