import { defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';

const SERVER_TEST_TIMEOUT_MS = 120_000;

function withServers(name: string, folder: string): TestProjectInlineConfiguration {
  return {
    test: {
      name,
      include: [`test/${folder}/*.test.ts`],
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
      withServers('integration', '{integration,reference}/**'),
      withServers('faults', 'faults'),
      withServers('slow', '{faults/slow,traderx}'),
      // These need the outside programs that scripts/install-tools.sh installs.
      withServers('tools', '{deploy,console,lake,package}/**'),
    ],
  },
});
