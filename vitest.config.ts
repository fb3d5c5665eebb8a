import { defaultExclude, defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';

const SERVER_TEST_TIMEOUT_MS = 120_000;

/** Loads at scale, further ways to install, and whole deployments. They take too long for every change. */
const LONG = [
  'test/faults/slow/{bulk,crowds,sync}.test.ts',
  'test/console/large-site.test.ts',
  'test/package/{checkout,examples,from-git}.test.ts',
  'test/deploy/{alerts/live,chart/workloads}.test.ts',
];

function inFolder(name: string, folder: string): TestProjectInlineConfiguration {
  return withServers(name, [`test/${folder}/*.test.ts`], LONG);
}

function withServers(
  name: string,
  include: string[],
  exclude: string[] = [],
): TestProjectInlineConfiguration {
  return {
    test: {
      name,
      include,
      exclude: [...defaultExclude, ...exclude],
      globalSetup: ['test/support/global-setup.ts'],
      testTimeout: SERVER_TEST_TIMEOUT_MS,
      hookTimeout: SERVER_TEST_TIMEOUT_MS,
      retry: 0,
    },
  };
}

export default defineConfig({
  test: {
    // Each worker brings servers and services of its own, which need cores too.
    maxWorkers: 2,
    projects: [
      {
        test: {
          name: 'unit',
          include: [
            '{cli,services,shared}/**/*.test.ts',
            'test/{project,simulation,soak}/**/*.test.ts',
          ],
        },
      },
      inFolder('integration', '{integration,reference}/**'),
      inFolder('faults', 'faults'),
      inFolder('slow', '{faults/slow,traderx}'),
      // These need the outside programs that scripts/install-tools.sh installs.
      inFolder('tools', '{deploy,console,lake,package}/**'),
      withServers('long', LONG),
    ],
  },
});
