import { groupBy } from './check/group-by.js';
import { WRONG_READ_RULES, type Rule, type Violation } from './check/violation.js';
import { isServed, type History, type InjectedFault, type Round, type Write } from './history.js';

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

  const figures = [
    ['seed', seed],
    ['faults injected', `${faults.length} in ${rounds.length} rounds`],
    ...kinds.map(([kind, ofKind]) => [`  ${kind}`, ofKind.length] as const),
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
