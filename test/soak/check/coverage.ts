import { SOURCES, type History, type Lookup, type Write } from '../history.js';

const FULL_RUN = { minutes: 10, faults: 100 };

/** What a run must have done for a clean result to mean anything, and did not. */
export function* gapsIn({ minutes, rounds, writes, reads }: History): Generator<string> {
  const faults = rounds.flatMap((round) => round.faults).length;
  const needed = minutes >= FULL_RUN.minutes ? FULL_RUN.faults : 1;
  if (faults < needed) yield `${faults} faults were injected, and ${needed} are needed`;

  for (const source of SOURCES) {
    const wrote = (via: Write['via'], outcome: Write['outcome']) =>
      writes.some((w) => w.source === source && w.via === via && w.outcome === outcome);
    if (!wrote('rest', 'acknowledged')) yield `no REST write to ${source} was acknowledged`;
    if (source !== 'risk') {
      if (!wrote('sql', 'acknowledged')) yield `no transaction on ${source} committed`;
      if (!wrote('late-sql', 'acknowledged')) yield `no transaction on ${source} committed late`;
      if (!wrote('sql', 'rolled-back')) yield `no transaction on ${source} rolled back`;
    }

    const served = (kind: Lookup['kind'], status: number) =>
      reads.some((r) => r.kind === kind && r.source === source && r.status === status);
    for (const kind of ['plain', 'sync'] as const) {
      if (!served(kind, 200)) yield `no ${kind} read of ${source} found a record`;
    }
  }

  if (!reads.some(({ status }) => status === 404)) yield 'no read met an absent key';
  for (const decision of ['ACCEPTED', 'ACCOUNT_DISABLED', 'SECURITY_DISABLED']) {
    const decided = reads.some((read) => read.kind === 'admit' && read.decision === decision);
    if (!decided) yield `no admission was ${decision}`;
  }
}
