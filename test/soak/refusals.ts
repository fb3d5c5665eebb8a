import { groupBy } from './check/group-by.js';
import type { Read, Round } from './history.js';

/**
 * For how long the worst of the gateways refused reads in each round. A read stands for the time until the
 * next one was sent, so refusing a tenth of the keys for ten seconds counts as one. A gateway that is dead
 * or paused counts as refusing. Reads with `sync` are left out, since they wait by design.
 */
export function refusedMs(rounds: readonly Round[], reads: readonly Read[]): Map<Round, number> {
  const readers = groupBy(
    reads.filter(({ kind }) => kind !== 'sync').toSorted((a, b) => a.startMs - b.startMs),
    ({ gateway, kind }) => `${gateway} ${kind}`,
  );
  const spans = [...readers.values()].map((own) =>
    own.flatMap(({ status = 503, startMs, endMs }, at) =>
      status === 503 ? [{ startMs, endMs: own[at + 1]?.startMs ?? endMs }] : [],
    ),
  );
  return new Map(
    rounds.map((round) => {
      const fromMs = Math.min(...round.faults.map(({ startMs }) => startMs));
      const toMs = Math.max(...round.faults.map(({ endMs }) => endMs)) + round.recoveryMs;
      const totals = spans.map((own) =>
        own.reduce(
          (sum, { startMs, endMs }) =>
            sum + Math.max(0, Math.min(endMs, toMs) - Math.max(startMs, fromMs)),
          0,
        ),
      );
      return [round, Math.max(0, ...totals)];
    }),
  );
}
