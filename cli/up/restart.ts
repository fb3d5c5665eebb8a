import { setTimeout as delay } from 'node:timers/promises';
import { readDataFolder } from '../../services/console/places/index.js';
import { isRunning, partNamed, readRun } from '../../services/console/places/up.js';
import { ControlfeedError, quote } from '../../shared/base/index.js';
import { Settings } from '../../shared/runtime/settings.js';
import { failure, runningIn, stopProcess } from '../local-servers/index.js';
import { say } from '../terminal.js';

const RELAUNCH_TIMEOUT_MS = 60_000;
const POLL_INTERVAL_MS = 100;

/** Ends one of the processes of `up`, which starts it again. */
export async function restart(name: string, { data }: { data?: string }): Promise<void> {
  const folder = data ?? readDataFolder(new Settings(process.env));
  const run = folder === undefined ? undefined : readRun(folder);
  if (run === undefined)
    throw failure(
      'This is for the processes of up, and none has run here. Name its folder with --data.',
    );
  if (!isRunning(run)) throw failure(`up has ended. Start it with: ${run.start}`);
  const part = partNamed(run, name);
  if (part === undefined) {
    const names = run.parts.map((one) => one.name).join(', ');
    throw new ControlfeedError('INVALID_INPUT', `up runs no ${quote(name)}; it runs ${names}`);
  }

  const old = runningIn(part.pidFile);
  if (old !== undefined && !(await stopProcess(old, part.stopSignal)))
    throw failure(`${part.name} cannot be ended.`);
  const deadlineMs = performance.now() + RELAUNCH_TIMEOUT_MS;
  while (runningIn(part.pidFile) === undefined) {
    if (performance.now() > deadlineMs)
      throw failure(`${part.name} has not come back. Its log is ${part.log}`);
    await delay(POLL_INTERVAL_MS);
  }
  say(`${part.name} was restarted. Its log is ${part.log}`);
}
