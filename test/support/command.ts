import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

const ENTRY = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

export type Env = Record<string, string | undefined>;

/** The built command, as a process that the test owns. It inherits no setting of the product's. */
export function spawnCommand(args: string[], env: Env, entry = ENTRY, wrapper: string[] = []) {
  const inherited = Object.entries(process.env).filter(([name]) =>
    /^(PATH|HOME|TMPDIR|XDG_.*|CONTROLFEED_(CACHE_DIR|.*_BIN))$/.test(name),
  );
  const [program, ...rest] = [...wrapper, process.execPath, entry, ...args];
  const child = spawn(program!, rest, {
    // What a test has stopped stays stopped, so there is no use in waiting for it.
    env: { ...Object.fromEntries(inherited), FIRST_CONTACT_TIMEOUT_MS: '0', ...env },
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text: string) => (output[name] += text));
  }
  const exited = once(child, 'close').then(([code]) => ({
    code: code as number | null,
    ...output,
  }));
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await exited;
  });
  return { child, output, exited };
}

export function runCommand(args: string[], env: Env = {}, entry = ENTRY) {
  return spawnCommand(args, env, entry).exited;
}

export async function scratchFolder() {
  const folder = await mkdtemp(join(tmpdir(), 'controlfeed-test-'));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

export async function scratchFile(content: string | Uint8Array, name = 'file') {
  const path = join(await scratchFolder(), name);
  await writeFile(path, content);
  return path;
}
