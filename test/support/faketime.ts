import { existsSync } from 'node:fs';
import { rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { extractPackages } from '../../cli/local-servers/programs/apt.js';
import { expandFolders } from '../../cli/local-servers/programs/folders.js';
import { withDefaults } from '../../cli/local-servers/programs/search.js';
import { scratchFolder } from './command.js';

function libraryUnder(root: string) {
  return expandFolders('/usr/lib/*/faketime', root)
    .map((folder) => join(folder, 'libfaketimeMT.so.1'))
    .find((path) => existsSync(path));
}

/** A wall clock for the processes that get `env`. The machine's own is never touched. */
export async function fakeWallClock() {
  const folder = await scratchFolder();
  let library = libraryUnder('/');
  if (library === undefined) {
    library = libraryUnder(await extractPackages(['libfaketime'], folder, withDefaults({})));
  }
  const file = join(folder, 'offset');
  const set = async (offset: string) => {
    await writeFile(`${file}.new`, `${offset}\n`);
    await rename(`${file}.new`, file);
  };
  await set('+0');
  const env = {
    LD_PRELOAD: library,
    FAKETIME_TIMESTAMP_FILE: file,
    FAKETIME_CACHE_DURATION: '1',
    FAKETIME_DONT_FAKE_MONOTONIC: '1',
  };
  return { env, set };
}
