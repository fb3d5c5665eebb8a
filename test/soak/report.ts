import { groupBy } from './check/group-by.js';
import { WRONG_READ_RULES, type Rule, type Violation } from './check/violation.js';
import { isServed, type History, type InjectedFault, type Round, type Write } from './history.js';
import { refusedMs } from './refusals.js';

const EXAMPLES_PER_RULE = 3;

const seconds = (durationMs: number) => `${(durationMs / 1000).toFixed(1)} s`;

function describeFault({ kind, target, startMs, endMs }: InjectedFault) {
  return kind === 'cut' ? `cut (${target})` : `${kind} (${target}, ${seconds(endMs - startMs)})`;
}

/** Its faults come in the order in which they ended. */
export function describeRound({ faults, recoveryMs, slowest }: Round) {
  const ended = faults.toSorted((a, b) => a.endMs - b.endMs).map(describeFault);
  return `${seconds(recoveryMs)} after ${ended.join(' + ')}; waited last for ${slowest}`;
}

export function report({ seed, rounds, writes, reads }: History, violations: Violation[]) {
  const faults = rounds.flatMap((round) => round.faults);
  const kinds = [...groupBy(faults, ({ kind }) => kind)].sort(([a], [b]) => a.localeCompare(b));
  const ended = (outcome: Write['outcome']) => writes.filter((w) => w.outcome === outcome).length;
  const broke = (rules: readonly Rule[]) => violations.filter((v) => rules.includes(v.rule)).length;
  const unanswered = reads.filter(({ status }) => status === undefined).length;
  const refused = reads.filter(({ status }) => status === 503).length;
  const ranked = rounds.toSorted((a, b) => a.recoveryMs - b.recoveryMs);
  const [median, worst] = [ranked[ranked.length >> 1], ranked.at(-1)];

  const refusals = refusedMs(rounds, reads);
  const describeKind = (kind: string, count: number) => {
    const met = rounds.filter((round) => round.faults.some((fault) => fault.kind === kind));
    const times = (some: Round[]) =>
      some.map((round) => refusals.get(round)!).sort((a, b) => a - b);
    const [alone, all] = [times(met.filter((round) => round.faults.length === 1)), times(met)];
    const worstAlone = alone.length === 0 ? 'never' : seconds(alone.at(-1)!);
    return `${count}; reads refused for ${worstAlone} at worst alone, ${seconds(all[all.length >> 1]!)} in its median round`;
  };

  const figures = [
    ['seed', seed],
    ['faults injected', `${faults.length} in ${rounds.length} rounds`],
    ...kinds.map(([kind, ofKind]) => [`  ${kind}`, describeKind(kind, ofKind.length)] as const),
    [
      'writes acknowledged',
      `${ended('acknowledged')} (also ${ended('unknown')} unknown, ${ended('rolled-back')} rolled back)`,
    ],
    ['writes lost', broke(['lost'])],
    [
      'reads served',
      `${reads.filter(isServed).length} (also ${refused} refused, ${unanswered} unanswered)`,
    ],
    ['wrong reads', broke(WRONG_READ_RULES)],
    ['recovery, median', median ? seconds(median.recoveryMs) : 'none'],
    ['recovery, worst', worst ? describeRound(worst) : 'none'],
  ] as const;

  return [
    ...figures.map(([name, value]) => `${name.padEnd(21)}${value}`),
    '',
    ...[...groupBy(violations, ({ rule }) => rule)].flatMap(([rule, broken]) => [
      `${rule}: ${broken.length}`,
      ...broken.slice(0, EXAMPLES_PER_RULE).map(({ evidence }) => `  ${JSON.stringify(evidence)}`),
    ]),
    violations.length === 0 ? 'PASSED' : 'FAILED',
  ].join('\n');
}
