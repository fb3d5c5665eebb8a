import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';
import { failure, isSystemError } from './failure.js';

export const LOOPBACK = '127.0.0.1';

/**
 * Below the range that kernels give to outgoing connections, so that none of those can take a
 * server's port while it restarts.
 */
const PORT_RANGE = { from: 20_000, to: 32_768 };
const MAX_PORT_ATTEMPTS = 100;
const MAX_REMEMBERED_PORTS = 1000;

/** A port that was handed out looks free until its server listens, and again while it restarts. */
const handedOut: number[] = [];

export function isPortFree(port: number, host: string = LOOPBACK): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const probe = createServer((socket) => socket.destroy());
    probe.once('error', (error) => {
      if (isSystemError(error, 'EADDRINUSE')) resolve(false);
      else reject(failure(`Cannot listen on port ${port}: ${error.message}`, error));
    });
    probe.listen(port, host, () => probe.close(() => resolve(true)));
  });
}

export async function freePort(): Promise<number> {
  for (let attempt = 0; attempt < MAX_PORT_ATTEMPTS; attempt++) {
    const port = randomInt(PORT_RANGE.from, PORT_RANGE.to);
    if (handedOut.includes(port)) continue;
    if (handedOut.push(port) > MAX_REMEMBERED_PORTS) handedOut.shift();
    if (await isPortFree(port)) return port;
  }
  throw failure(`Found no free port between ${PORT_RANGE.from} and ${PORT_RANGE.to}.`);
}
