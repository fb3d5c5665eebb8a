import { beforeAll, expect, test } from 'vitest';
import { BUILD_TIMEOUT_MS, buildsIn, Folder } from './folder.js';
import { PROGRAM_NEEDS, testInstalled } from './installed.js';

const [clone, project] = [await Folder.create(), await Folder.create()];
let files: string[];
let builds: object;

beforeAll(async () => {
  files = await clone.copyWorkingTree();
  const installing = await clone.run('npm ci');
  // None of these may be packed.
  await clone.run('mkdir .controlfeed && touch .controlfeed/env .env examples/mine.js');
  const packing = await clone.run('npm pack --json');
  builds = { ci: buildsIn(installing), pack: buildsIn(packing) };
  await project.install(clone.at(JSON.parse(packing.stdout)[0].filename), ...PROGRAM_NEEDS);
}, BUILD_TIMEOUT_MS);

test('`npm ci` builds once, and `npm pack` not again', () => {
  expect(builds).toEqual({ ci: 1, pack: 0 });
});

testInstalled(project, () => files);
