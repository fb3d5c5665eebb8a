import { setMaxListeners } from 'node:events';
import { inject } from './faults/inject.js';
import { planRounds } from './faults/plan.js';
import { Recovery } from './faults/recovery.js';
import { bySource, now, SOURCES, type History, type Round, type Stored } from './history.js';
import { pause } from './pause.js';
import { Random } from './random.js';
import { readStored } from './system/stored.js';
import { System } from './system/system.js';
import { Workload } from './workload/workload.js';

/** Lets each round meet a system that is at work, and not one that has only just caught up. */
const CALM_MS = 500;

export interface RunOptions {
  seed: number;
  minutes: number;
  folder: string;
  signal: AbortSignal;
  onRound: (round: Round) => void;
}

/** Runs the system under load and faults. However it ends, nothing is left running. */
export async function run(options: RunOptions): Promise<History> {
  const { seed, minutes, folder, signal } = options;
  const incidents: string[] = [];
  const troubled = new AbortController();
  const onIncident = (incident: string) => {
    incidents.push(incident);
    troubled.abort();
  };
  // An incident ends the faults early, and what was recorded until then is still checked.
  const ending = AbortSignal.any([signal, troubled.signal]);
  setMaxListeners(0, ending);

  const system = new System(folder, onIncident);
  try {
    const addresses = await system.start(signal);
    const recovery = new Recovery(addresses.hosts, signal);
    const settle = async () => {
      const { reached, slowest } = await recovery.settled();
      if (!reached) throw new Error(incidents[0] ?? `waited in vain for ${slowest}`);
    };
    await settle();
    await system.oldPrimary.failOver(system.member('postgres'), addresses.databases.account);
    await settle();

    const stored = bySource((): Stored => ({ seeded: 0, journal: [], table: {} }));
    for (const source of SOURCES) {
      stored[source].seeded = (
        await readStored(source, addresses.databases[source])
      ).journal.length;
    }

    const workload = new Workload(addresses, seed, onIncident);
    const { writes, reads } = workload;
    const rounds: Round[] = [];
    const plan = planRounds(system, new Random(seed, 'faults'));
    const deadlineMs = now() + minutes * 60_000;
    workload.start();
    try {
      while (now() < deadlineMs) {
        await pause(CALM_MS, ending);
        if (ending.aborted) break;
        const faults = await inject(plan.next().value, ending);
        const endMs = Math.max(...faults.map((fault) => fault.endMs));
        const { reached, slowest } = await recovery.since(endMs, writes);
        const round = { faults, recoveryMs: now() - endMs, slowest };
        rounds.push(round);
        options.onRound(round);
        if (!reached) onIncident(`the last round was left waiting for ${slowest}`);
      }
    } finally {
      await workload.stop();
    }

    const end = await recovery.settled();
    signal.throwIfAborted();
    if (end.reached) await workload.readEveryKey();
    else onIncident(`at the end, waited in vain for ${end.slowest} to be current and streaming`);
    for (const source of SOURCES) {
      Object.assign(stored[source], await readStored(source, addresses.databases[source]));
    }
    return { seed, minutes, writes, reads, rounds, loads: system.loads, incidents, stored };
  } finally {
    await system.stop();
  }
}
