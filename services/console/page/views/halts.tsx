import type { VNode } from 'preact';
import type { Halt, Halts } from '../../../../shared/sources/index.js';
import { byWhom, controlled, counted, sinceWhen, why } from '../../words.js';
import { Filters, TextField } from '../parts/form.js';
import { KeyLink, Loaded, Pager, Table } from '../parts/list.js';
import { stateOf } from '../parts/pipeline.js';
import { useRead } from '../reading.js';
import { link, type Params } from '../route.js';
import { useSession } from '../session.js';
import { LiftDialog, RestrictDialog, RESTRICTIONS } from './control-dialogs.js';

const PAGE_HALTS = 100;

export function HaltsView({ params }: { params: Params }): VNode {
  const { mayAct, open } = useSession();
  const reading = useRead<Halts>('controls/halts', {}, true);
  const text = params.text?.trim().toLowerCase() ?? '';
  const skip = Number(params.skip) || 0;

  const list = ({ at, halts: all }: Halts): VNode => {
    const halts = all.filter(({ key, actor, reason = '' }) =>
      [controlled(key), actor, reason].some((one) => one.toLowerCase().includes(text)),
    );
    return (
      <>
        <h2>
          In force{' '}
          <small>
            {halts.length === all.length ? all.length : `${halts.length} of ${all.length}`}
          </small>
        </h2>
        <Table
          label="Halts"
          items={halts.slice(skip, skip + PAGE_HALTS)}
          keyOf={({ kind, key }) => `${kind} ${key}`}
          empty={all.length === 0 ? 'Nothing is halted or disabled.' : 'None matches.'}
          columns={[
            {
              name: 'What',
              kind: 'lead',
              cell: ({ key }) => <KeyLink source="risk" name={key} text={controlled(key)} />,
            },
            { name: 'State', cell: ({ kind }) => <span class="tag error">{kind}</span> },
            { name: 'Since', cell: sinceWhen },
            { name: 'By', cell: byWhom },
            {
              name: 'Why',
              cell: (halt) =>
                halt.kind === 'withheld' ? (
                  <a href={link('dead-letters', { source: 'risk', text: halt.key })}>{why(halt)}</a>
                ) : (
                  why(halt)
                ),
            },
            {
              name: 'Confirmed by',
              cell: (halt) => <Confirmations halt={halt} epoch={at.epoch} />,
            },
            mayAct && {
              name: 'Actions',
              kind: 'actions',
              cell: (halt) =>
                halt.kind !== 'withheld' && (
                  <button onClick={() => open(<LiftDialog halt={halt} all={all} />)}>Lift…</button>
                ),
            },
          ]}
        />
        <Pager
          view="halts"
          params={params}
          by="skip"
          next={halts.length > skip + PAGE_HALTS ? skip + PAGE_HALTS : undefined}
        />
      </>
    );
  };
  return (
    <>
      {mayAct && (
        <div class="row filters">
          {RESTRICTIONS.map((restriction, at) => (
            <button
              class={at === 0 ? 'primary' : undefined}
              onClick={() => open(<RestrictDialog restriction={restriction} />)}
            >
              {restriction.title}…
            </button>
          ))}
        </div>
      )}
      <Filters view="halts" action="Filter">
        <TextField label="Name, actor or reason" name="text" params={params} />
      </Filters>
      <Loaded reading={reading}>{list}</Loaded>
    </>
  );
}

/** A gateway has confirmed a halt when it has told the source that its replica has reached it. */
function Confirmations({ halt, epoch }: { halt: Halt; epoch: number }): VNode {
  const { sources, focus } = useSession().overview;
  const standing = sources.find(({ source }) => source === 'risk')?.standing;
  if (standing === undefined || focus !== 'risk') return <small>Unknown</small>;
  const gateways = standing.replicas.filter(
    ({ lake, contact }) => lake === undefined && contact !== 'gone',
  );
  const confirmed = gateways.filter(
    ({ position }) => position?.epoch === epoch && position.version >= halt.version,
  );
  const waiting = gateways.filter((gateway) => !confirmed.includes(gateway));
  return (
    <details>
      <summary class={waiting.length === 0 && confirmed.length > 0 ? 'ok-text' : 'error-text'}>
        {confirmed.length} of {counted(gateways.length, 'gateway')}
      </summary>
      {waiting.length > 0 && (
        <p>Not yet: {waiting.map((gateway) => `${gateway.id} (${stateOf(gateway)})`).join(', ')}</p>
      )}
      {confirmed.length > 0 && <p>Confirmed: {confirmed.map(({ id }) => id).join(', ')}</p>}
    </details>
  );
}
