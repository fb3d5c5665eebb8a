import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { glob } from 'glob';
import { messageOf } from '../../../shared/base/index.js';
import { failure } from '../failure.js';
import { run } from '../process/child.js';
import type { Search } from './search.js';

const APT_TIMEOUT_MS = 10 * 60_000;

/** The machine's hooks would act on the machine's own package state. */
const CONFIG = `
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
Debug::NoLocking "true";
Acquire::Languages "none";
Acquire::Retries "3";
APT::Install-Recommends "false";
`;

/** The C library must match the machine's loader, and nothing here needs Perl or headers. */
const UNWANTED_LIBRARY = /^libc6|^libc-(bin|l10n)$|perl|-dev$/;

/**
 * Unpacks packages, with the libraries that this machine lacks, and returns the tree's root. apt
 * keeps its state in `folder`, so it needs no root. It checks each download against the signed
 * lists, and no package's scripts are run. A `*` in a name stands for the major version.
 */
export async function extractPackages(
  names: readonly string[],
  folder: string,
  { env, signal, major, report }: Search,
): Promise<string> {
  const options = { cwd: folder, timeoutMs: APT_TIMEOUT_MS, signal };
  const state = ['-o', `Dir::State::Lists=${folder}/lists`, '-o', `Dir::Cache=${folder}`];
  const apt = (path: string, ...args: string[]): Promise<string> =>
    run({ path, env: { ...env, LC_ALL: 'C' } }, ['-qc', 'apt.conf', ...state, ...args], options);

  const withVersion = async (name: string): Promise<string> => {
    if (major !== undefined || !name.endsWith('-*')) return name.replace('*', major ?? '');
    // Without its version, the name is that of a package which depends on the default one.
    const depends = await apt('apt-cache', 'depends', name.replace('-*', ''));
    const versioned = new RegExp(`(?<=Depends: )${name.replace('*', '\\d+')}$`, 'm').exec(depends);
    if (versioned === null) throw failure(`apt has no default version of ${name}.`);
    return versioned[0];
  };

  for (const part of ['lists', 'archives']) {
    await mkdir(join(folder, part, 'partial'), { recursive: true });
  }
  await writeFile(join(folder, 'apt.conf'), CONFIG);
  // The source that failed may be one that we do not need.
  const updateFailure = await apt('apt-get', 'update', '--error-on=any').then(() => '', messageOf);
  try {
    const programs = await Promise.all(names.map(withVersion));
    // `install --download-only` would also fetch all that the packages' scripts need, such as Perl.
    const plan = await apt('apt-get', 'install', '--simulate', ...programs);
    const libraries = plan.match(/(?<=^Inst )(lib|zlib)\S+/gm) ?? [];
    const packages = [...programs, ...libraries.filter((name) => !UNWANTED_LIBRARY.test(name))];
    report(`Downloading ${packages.join(', ')}`);
    await apt('apt-get', 'download', ...new Set(packages));
  } catch (error) {
    if (updateFailure === '') throw error;
    throw failure(`${messageOf(error)}\nBefore that, ${updateFailure}`, error);
  }
  for (const deb of await glob('*.deb', { cwd: folder, absolute: true })) {
    await run({ path: 'dpkg', env }, ['-x', deb, 'root'], options);
  }
  return join(folder, 'root');
}
