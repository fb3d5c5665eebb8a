import type { VNode } from 'preact';
import type { Changes, PastEntry } from '../../../../shared/feed/index.js';
import type { Standing } from '../../overview.js';
import { KeyLink, Loaded, Pager, Table, Time, versionOf } from '../parts/list.js';
import { notesOn, Pipeline, stateOf } from '../parts/pipeline.js';
import { Plots } from '../parts/plots.js';
import { Advice } from '../parts/verdict.js';
import { useRead } from '../reading.js';
import { link, type Params } from '../route.js';
import { useSession } from '../session.js';
import { routeOf, useChosenSource } from './chosen-source.js';

const PAGE_ENTRIES = 25;

export function SourceView({ params }: { params: Params }): VNode {
  const { sources, problems, trend, focus } = useSession().overview;
  const source = useChosenSource('source', params);
  const changes = useRead<Changes>(
    routeOf(source, 'changes'),
    { before: params.before, limit: PAGE_ENTRIES },
    true,
  );
  const summary = sources.find((one) => one.source === source);
  if (summary === undefined) return <p class="box error">There is no source {source}.</p>;
  return (
    <>
      <Pipeline summary={summary} />
      {problems
        .filter((problem) => problem.source === source)
        .map((problem) => (
          <details key={`${problem.cause} ${problem.replica ?? ''}`} class={`box ${problem.level}`}>
            <summary>{problem.what}</summary>
            <Advice problem={problem} />
          </details>
        ))}
      <Plots trend={focus === source ? trend : undefined} />

      <h2>Changes</h2>
      <Loaded reading={changes}>
        {({ entries, hasMore }) => (
          <>
            <Table
              label="Changes"
              items={entries}
              keyOf={({ version }) => version}
              empty="The journal has none."
              columns={[
                {
                  name: 'Key',
                  kind: 'lead',
                  cell: ({ key }) => <KeyLink source={source} name={key} />,
                },
                { name: 'Version', cell: ({ version }) => versionOf(version) },
                { name: 'Time', cell: ({ time }) => <Time iso={time} /> },
                { name: 'Change', cell: nameOf },
                { name: 'Actor', cell: ({ actor }) => actor },
                {
                  name: 'Compare',
                  kind: 'actions',
                  cell: ({ version }) => (
                    <a href={link('compare', { source, from: version - 1 })}>
                      All changes from here
                    </a>
                  ),
                },
              ]}
            />
            <Pager
              view="source"
              params={params}
              by="before"
              next={hasMore ? entries.at(-1)?.version : undefined}
            />
          </>
        )}
      </Loaded>
      {summary.standing && focus === source && <Replicas standing={summary.standing} />}
    </>
  );
}

function nameOf({ op, state }: PastEntry): string {
  if (op === 'epoch') return 'A new epoch';
  return {
    present: 'Written',
    absent: 'Deleted',
    withheld: 'Withheld',
    erased: 'Written, and erased since',
  }[state];
}

function Replicas({ standing }: { standing: Standing }): VNode {
  const quarantines = standing.replicas.flatMap(({ id, lastQuarantine }) =>
    lastQuarantine ? [{ id, ...lastQuarantine }] : [],
  );
  return (
    <>
      <h2>Replicas</h2>
      <Table
        label="Replicas"
        items={standing.replicas}
        keyOf={({ id }) => id}
        empty="None has probed."
        columns={[
          { name: 'Replica', kind: 'lead', cell: ({ id }) => id },
          {
            name: 'State',
            cell: (replica) => <span class={`tag ${replica.level ?? ''}`}>{stateOf(replica)}</span>,
          },
          { name: 'Position', cell: (replica) => notesOn(replica, standing) },
        ]}
      />
      <h2>Quarantines</h2>
      <Table
        label="Quarantines"
        items={quarantines}
        keyOf={({ id }) => id}
        empty="No replica has reported one."
        columns={[
          { name: 'Replica', kind: 'lead', cell: ({ id }) => id },
          { name: 'Time', cell: ({ time }) => <Time iso={time} /> },
          { name: 'Reason', cell: ({ reason, detail }) => `${reason}: ${detail}` },
          {
            name: 'Offending message',
            kind: 'wide',
            cell: ({ message }) => <code>{message}</code>,
          },
        ]}
      />
    </>
  );
}
