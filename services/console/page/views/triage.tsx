/** Adopting and resuming findings, one or many. */
import type { VNode } from 'preact';
import type { Comparison, ComparisonPage, Finding } from '../../../../shared/evidence/index.js';
import { counted } from '../../words.js';
import { post } from '../api.js';
import { Dialog, useAction } from '../parts/dialog.js';
import { Loaded } from '../parts/list.js';
import { SideBySide } from '../parts/record.js';
import { useReading } from '../reading.js';
import { withQuery } from '../route.js';
import { useSession, type Notice } from '../session.js';
import { routeOf } from './chosen-source.js';

const MAX_NAMED = 5;

export function nameOf({ key, store }: Finding): string {
  return key === '' ? `the finding with no key in ${store}` : key;
}

export function Sides({
  comparison: { finding, journal, row },
  isWhole,
}: {
  comparison: Comparison;
  isWhole?: boolean;
}): VNode | null {
  if (row === undefined) return null;
  const label = finding.status === 'repaired' ? 'The edit that was undone' : 'Table';
  return (
    <SideBySide
      from={{ label: 'Journal', record: journal?.record ?? null, state: journal?.state }}
      to={{ label, record: row }}
      isWhole={isWhole}
    />
  );
}

/** The buttons for these findings, which are of one source. With `isCounted`, each says how many it is for. */
export function Actions({
  findings,
  isCounted = false,
}: {
  findings: readonly Finding[];
  isCounted?: boolean;
}): VNode {
  const { open } = useSession();
  const [isBusy, run] = useAction();
  const halted = findings.filter(({ status }) => status === 'halted');
  const edits = findings.filter(
    ({ store, status, overwritten }) => store === 'table' && (status !== 'repaired' || overwritten),
  );
  const count = (some: readonly Finding[]): string => (isCounted ? ` ${some.length}` : '');
  const resume = async (): Promise<Notice> => {
    const { done, failures } = await actOnEach(
      'resume',
      halted.map((finding) => ({ finding })),
    );
    const line = `Resumed the repair of ${namesOf(done.map(({ finding }) => finding))}. The reconciler will try again.`;
    return noticeOf(done.length === 0 ? [] : [line], failures);
  };
  return (
    <>
      {halted.length > 0 && (
        <button key="resume" aria-disabled={isBusy} onClick={() => run(resume)}>
          Resume{count(halted)}
        </button>
      )}
      {edits.length > 0 && (
        <button key="adopt" onClick={() => open(<AdoptDialog findings={edits} />)}>
          Adopt{count(edits)}…
        </button>
      )}
    </>
  );
}

/** It reads both sides once, as it opens, and the source refuses to adopt any others. */
function AdoptDialog({ findings }: { findings: readonly Finding[] }): VNode {
  const ids = findings.map(({ id }) => id).join();
  const reading = useReading<ComparisonPage>(
    withQuery(routeOf(findings[0]?.source ?? '', 'comparisons'), { ids }),
    {},
  );
  const offers = (reading.value?.comparisons ?? []).flatMap(({ finding, adoption }) =>
    'shown' in adoption ? [{ finding, ...adoption }] : [],
  );

  const act = async (): Promise<Notice> => {
    const { done, failures } = await actOnEach('adopt', offers);
    const [only] = done;
    if (only === undefined) return noticeOf([], failures);
    const effect = done.length === 1 ? ` ${only.effect}` : '';
    const warnings = done.flatMap(({ warning }) =>
      warning === undefined ? [] : [`This ${warning}.`],
    );
    return noticeOf(
      [
        `Adopted ${namesOf(done.map(({ finding }) => finding))}.${effect}`,
        ...warnings.slice(0, MAX_NAMED),
      ],
      failures,
    );
  };
  const warnings = offers.flatMap(({ warning }) => warning ?? []);
  const deletes =
    reading.value?.comparisons.filter(({ row, adoption }) => row === null && 'shown' in adoption)
      .length ?? 0;
  return (
    <Dialog
      title={`Adopt ${namesOf(findings)}`}
      confirm={offers.length > 0 && `Adopt ${counted(offers.length, 'row')}`}
      act={act}
    >
      {warnings.map((warning) => (
        <p class="box error">This {warning}.</p>
      ))}
      {findings.length > 1 && deletes > 0 && (
        <p class="box warning">This deletes {counted(deletes, 'record')} from every replica.</p>
      )}
      <Loaded reading={reading}>
        {({ comparisons, next }) => (
          <>
            {comparisons.map((comparison) => {
              const { finding, adoption } = comparison;
              return (
                <section key={finding.id}>
                  {findings.length > 1 && <h3 class="key">{nameOf(finding)}</h3>}
                  {'shown' in adoption ? (
                    <p>{adoption.effect}</p>
                  ) : (
                    <p class="box warning">It cannot be adopted: {adoption.refusal}.</p>
                  )}
                  <Sides comparison={comparison} isWhole={findings.length === 1} />
                </section>
              );
            })}
            {next !== undefined && (
              <p class="box warning">
                The rest are too large to show with these, and will be left as they are.
              </p>
            )}
          </>
        )}
      </Loaded>
    </Dialog>
  );
}

/** One after another, since each takes the head's lock. It stops when nothing answers. */
async function actOnEach<Task extends { finding: Finding; shown?: string }>(
  act: 'resume' | 'adopt',
  tasks: readonly Task[],
): Promise<{ done: Task[]; failures: string[] }> {
  const done: Task[] = [];
  const failures: string[] = [];
  for (const [at, task] of tasks.entries()) {
    const { finding, shown } = task;
    const answer = await post(
      withQuery(`findings/${finding.source}/${finding.id}/${act}`, { shown }),
    );
    if ('value' in answer) done.push(task);
    else {
      failures.push(`Could not ${act} ${nameOf(finding)}: ${answer.error}.`);
      const untried = tasks.length - at - 1;
      if (untried > 0 && [0, 401, 403].includes(answer.status))
        return { done, failures: [`${counted(untried, 'other')} were not tried.`, ...failures] };
    }
  }
  return { done, failures };
}

function noticeOf(lines: readonly string[], failures: readonly string[]): Notice {
  const rest =
    failures.length > MAX_NAMED ? [`And ${failures.length - MAX_NAMED} more failed.`] : [];
  const tone = failures.length === 0 ? 'ok' : lines.length === 0 ? 'error' : 'warning';
  return { tone, lines: [...lines, ...failures.slice(0, MAX_NAMED), ...rest] };
}

function namesOf(findings: readonly Finding[]): string {
  const named = findings.slice(0, MAX_NAMED).map(nameOf).join(', ');
  return findings.length > MAX_NAMED ? `${named} and ${findings.length - MAX_NAMED} more` : named;
}
