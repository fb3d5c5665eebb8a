import type { VNode } from 'preact';
import type { Problem } from '../../diagnosis/index.js';
import type { Overview } from '../../overview.js';
import { counted, duration } from '../../words.js';
import { token } from '../api.js';
import type { Reading } from '../reading.js';
import { link } from '../route.js';

const MAX_PROBLEMS_LISTED = 8;

export interface Verdict {
  readonly tone: 'ok' | 'unknown' | 'error';
  readonly title: string;
  /** For the tab's title. */
  readonly alarm?: string;
  readonly text?: string;
  /** Whether all that the page shows is from an earlier moment. */
  readonly isOld?: boolean;
  readonly first?: Problem;
  readonly others?: readonly string[];
}

/** It is green only for a picture that is fresh and whole. */
export function verdictOf(
  { value, failure }: Reading<Overview>,
  secondsOld: number | undefined,
): Verdict {
  const alarm = (title: string, text: string): Verdict => ({
    tone: 'error',
    title,
    alarm: title,
    text,
    isOld: true,
  });
  if (failure?.status === 401 && token.get() === '')
    return alarm(
      'Enter a token',
      'With the read role it can look, and with the operator role also act.',
    );
  if (failure !== undefined)
    return alarm(
      [401, 403].includes(failure.status) ? 'Enter a token' : 'No live picture',
      failure.error,
    );
  if (secondsOld !== undefined)
    return alarm(
      'Out of date',
      `The console's service has not answered for ${duration(secondsOld)}.`,
    );
  if (value === undefined) return { tone: 'unknown', title: 'Asking the services' };

  const { ok, problems, problemCount, sources } = value;
  const first = ok ? undefined : problems[0];
  const others = problems
    .filter((problem) => problem !== first)
    .slice(0, MAX_PROBLEMS_LISTED)
    .map(({ source, what }) => `${source}: ${what}`);
  const unlisted = problemCount - others.length - Number(first !== undefined);
  if (unlisted > 0) others.push(`and ${counted(unlisted, 'other')}`);
  if (first !== undefined)
    return {
      tone: 'error',
      title: `${first.source}: ${first.what}`,
      alarm: 'Stuck',
      first,
      others,
    };

  const late = sources
    .filter(({ lateSeconds }) => lateSeconds !== undefined)
    .map(({ source }) => source);
  if (late.length === 0) return { tone: 'ok', title: 'Nothing is stuck', others };
  return {
    ...alarm('Out of date', `Waiting for an answer from ${late.join(', ')}.`),
    isOld: false,
    others,
  };
}

export function VerdictBox({ verdict, isBrief }: { verdict: Verdict; isBrief: boolean }): VNode {
  const { tone, title, text, first, others = [] } = verdict;
  // A screen reader is told of a change of state, and not of each second that a wait has lasted.
  return (
    <div id="verdict" class={`verdict ${tone} ${isBrief ? 'brief' : ''}`}>
      <span class="unseen" role="status">
        {verdict.alarm}
      </span>
      <h2>{isBrief && first ? <a href={link('')}>{title}</a> : title}</h2>
      {text !== undefined && <p>{text}</p>}
      {!isBrief && first && <Advice problem={first} />}
      {!isBrief && others.length > 0 && (
        <ul>
          {others.map((line) => (
            <li>{line}</li>
          ))}
        </ul>
      )}
    </div>
  );
}

export function Advice({ problem: { why, mend, command } }: { problem: Problem }): VNode {
  return (
    <>
      <p>
        <b>Why:</b> {why}
      </p>
      <p>
        <b>Mend:</b> {mend}
      </p>
      <code class="command">{command}</code>
    </>
  );
}
