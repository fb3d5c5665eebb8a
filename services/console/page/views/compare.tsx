import type { VNode } from 'preact';
import type { DifferencePage } from '../../../../shared/feed/index.js';
import { Filters, SourceChoice, TextField } from '../parts/form.js';
import { KeyLink, Loaded, Pager, Table, versionOf } from '../parts/list.js';
import { SideBySide } from '../parts/record.js';
import { useRead } from '../reading.js';
import { link, useRedirect, type Params } from '../route.js';
import { useSession } from '../session.js';
import { routeOf, useChosenSource } from './chosen-source.js';
import { MOMENT_HINT } from './records.js';
import { RevertDialog } from './revert.js';

const PAGE_KEYS = 100;
/** Where few keys of many have changed. */
const SEARCH_KEYS = 500;

export function CompareView({ params }: { params: Params }): VNode {
  const { mayAct, open } = useSession();
  const source = useChosenSource('compare', params);
  const { from, to, after: pageAfter, skipped } = params;
  const after = skipped ?? pageAfter;
  const limit = after === undefined ? PAGE_KEYS : SEARCH_KEYS;
  const reading = useRead<DifferencePage>(
    routeOf(source, 'diff'),
    from === undefined ? undefined : { from, to, after, limit },
    to === undefined,
  );
  const page = reading.value;
  // Keys that are passed over are the same only up to this version, so from then on it cannot be live.
  const skips = page?.changes.length === 0 ? page.next : undefined;
  useRedirect(
    page &&
      link('compare', {
        ...params,
        from: page.from.version,
        to: (to ?? skips) && page.to.version,
        skipped: skips ?? skipped,
      }),
  );

  const differences = ({
    from: { version: then },
    to: { version: later },
    changes,
    next,
  }: DifferencePage): VNode => (
    <>
      <div class="row heading">
        <h2>
          {source} from {versionOf(then)} to {to === undefined && 'now, '}
          {versionOf(later)}
        </h2>
        {mayAct && (
          <button
            onClick={() => open(<RevertDialog source={source} to={then} shownUpTo={later} />)}
          >
            Revert all to {versionOf(then)}
          </button>
        )}
      </div>
      <Table
        label="Differences"
        items={changes}
        keyOf={({ key }) => key}
        empty={
          next === undefined
            ? pageAfter === undefined
              ? 'No key differs.'
              : 'No more keys differ.'
            : 'Looking…'
        }
        columns={[
          { name: 'Key', kind: 'lead', cell: ({ key }) => <KeyLink source={source} name={key} /> },
          {
            name: 'Difference',
            kind: 'wide',
            cell: ({ before, after, beforeState, afterState }) =>
              before === null && after === null ? (
                `From ${beforeState} to ${afterState}`
              ) : (
                <SideBySide
                  from={{ label: versionOf(then), record: before, state: beforeState }}
                  to={{ label: versionOf(later), record: after, state: afterState }}
                />
              ),
          },
          mayAct && {
            name: 'Actions',
            kind: 'actions',
            cell: ({ key }) => (
              <button
                onClick={() =>
                  open(<RevertDialog source={source} to={then} shownUpTo={later} only={key} />)
                }
              >
                Revert
              </button>
            ),
          },
        ]}
      />
      <Pager view="compare" params={params} by="after" next={next} />
    </>
  );
  return (
    <>
      <Filters view="compare" action="Compare">
        <SourceChoice source={source} />
        <TextField label="From" name="from" params={params} hint={MOMENT_HINT} />
        <TextField label="To" name="to" params={params} hint="now" />
      </Filters>
      {from === undefined ? (
        <p class="box">Give an earlier moment, to see each key that has changed since.</p>
      ) : (
        <Loaded reading={reading}>{differences}</Loaded>
      )}
    </>
  );
}
