import { spawn } from 'node:child_process';

/**
 * `read` succeeds if the watchdog is dismissed, and meets the end of its input if we die. From then
 * on the child's id can pass to a stranger, so `send` makes the checks that `signalProcess` does.
 */
const SCRIPT = `
read -r dismissed && exit
identity=$1 pid=\${1%%-*} signal=$2 seconds=$3
started() {
  if [ -e /proc/self/stat ]; then sed 's/.*) //' "/proc/$pid/stat" | cut -d ' ' -f 20
  else TZ=UTC ps -p "$pid" -o lstart= | tr -cd '[:alnum:]'; fi
}
send() { [ "$pid" -gt 1 ] && [ "$pid-$(started)" = "$identity" ] && kill -s "$1" "$pid" || exit; }
send "$signal"; send CONT
while [ $((seconds -= 1)) -ge 0 ]; do sleep 1; send 0; done
send KILL
`;

/**
 * Stops a child if this process ends first, even by SIGKILL, when none of its own code can run, nor
 * any library's. Returns the function that dismisses the watchdog.
 */
export function startWatchdog(child: string, signal: NodeJS.Signals, graceMs: number): () => void {
  const args = [child, signal.replace('SIG', ''), String(Math.ceil(graceMs / 1000))];
  const watchdog = spawn('/bin/sh', ['-c', SCRIPT, 'controlfeed-watchdog', ...args], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    env: { PATH: `/usr/bin:/bin:${process.env.PATH ?? ''}`, LC_ALL: 'C' },
  });
  // Losing the watchdog harms nothing yet, and the pid file covers for it at the next start.
  watchdog.on('error', () => undefined);
  watchdog.stdin.on('error', () => undefined);
  return () => watchdog.stdin.end('\n');
}
