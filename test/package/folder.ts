import { cp, mkdtemp, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { parseEnv } from 'node:util';
import { afterAll, expect, onTestFailed, onTestFinished } from 'vitest';
import { freePort } from '../../cli/local-servers/index.js';
import { identify } from '../../cli/local-servers/process/table.js';
import { runProgram, startProgram } from '../deploy/chart/program.js';
import { projectFiles } from '../project/files.js';
import { Endpoint } from '../support/endpoint.js';
import { signalOwn } from '../support/signal.js';

/** For whatever installs or builds. */
export const BUILD_TIMEOUT_MS = 600_000;
export const MANIFEST = JSON.parse(await readFile('package.json', 'utf8'));

type Env = Record<string, string>;

const MACHINE =
  /^(HOME|USER|LANG|TMPDIR|XDG_.*|CONTROLFEED_(CACHE_DIR|.*_BIN)|NODE_EXTRA_CA_CERTS|SSL_CERT_.*|(HTTPS?|NO)_PROXY|NPM_CONFIG_(REGISTRY|CACHE|USERCONFIG|CAFILE))$/i;

/** A user's shell: no setting of the product's, and none of this checkout's programs on the PATH. */
const SHELL_ENV = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => MACHINE.test(name))),
  PATH: process.env
    .PATH!.split(delimiter)
    .filter((folder) => !folder.endsWith(join('node_modules', '.bin')))
    .join(delimiter),
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_update_notifier: 'false',
  // npx must never make up for a missing command with whatever the registry has under its name.
  npm_config_yes: 'false',
};

/** How many times npm announced the build. */
export const buildsIn = ({ stdout, stderr }: { stdout: string; stderr: string }) =>
  (stdout + stderr).match(/^> controlfeed@\S+ build$/gm)?.length ?? 0;

/** A folder outside the checkout, and a user at a shell in it. */
export class Folder {
  private constructor(readonly path: string) {}

  /** Call it at the top of a test file, which it lasts for. */
  static async create() {
    const path = await realpath(await mkdtemp(join(tmpdir(), 'controlfeed-package-')));
    afterAll(() => rm(path, { recursive: true, force: true }), BUILD_TIMEOUT_MS);
    return new Folder(path);
  }

  async copyWorkingTree() {
    const files = projectFiles();
    for (const file of files) await cp(file, this.at(file));
    return files;
  }

  /** The package first and alone, and then what the user's own programs need. */
  async install(spec: string, ...others: string[]) {
    await this.write('package.json', JSON.stringify({ private: true, type: 'module' }));
    await this.run(`npm install ${spec}`);
    const ranges = { ...MANIFEST.dependencies, ...MANIFEST.devDependencies };
    const names = ['typescript', '@types/node', '@types/pg', 'pg', ...others];
    await this.run(`npm install ${names.map((name) => `'${name}@${ranges[name]}'`).join(' ')}`);
  }

  at(path: string) {
    return join(this.path, path);
  }

  read(path: string) {
    return readFile(this.at(path), 'utf8');
  }

  write(path: string, text: string) {
    return writeFile(this.at(path), text);
  }

  /** Runs a script that must succeed. */
  run(script: string, env: Env = {}) {
    return runProgram('bash', ['-eo', 'pipefail', '-c', script], {
      cwd: this.path,
      env: { ...SHELL_ENV, ...env },
    }).catch((error: unknown) => {
      throw new Error(`${script}\n${String(error)}`, { cause: error });
    });
  }

  /** Starts a script as a terminal does: in a process group of its own, which gets each signal. */
  start(script: string, env: Env = {}) {
    const program = startProgram('bash', ['-c', script], {
      cwd: this.path,
      env: { ...SHELL_ENV, ...env },
      detached: true,
    });
    let isOver = false;
    const exited = program.exited.finally(() => (isOver = true));
    const stop = (signal: NodeJS.Signals = 'SIGINT') => {
      const pid = program.child.pid!;
      if (!isOver && identify(pid) !== undefined) signalOwn(pid, signal, { group: true });
      return exited;
    };
    onTestFinished(async () => {
      await stop();
    });
    onTestFailed(() => {
      const { stdout, stderr } = program.output;
      console.error(`${script}:\n${(stdout + stderr).slice(-3000)}`);
    });
    return { ...program, exited, stop };
  }

  /** Runs a script that starts `up`, from no data and on free ports, until it is ready. */
  async up(script: string, given: Env = {}) {
    await rm(this.at('.controlfeed'), { recursive: true, force: true });
    const env = { ...given };
    const services = ['ACCOUNT_SERVICE', 'REFERENCE_DATA', 'SUBSCRIBER', 'LAKE_WRITER', 'CONSOLE'];
    for (const name of [...services, 'LIMITS']) env[`${name}_URL`] = await freeUrl();

    const program = this.start(script, env);
    await new Promise((resolve) => {
      program.child.stdout.on('data', () => {
        if (program.output.stdout.includes('Press Ctrl-C')) resolve(undefined);
      });
      void program.exited.then(resolve);
    });
    expect(program.output.stdout).toContain('controlfeed is ready');

    const wiring = { ...given, ...(parseEnv(await this.read('.controlfeed/env')) as Env) };
    const service = (name: string) => new Endpoint(wiring[`${name}_URL`]!);
    return { ...program, env: wiring, service };
  }
}

export const freeUrl = async () => `http://127.0.0.1:${await freePort()}`;

/** The fenced blocks of one language in a page of the manual. */
export async function samplesIn(page: string, language: string) {
  const blocks = (await readFile(page, 'utf8')).matchAll(/^```(\w*)\n([^]*?)^```$/gm);
  return [...blocks].filter(([, tag]) => tag === language).map(([, , text]) => text!);
}
