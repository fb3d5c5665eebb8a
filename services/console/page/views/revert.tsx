import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Revert } from '../../../../shared/evidence/index.js';
import type { DifferencePage } from '../../../../shared/feed/index.js';
import { counted } from '../../words.js';
import { follow } from '../api.js';
import { Dialog } from '../parts/dialog.js';
import { Loaded, versionOf } from '../parts/list.js';
import { SideBySide } from '../parts/record.js';
import { useRead, type Reading } from '../reading.js';
import type { Notice } from '../session.js';
import { routeOf } from './chosen-source.js';

const MAX_LEFT_IN_NOTICE = 5;

interface Props {
  readonly source: string;
  readonly to: number;
  /** Without a key, it is the whole source. */
  readonly only?: string;
  /** The version that the view behind it had reached. */
  readonly shownUpTo?: number;
}

/** It does no more than its preview showed: a key that changes after that is left alone. */
export function RevertDialog({ source, to, only: key, shownUpTo = Infinity }: Props): VNode {
  const [preview, setPreview] = useState<Reading<Revert>>({});
  useEffect(() => {
    void follow<Revert>(routeOf(source, 'revert/dry-run'), { to, key }).then((answer) =>
      setPreview('error' in answer ? { failure: answer } : answer),
    );
  }, []);
  const plan = preview.value;
  const what = `${key ?? `all of ${source}`} to ${versionOf(to)}`;

  const act = async ({ reason }: Record<string, string>): Promise<Notice | string> => {
    const answer = await follow<Revert>(routeOf(source, 'revert'), {
      to,
      key,
      from: plan?.from.version,
      reason,
    });
    if ('error' in answer) return `Could not revert ${what}: ${answer.error}`;
    const { left, reasons, warnings } = answer.value;
    const done =
      sizeOf(answer.value) === 0
        ? `Did not revert ${what}.`
        : `Reverted ${what}: ${countsOf(answer.value)}.`;
    const lines = reasons
      .slice(0, MAX_LEFT_IN_NOTICE)
      .map((one) => `${one.key} was left: ${one.reason}.`);
    if (left > lines.length) lines.push(`And ${counted(left - lines.length, 'more key')}.`);
    return {
      tone: left === 0 ? 'ok' : 'warning',
      lines: [
        done,
        ...warnings.slice(0, MAX_LEFT_IN_NOTICE).map((warning) => `This ${warning}.`),
        ...lines,
      ],
    };
  };
  const hasWork = plan !== undefined && sizeOf(plan) > 0;
  return (
    <Dialog
      title={`Revert ${what}`}
      confirm={hasWork && `Revert ${counted(sizeOf(plan), 'record')}`}
      act={act}
    >
      {hasWork && plan.from.version > shownUpTo && (
        <p class="box warning">
          It goes back from now, {versionOf(plan.from.version)}, and so also undoes changes after
          the {versionOf(shownUpTo)} that was compared.
        </p>
      )}
      <Loaded reading={preview}>{(shown) => <Preview source={source} plan={shown} />}</Loaded>
      {hasWork && (
        <label>
          Reason, kept in the evidence
          <input name="reason" required maxLength={1000} autocomplete="off" />
        </label>
      )}
    </Dialog>
  );
}

function Preview({ source, plan }: { source: string; plan: Revert }): VNode {
  const { from, to, key, examples, reasons, warnings, left } = plan;
  const difference = useRead<DifferencePage>(
    routeOf(source, 'diff'),
    key === undefined ? undefined : { from: from.version, to: to.version, key },
  );
  const unlisted = sizeOf(plan) - examples.length;
  return (
    <>
      <p>
        {sizeOf(plan) === 0
          ? 'This would change nothing.'
          : `In the table and in every replica: ${countsOf(plan)}. Any hand edit to those rows is overwritten too.`}
      </p>
      {warnings.map((warning) => (
        <p class="box error">This {warning}.</p>
      ))}
      {difference.value?.changes.map(({ before, after, beforeState, afterState }) => (
        <SideBySide
          from={{ label: 'The journal now', record: before, state: beforeState }}
          to={{ label: 'After the revert', record: after, state: afterState }}
          isWhole
        />
      ))}
      <ul>
        {key === undefined &&
          examples.map((one) => (
            <li>
              {{ add: 'Adds', change: 'Changes', delete: 'Deletes' }[one.change]}{' '}
              <b class="key">{one.key}</b> <small>{one.fields.join(', ')}</small>
            </li>
          ))}
        {unlisted > 0 && <li>and {unlisted.toLocaleString('en-US')} more</li>}
        {reasons.map((one) => (
          <li>
            Leaves <b class="key">{one.key}</b>: {one.reason}
          </li>
        ))}
        {left > reasons.length && (
          <li>Leaves {(left - reasons.length).toLocaleString('en-US')} more</li>
        )}
      </ul>
    </>
  );
}

function sizeOf({ added, changed, deleted }: Revert): number {
  return added + changed + deleted;
}

function countsOf({ added, changed, deleted }: Revert): string {
  return Object.entries({ added, changed, deleted })
    .filter(([, count]) => count > 0)
    .map(([how, count]) => `${counted(count, 'record')} ${how}`)
    .join(', ');
}
