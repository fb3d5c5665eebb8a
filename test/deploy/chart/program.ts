import { spawn, type SpawnOptionsWithoutStdio } from 'node:child_process';
import { once } from 'node:events';

/** A process, with its output so far. */
export function startProgram(path: string, args: string[], options: SpawnOptionsWithoutStdio = {}) {
  const child = spawn(path, args, options);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text: string) => (output[name] += text));
  }
  const exited = once(child, 'close').then(([code]) => ({
    code: code as number | null,
    ...output,
  }));
  const stop = (signal: NodeJS.Signals = 'SIGKILL') => {
    child.kill(signal);
    return exited;
  };
  return { child, output, exited, stop };
}

export type Program = ReturnType<typeof startProgram>;

/** Runs a program that must succeed. */
export async function runProgram(
  path: string,
  args: string[],
  { input, ...options }: SpawnOptionsWithoutStdio & { input?: string } = {},
) {
  const { child, exited } = startProgram(path, args, options);
  child.stdin.end(input);
  const { code, stdout, stderr } = await exited;
  if (code !== 0) throw new Error(`${path} ${args[0]} exited with ${code}:\n${stderr}${stdout}`);
  return { stdout, stderr };
}
