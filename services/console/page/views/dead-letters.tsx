import type { VNode } from 'preact';
import type { WithheldPage } from '../../../../shared/evidence/index.js';
import { Filters, SourceChoice, TextField } from '../parts/form.js';
import { KeyLink, Loaded, Pager, Table, useSelection, versionOf } from '../parts/list.js';
import { useRead } from '../reading.js';
import type { Params } from '../route.js';
import { useSession } from '../session.js';
import { routeOf, useChosenSource } from './chosen-source.js';
import { Actions } from './triage.js';

export function DeadLettersView({ params }: { params: Params }): VNode {
  const source = useChosenSource('dead-letters', params, 'deadLetters');
  const page = useRead<WithheldPage>(
    routeOf(source, 'withheld'),
    { text: params.text, before: params.before },
    true,
  );
  return (
    <>
      <Filters view="dead-letters" action="Filter">
        <SourceChoice source={source} counting="deadLetters" />
        <TextField label="Key, reason or actor" name="text" params={params} />
      </Filters>
      <Loaded reading={page}>
        {({ deadLetters, next }) => (
          <>
            <List source={source} letters={deadLetters} />
            <Pager view="dead-letters" params={params} by="before" next={next} />
          </>
        )}
      </Loaded>
    </>
  );
}

function List({
  source,
  letters,
}: {
  source: string;
  letters: WithheldPage['deadLetters'];
}): VNode {
  const { mayAct } = useSession();
  const { chosen, column, all } = useSelection(
    letters,
    ({ finding }) => finding?.id,
    ({ key, version }) => key ?? versionOf(version),
  );
  return (
    <>
      {mayAct && letters.length > 0 && (
        <div class="row together" tabIndex={-1}>
          {all}
          <Actions findings={chosen.flatMap(({ finding }) => finding ?? [])} isCounted />
        </div>
      )}
      <Table
        label="Dead letters"
        items={letters}
        keyOf={({ version }) => version}
        empty="There are no such dead letters."
        columns={[
          mayAct && column,
          {
            name: 'Key',
            kind: 'lead',
            cell: ({ key = '' }) => <KeyLink source={source} name={key} />,
          },
          { name: 'Version', cell: ({ version }) => versionOf(version) },
          { name: 'Actor', cell: ({ actor }) => actor },
          {
            name: 'Reason and record',
            kind: 'wide',
            cell: ({ reason, record }) => (
              <>
                <p>{reason}</p>
                <code>{record}</code>
              </>
            ),
          },
          mayAct && {
            name: 'Actions',
            kind: 'actions',
            cell: ({ finding }) =>
              finding ? (
                <Actions findings={[finding]} />
              ) : (
                <small>After the next reconciler run</small>
              ),
          },
        ]}
      />
    </>
  );
}
