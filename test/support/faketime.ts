import { existsSync } from 'node:fs';
import { rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { PrivateApt } from '../../cli/local-servers/programs/apt.js';
import { expandFolders } from '../../cli/local-servers/programs/folders.js';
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
    const apt = await PrivateApt.open(join(folder, 'apt'), process.env, undefined);
    await apt.extract(['libfaketime'], join(folder, 'root'));
    library = libraryUnder(join(folder, 'root'));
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
