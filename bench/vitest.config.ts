import { defineConfig } from 'vitest/config';

/** Benchmarks borrow the tests' servers, and run alone. */
export default defineConfig({
  test: {
    name: 'bench',
    include: ['bench/*.measure.ts'],
    globalSetup: ['test/support/global-setup.ts'],
    testTimeout: 600_000,
    fileParallelism: false,
  },
});
