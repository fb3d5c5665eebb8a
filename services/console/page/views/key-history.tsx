import type { VNode } from 'preact';
import type { Changes, Listing, PastEntry } from '../../../../shared/feed/index.js';
import { Loaded, Pager, Table, Time, versionOf } from '../parts/list.js';
import { Fields, SideBySide } from '../parts/record.js';
import { useRead } from '../reading.js';
import { link, useRedirect, type Params } from '../route.js';
import { useSession } from '../session.js';
import { routeOf } from './chosen-source.js';
import { RevertDialog } from './revert.js';

const PAGE_ENTRIES = 50;

interface Props {
  readonly source: string;
  readonly name: string;
  readonly params: Params;
}

interface Step {
  readonly entry: PastEntry;
  readonly before: PastEntry | undefined;
}

export function KeyHistory({ source, name, params }: Props): VNode {
  const { at } = params;
  const moment = useRead<Listing>(
    routeOf(source, 'listing'),
    at === undefined ? undefined : { at, limit: 2 },
  );
  useRedirect(moment.value && link('records', { ...params, at: moment.value.at.version }));
  if (at === undefined) return <Entries source={source} name={name} params={params} />;
  return (
    <Loaded reading={moment}>
      {({ at: { version } }) => (
        <Entries source={source} name={name} params={params} asOf={version} />
      )}
    </Loaded>
  );
}

function Entries({ source, name, params, asOf }: Props & { asOf?: number }): VNode {
  const { mayAct, open } = useSession();
  const before = params.before ?? (asOf === undefined ? undefined : asOf + 1);
  const changes = useRead<Changes>(
    routeOf(source, 'changes'),
    { key: name, before, limit: PAGE_ENTRIES + 1 },
    true,
  );

  const revert = (
    { entry: { version, state } }: Step,
    newest: PastEntry | undefined,
  ): VNode | false =>
    (before !== undefined || version !== newest?.version) &&
    (state === 'present' || state === 'absent') && (
      <button onClick={() => open(<RevertDialog source={source} to={version} only={name} />)}>
        Revert to {versionOf(version)}
      </button>
    );
  return (
    <Loaded reading={changes}>
      {({ entries, hasMore, floor }) => {
        const [newest] = entries;
        // The oldest of a page is only there to be compared with. It begins the next.
        const steps = entries
          .slice(0, hasMore ? -1 : undefined)
          .map((entry, at) => ({ entry, before: entries[at + 1] }));
        return (
          <>
            <h2>
              <span class="key">{name}</span>{' '}
              <small>
                in {source}
                {asOf !== undefined && `, as of ${versionOf(asOf)}`}
              </small>
            </h2>
            {params.typed !== undefined && (
              <p>
                <small>
                  No key is spelled {JSON.stringify(params.typed)}. This is the nearest.
                </small>
              </p>
            )}
            {params.before === undefined && (
              <div id="record" class="box">
                {newest?.record ? (
                  <Fields record={newest.record} isWhole />
                ) : (
                  <Absence source={source} name={name} entry={newest} />
                )}
              </div>
            )}
            <h2>History</h2>
            <Table
              label="History"
              items={steps}
              keyOf={({ entry }) => entry.version}
              empty="The journal has no entry for it."
              columns={[
                { name: 'Version', kind: 'lead', cell: ({ entry }) => versionOf(entry.version) },
                { name: 'Time', cell: ({ entry }) => <Time iso={entry.time} /> },
                { name: 'Actor', cell: ({ entry }) => entry.actor },
                {
                  name: 'Change',
                  kind: 'wide',
                  cell: (step) => <Change step={step} floor={floor} />,
                },
                mayAct && {
                  name: 'Actions',
                  kind: 'actions',
                  cell: (step) => step.entry.version >= floor && revert(step, newest),
                },
              ]}
            />
            <Pager
              view="records"
              params={params}
              by="before"
              next={hasMore ? steps.at(-1)?.entry.version : undefined}
            />
          </>
        );
      }}
    </Loaded>
  );
}

function Absence({
  source,
  name,
  entry,
}: {
  source: string;
  name: string;
  entry: PastEntry | undefined;
}): VNode {
  if (entry?.state === 'erased') return <p>Its record has been erased.</p>;
  if (entry?.state !== 'withheld')
    return <p>{entry === undefined ? 'It did not exist yet.' : 'It has been deleted.'}</p>;
  return (
    <p>
      It is withheld, so replicas refuse it.{' '}
      <a href={link('dead-letters', { source, text: name })}>See why</a>
    </p>
  );
}

function Change({ step: { entry, before }, floor }: { step: Step; floor: number }): VNode {
  const { record, state, version } = entry;
  if (record === null) return <span class="tag">{state === 'absent' ? 'deleted' : state}</span>;
  if (!before?.record) {
    const how =
      before === undefined && version <= floor
        ? 'earlier changes were pruned'
        : (before?.state ?? 'absent') === 'absent'
          ? 'added'
          : 'written';
    return (
      <>
        <span class="tag">{how}</span> <Fields record={record} />
      </>
    );
  }
  return (
    <SideBySide from={{ label: 'Before', record: before.record }} to={{ label: 'After', record }} />
  );
}
