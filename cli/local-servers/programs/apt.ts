import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../../shared/base/index.js';
import { failure } from '../failure.js';
import { run } from '../process/child.js';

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

/** The machine's apt and its sources, with state of its own, so that it needs no root. */
export class PrivateApt {
  #updateFailure: string | undefined;

  private constructor(
    private readonly folder: string,
    private readonly env: NodeJS.ProcessEnv,
    private readonly signal: AbortSignal | undefined,
  ) {}

  static async open(
    folder: string,
    env: NodeJS.ProcessEnv,
    signal?: AbortSignal,
  ): Promise<PrivateApt> {
    for (const part of ['lists/partial', 'cache/archives/partial', 'debs']) {
      await mkdir(join(folder, part), { recursive: true });
    }
    await writeFile(join(folder, 'apt.conf'), CONFIG);
    const apt = new PrivateApt(folder, { ...env, LC_ALL: 'C' }, signal);
    try {
      await apt.#apt('apt-get', ['update', '--error-on=any']);
    } catch (error) {
      signal?.throwIfAborted();
      // The source that failed may be one that we do not need.
      apt.#updateFailure = messageOf(error);
    }
    return apt;
  }

  /** The version in the name of the package that `metapackage` stands for: 15 for `postgresql`. */
  async defaultVersion(metapackage: string): Promise<string> {
    const depends = await this.#apt('apt-cache', ['depends', metapackage]);
    const version = new RegExp(`Depends: ${metapackage}-(\\d+)$`, 'm').exec(depends)?.[1];
    if (version === undefined) throw failure(`apt has no versioned package for ${metapackage}.`);
    return version;
  }

  /** The shared libraries that these packages need and this machine lacks. */
  async missingLibraries(packages: readonly string[]): Promise<string[]> {
    const plan = await this.#apt('apt-get', ['install', '--simulate', ...packages]);
    return [...plan.matchAll(/^Inst ((?:lib|zlib)\S+)/gm)]
      .map(([, name = '']) => name)
      .filter((name) => !UNWANTED_LIBRARY.test(name));
  }

  /** apt checks each download against the signed lists. No package's scripts are run. */
  async extract(packages: readonly string[], root: string): Promise<void> {
    await this.#apt('apt-get', ['download', ...packages]);
    for (const deb of await readdir(join(this.folder, 'debs'))) {
      await this.#run('dpkg', ['-x', `./${deb}`, root]);
    }
  }

  async #apt(program: 'apt-get' | 'apt-cache', args: readonly string[]): Promise<string> {
    try {
      return await this.#run(program, [
        ...['-q', '-c', join(this.folder, 'apt.conf')],
        ...['-o', `Dir::State::Lists=${join(this.folder, 'lists')}`],
        ...['-o', `Dir::Cache=${join(this.folder, 'cache')}`],
        ...args,
      ]);
    } catch (error) {
      if (this.#updateFailure === undefined) throw error;
      throw failure(`${messageOf(error)}\nBefore that, ${this.#updateFailure}`, error);
    }
  }

  #run(path: string, args: readonly string[]): Promise<string> {
    return run({ path, env: this.env }, args, {
      cwd: join(this.folder, 'debs'),
      timeoutMs: APT_TIMEOUT_MS,
      signal: this.signal,
    });
  }
}
