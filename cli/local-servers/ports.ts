import { randomInt } from 'node:crypto';
import { createSocket, type Socket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { failure, isSystemError } from './failure.js';

export const LOOPBACK = '127.0.0.1';

/**
 * Below the range that kernels give to outgoing connections, so that none of those can take a
 * server's port while it restarts.
 */
const PORT_RANGE = { from: 20_000, to: 32_768 };
const MAX_PORT_ATTEMPTS = 100;
const MAX_RESERVATIONS = 500;

const reservations: Socket[] = [];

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

/**
 * A port that was handed out looks free until its server listens, and again while it restarts. Holding
 * the UDP port of the same number tells other processes that it is taken, and ends when this one does.
 */
export async function reservePort(port: number): Promise<boolean> {
  const socket = createSocket('udp4').unref();
  try {
    await once(socket.bind(port, LOOPBACK), 'listening');
  } catch (error) {
    socket.close();
    if (isSystemError(error, 'EADDRINUSE')) return false;
    throw failure(`Cannot reserve port ${port}.`, error);
  }
  if (reservations.push(socket) > MAX_RESERVATIONS) reservations.shift()?.close();
  return isPortFree(port);
}

export async function freePort(): Promise<number> {
  for (let attempt = 0; attempt < MAX_PORT_ATTEMPTS; attempt++) {
    const port = randomInt(PORT_RANGE.from, PORT_RANGE.to);
    if (await reservePort(port)) return port;
  }
  throw failure(`Found no free port between ${PORT_RANGE.from} and ${PORT_RANGE.to}.`);
}
