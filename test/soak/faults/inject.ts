import { now, type InjectedFault } from '../history.js';
import { pause } from '../pause.js';
import type { Fault } from './plan.js';

/**
 * Runs a round's faults side by side. An abort shortens them and still ends them, and no failure is
 * thrown while another fault is in progress, so that nothing starts after the system has stopped.
 */
export async function inject(round: Fault[], signal: AbortSignal): Promise<InjectedFault[]> {
  const running = round.map(async (fault) => {
    await pause(fault.delayMs, signal);
    const startMs = now();
    await fault.begin();
    await pause(fault.durationMs, signal);
    // Taken first, so that the time which a killed process needs to start counts as recovery.
    const endMs = now();
    await fault.end();
    return { kind: fault.kind, target: fault.target, startMs, endMs };
  });
  await Promise.allSettled(running);
  return Promise.all(running);
}
