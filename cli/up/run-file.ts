/** Describes this run for the console, `doctor` and `restart`. */
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { RUN_FILE, type Part, type Run } from '../../services/console/places/up.js';
import { shellQuote } from '../../shared/base/index.js';
import { Settings } from '../../shared/runtime/settings.js';
import { PACKAGE_ROOT } from '../../shared/runtime/version.js';
import { addressesOf, isGiven, type PlannedService } from './plan.js';
import type { StartedServer } from './welcome.js';

export interface RunParts {
  readonly dataDir: string;
  readonly entry: string;
  readonly env: NodeJS.ProcessEnv;
  readonly servers: readonly StartedServer[];
  readonly services: readonly PlannedService[];
  readonly replicaIdOf: (service: string) => string;
}

export function filesOf(dataDir: string, name: string): Pick<Part, 'log' | 'pidFile'> {
  return { log: join(dataDir, 'logs', `${name}.log`), pidFile: join(dataDir, `${name}.pid`) };
}

export function writeRunFile({
  dataDir,
  entry,
  env,
  servers,
  services,
  replicaIdOf,
}: RunParts): Promise<void> {
  const command = (name: string, aliases: string[]): Part => ({
    name,
    aliases,
    ...filesOf(dataDir, name),
    stopSignal: 'SIGTERM',
  });
  const isNpmStart = env.npm_lifecycle_event === 'start' && env.npm_package_name === 'controlfeed';
  const words = (...all: string[]): string => all.map(shellQuote).join(' ');
  const run: Run = {
    pid: process.pid,
    start: isNpmStart
      ? words('npm', '--prefix', PACKAGE_ROOT, 'start')
      : words('node', entry, 'up', '--data', dataDir),
    command: words('node', `--env-file=${join(dataDir, 'env')}`, entry),
    hasTokens: isGiven('AUTH_TOKENS', new Settings(env)),
    natsUrl: servers.find(({ kind }) => kind === 'nats')?.server.url,
    parts: [
      ...services.map((service) =>
        command(service.name, [
          ...addressesOf([service]).flatMap(({ name, url }) => [name, url]),
          replicaIdOf(service.name),
        ]),
      ),
      command('reconciler', []),
      ...servers.map(({ kind, settings, server }): Part => ({
        name: kind,
        aliases: [...settings],
        log: server.logFile,
        pidFile: server.pidFile,
        stopSignal: server.stopSignal,
      })),
    ],
  };
  return writeFile(join(dataDir, RUN_FILE), JSON.stringify(run, undefined, 2));
}
