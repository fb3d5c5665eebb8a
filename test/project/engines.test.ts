import { readFileSync } from 'node:fs';
import semver from 'semver';
import { expect, test } from 'vitest';

const read = (file: string) => JSON.parse(readFileSync(file, 'utf8'));

// `light-my-request` is a dependency, and `overrides` has entries, only to hold such packages back.
test('no dependency needs a newer Node than the package does', () => {
  const floor = semver.minVersion(read('package.json').engines.node)!;
  expect(floor.version).toBe('20.19.0');
  const packages = Object.entries<any>(read('package-lock.json').packages);
  expect(packages.filter(([, { engines }]) => engines?.node).length).toBeGreaterThan(100);
  const tooNew = packages.filter(
    ([, { engines }]) => !semver.satisfies(floor, engines?.node ?? '*'),
  );
  expect(tooNew.map(([path, { engines }]) => `${path} ${engines.node}`)).toEqual([]);
});
