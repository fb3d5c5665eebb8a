import { LOOPBACK } from '../ports.js';
import { locateProgram } from '../programs/locate.js';
import type { Recipe } from './recipe.js';

export const nats: Recipe = {
  stopSignal: 'SIGINT',
  readyLine: /Server is ready/,

  locate: (_storeDir, search) => locateProgram('nats-server', search),

  command: ({ server, storeDir }, port, extraArgs) =>
    Promise.resolve([
      server,
      [`--addr=${LOOPBACK}`, `--port=${port}`, '-js', `--store_dir=${storeDir}`, ...extraArgs],
    ]),

  url: (_site, port) => `nats://${LOOPBACK}:${port}`,
};
