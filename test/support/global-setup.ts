import { randomUUID } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { isInstalled, startLocalServer, type ServerKind } from '../../cli/local-servers/index.js';

interface SharedServer {
  readonly url: string;
  discard(): Promise<unknown>;
}

/** Each project that needs the servers runs this, and the first one starts them for all. */
export default async function setUp(project: TestProject): Promise<() => Promise<void>> {
  const root = project.vitest.getRootProject();
  if ('serverUrls' in root.getProvidedContext()) return () => Promise.resolve();

  const folder = await mkdtemp(join(tmpdir(), 'controlfeed-shared-'));
  // No test crashes a shared server, and each database that is dropped would wait for a checkpoint.
  const isBenchmark = project.name === 'bench';
  // Each stream reserves its byte limit, and a suite makes hundreds that stay nearly empty.
  const natsConfig = join(folder, 'nats.conf');
  await writeFile(natsConfig, 'jetstream { max_file: 1TB }');
  const starts = [
    start('nats', folder, ['--config', natsConfig]),
    start('postgres', folder, isBenchmark ? [] : ['-c', 'fsync=off']),
    start('mariadb', folder),
  ] as const;
  const tearDown = async (): Promise<void> => {
    for (const outcome of await Promise.allSettled(starts)) {
      if (outcome.status === 'fulfilled') await outcome.value.discard();
    }
    await rm(folder, { recursive: true, force: true });
  };

  try {
    const [nats, postgres, mariadb] = await Promise.all(starts);
    root.provide('serverUrls', { nats: nats.url, postgres: postgres.url, mariadb: mariadb.url });
  } catch (error) {
    await tearDown();
    throw error;
  }
  return tearDown;
}

async function start(kind: ServerKind, folder: string, args: string[] = []): Promise<SharedServer> {
  const container = (await isInstalled(kind)) ? undefined : await startContainer(kind);
  if (container !== undefined) return container;
  const server = await startLocalServer(kind, { dataDir: join(folder, kind), args, report });
  return { url: server.url, discard: () => server.stop() };
}

/** Gives nothing where no Docker engine answers. */
async function startContainer(kind: ServerKind): Promise<SharedServer | undefined> {
  const { GenericContainer, Wait, getContainerRuntimeClient } = await import('testcontainers');
  const engine = await getContainerRuntimeClient().catch(() => undefined);
  if (engine === undefined) return undefined;

  const password = randomUUID();
  const { image, port, command, environment, ready, url } = {
    nats: {
      image: 'nats:2.10',
      port: 4222,
      command: ['-js'],
      environment: {},
      ready: Wait.forLogMessage('Server is ready'),
      url: (address: string) => `nats://${address}`,
    },
    postgres: {
      image: 'postgres:15',
      port: 5432,
      command: ['-c', 'max_connections=300'],
      environment: { POSTGRES_USER: 'controlfeed', POSTGRES_PASSWORD: password },
      // The image starts the server once to set it up, and then again for good.
      ready: Wait.forLogMessage('database system is ready to accept connections', 2),
      url: (address: string) => `postgres://controlfeed:${password}@${address}/controlfeed`,
    },
    mariadb: {
      image: 'mariadb:10.11',
      port: 3306,
      command: ['--max-connections=300', '--character-set-server=utf8mb4'],
      environment: { MARIADB_DATABASE: 'controlfeed', MARIADB_ROOT_PASSWORD: password },
      ready: Wait.forLogMessage('port: 3306 '),
      url: (address: string) => `mariadb://root:${password}@${address}/controlfeed`,
    },
  }[kind];

  report(`Starting ${image} in Docker`);
  const container = await new GenericContainer(image)
    .withCommand(command)
    .withEnvironment(environment)
    .withExposedPorts(port)
    .withWaitStrategy(ready)
    .start();
  return {
    url: url(`${container.getHost()}:${container.getMappedPort(port)}`),
    discard: () => container.stop(),
  };
}

function report(message: string): void {
  console.error(message);
}
