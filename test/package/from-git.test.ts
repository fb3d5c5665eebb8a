import { beforeAll } from 'vitest';
import { BUILD_TIMEOUT_MS, Folder } from './folder.js';
import { PROGRAM_NEEDS, testInstalled } from './installed.js';

const [repository, project] = [await Folder.create(), await Folder.create()];
let files: string[];

beforeAll(async () => {
  files = await repository.copyWorkingTree();
  await repository.run(
    `git init --quiet && git add --all
     git -c user.name=test -c user.email=test@localhost commit --quiet --message 'The working tree'`,
    { GIT_CONFIG_GLOBAL: '/dev/null' },
  );
  await project.install(`git+file://${repository.path}`, ...PROGRAM_NEEDS);
}, BUILD_TIMEOUT_MS);

testInstalled(project, () => files);
