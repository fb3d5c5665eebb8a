import { spawn } from 'node:child_process';

/** `read` succeeds if the watchdog is dismissed, and meets the end of its input if we die. */
const SCRIPT = `
read -r dismissed && exit
pid=$1 signal=$2 seconds=$3
kill -s "$signal" "$pid" && kill -s CONT "$pid"
while [ "$seconds" -gt 0 ]; do
  sleep 1
  kill -s 0 "$pid" || exit
  seconds=$((seconds - 1))
done
kill -s KILL "$pid"
`;

/**
 * Stops a child if this process ends first, even by SIGKILL, when none of its own code can run.
 * Returns the function that dismisses the watchdog.
 */
export function startWatchdog(pid: number, signal: NodeJS.Signals, graceMs: number): () => void {
  const args = [String(pid), signal.replace('SIG', ''), String(Math.ceil(graceMs / 1000))];
  const watchdog = spawn('/bin/sh', ['-c', SCRIPT, 'controlfeed-watchdog', ...args], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    env: { PATH: `/usr/bin:/bin:${process.env.PATH ?? ''}` },
  });
  // Losing the watchdog harms nothing yet, and the pid file covers for it at the next start.
  watchdog.on('error', () => undefined);
  watchdog.stdin.on('error', () => undefined);
  return () => watchdog.stdin.end('\n');
}
