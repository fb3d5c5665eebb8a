import type { VNode } from 'preact';
import type { FoundKeys, Listing } from '../../../../shared/feed/index.js';
import { Filters, SourceChoice, TextField } from '../parts/form.js';
import { KeyLink, Loaded, Pager, Table, Time, versionOf } from '../parts/list.js';
import { Fields } from '../parts/record.js';
import { useRead } from '../reading.js';
import { link, useRedirect, type Params } from '../route.js';
import { routeOf, useChosenSource } from './chosen-source.js';
import { KeyHistory } from './key-history.js';

export const MOMENT_HINT = '10m ago, 09:31Z, v120';

export function RecordsView({ params }: { params: Params }): VNode {
  const source = useChosenSource('records', params);
  const { key } = params;
  return (
    <>
      <Filters view="records" action="Show">
        <SourceChoice source={source} />
        <TextField label="Key" name="key" params={params} hint="In any spelling" />
        <TextField label="As of" name="at" params={params} hint={MOMENT_HINT} />
      </Filters>
      {key === undefined ? (
        <AllRecords source={source} params={params} />
      ) : (
        <OneKey source={source} typed={key} params={params} />
      )}
    </>
  );
}

function OneKey({
  source,
  typed,
  params,
}: {
  source: string;
  typed: string;
  params: Params;
}): VNode {
  // Live, so that a key shows as soon as it is first written.
  const found = useRead<FoundKeys>(routeOf(source, 'keys'), { like: typed }, true);
  const [only, other] = found.value?.keys ?? [];
  const isRespelled = only !== undefined && other === undefined && only !== typed;
  useRedirect(isRespelled ? link('records', { ...params, key: only, typed }) : undefined);
  if (only === typed) return <KeyHistory source={source} name={typed} params={params} />;
  return (
    <Loaded reading={isRespelled ? {} : found}>
      {({ keys, longer }) => (
        <div class="box">
          <p>
            {source} has no key <b class="key">{typed}</b>.
            {keys.length + longer.length > 0 && ' It has:'}
          </p>
          <ul class="keys">
            {[...keys, ...longer].map((key) => (
              <li key={key}>
                <a class="key" href={link('records', { ...params, key })}>
                  {key}
                </a>
              </li>
            ))}
          </ul>
        </div>
      )}
    </Loaded>
  );
}

function AllRecords({ source, params }: { source: string; params: Params }): VNode {
  const { at, after, skipped } = params;
  const listing = useRead<Listing>(
    routeOf(source, 'listing'),
    { at, after: skipped ?? after },
    at === undefined,
  );
  const { value } = listing;
  // Keys that are passed over are absent only at this version, so from then on it cannot be live.
  const skips = value?.entries.length === 0 ? value.next : undefined;
  // A time becomes its version, so that the URL shows the same to whoever is sent it.
  const exact = value && {
    ...params,
    at: (at ?? skips) && value.at.version,
    skipped: skips ?? skipped,
  };
  useRedirect(exact && link('records', exact));
  return (
    <Loaded reading={listing}>
      {({ at: { version }, entries, next }) => (
        <>
          <h2>
            {source} {at === undefined ? 'now, at' : 'as of'} {versionOf(version)}{' '}
            {at !== undefined && (
              <small>
                <a href={link('compare', { source, from: version })}>Compare with now</a>
              </small>
            )}
          </h2>
          <Table
            label="Records"
            items={entries}
            keyOf={({ key }) => key}
            empty={
              next === undefined
                ? `There are no ${after === undefined ? '' : 'more '}records.`
                : 'Loading…'
            }
            columns={[
              {
                name: 'Key',
                kind: 'lead',
                cell: ({ key }) => <KeyLink source={source} name={key} at={at} />,
              },
              {
                name: 'Record',
                kind: 'wide',
                cell: ({ record, state }) =>
                  record ? <Fields record={record} /> : <span class="tag">{state}</span>,
              },
              { name: 'Changed', cell: ({ time }) => <Time iso={time} /> },
              { name: 'Actor', cell: ({ actor }) => actor },
            ]}
          />
          <Pager view="records" params={params} by="after" next={next} />
        </>
      )}
    </Loaded>
  );
}
