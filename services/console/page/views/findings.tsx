import type { VNode } from 'preact';
import type {
  Comparison,
  ComparisonPage,
  FindingClass,
} from '../../../../shared/evidence/index.js';
import { counted } from '../../words.js';
import { Choice, Filters, SourceChoice, TextField } from '../parts/form.js';
import { KeyLink, Loaded, Pager, Table, useSelection } from '../parts/list.js';
import { Fields } from '../parts/record.js';
import { useRead } from '../reading.js';
import type { Params } from '../route.js';
import { useSession } from '../session.js';
import { routeOf, useChosenSource } from './chosen-source.js';
import { Actions, nameOf, Sides } from './triage.js';

const CLASSES: Record<FindingClass, string> = {
  missing: 'missing',
  orphan: 'orphan',
  duplicate: 'duplicate',
  'state-mismatch': 'state-mismatch',
  'digest-mismatch': 'digest-mismatch',
  'stale-frontier': 'stale-frontier',
  'dead-lettered': 'dead-lettered',
};
const STATUSES = { '': 'open or halted', open: 'open', halted: 'halted', repaired: 'repaired' };
const STORES = { '': 'any', table: 'table', replica: 'replicas', stream: 'stream', lake: 'lake' };

export function FindingsView({ params }: { params: Params }): VNode {
  const source = useChosenSource('findings', params, 'findings');
  const page = useRead<ComparisonPage>(
    routeOf(source, 'comparisons'),
    { ...params, source: undefined },
    true,
  );
  return (
    <>
      <Filters view="findings" action="Filter">
        <SourceChoice source={source} counting="findings" />
        <Choice label="Status" name="status" params={params} options={STATUSES} />
        <Choice label="Store" name="store" params={params} options={STORES} />
        <Choice label="Class" name="class" params={params} options={{ '': 'any', ...CLASSES }} />
        <TextField label="Key or detail" name="text" params={params} />
      </Filters>
      <Loaded reading={page}>
        {({ comparisons, next }) => (
          <>
            <List source={source} comparisons={comparisons} />
            <Pager view="findings" params={params} by="after" next={next} />
          </>
        )}
      </Loaded>
    </>
  );
}

function List({
  source,
  comparisons,
}: {
  source: string;
  comparisons: readonly Comparison[];
}): VNode {
  const { mayAct } = useSession();
  const { chosen, column, all } = useSelection(
    comparisons,
    ({ finding }) => finding.id,
    ({ finding }) => nameOf(finding),
  );
  return (
    <>
      {mayAct && comparisons.length > 0 && (
        <div class="row together" tabIndex={-1}>
          {all}
          <Actions findings={chosen.map(({ finding }) => finding)} isCounted />
        </div>
      )}
      <Table
        label="Findings"
        items={comparisons}
        keyOf={({ finding }) => finding.id}
        empty="There are no such findings."
        columns={[
          mayAct && column,
          {
            name: 'Key',
            kind: 'lead',
            cell: ({ finding }) => <KeyLink source={source} name={finding.key} />,
          },
          { name: 'Finding', cell: ({ finding }) => `${finding.class} in ${finding.store}` },
          {
            name: 'Status',
            cell: ({ finding: { status, attempts } }) => (
              <>
                <span class={`tag ${status === 'halted' ? 'error' : ''}`}>{status}</span>{' '}
                {attempts > 0 && (
                  <p>
                    <small>{counted(attempts, 'attempt')}</small>
                  </p>
                )}
              </>
            ),
          },
          {
            name: 'Difference',
            kind: 'wide',
            cell: (comparison) => <Difference comparison={comparison} />,
          },
          mayAct && {
            name: 'Actions',
            kind: 'actions',
            cell: ({ finding }) => <Actions findings={[finding]} />,
          },
        ]}
      />
    </>
  );
}

function Difference({ comparison }: { comparison: Comparison }): VNode {
  const { finding, journal, row, adoption } = comparison;
  const obstacle =
    finding.store === 'table' &&
    finding.status !== 'repaired' &&
    'refusal' in adoption &&
    adoption.refusal;
  return (
    <>
      <Sides comparison={comparison} />
      {row === undefined && <p>{finding.detail}</p>}
      {row === undefined && journal?.record && <Fields record={journal.record} />}
      {finding.refusal !== undefined && (
        <p>
          <small>Not repaired: {finding.refusal}</small>
        </p>
      )}
      {obstacle !== false && (
        <p>
          <small>Cannot be adopted: {obstacle}</small>
        </p>
      )}
    </>
  );
}
