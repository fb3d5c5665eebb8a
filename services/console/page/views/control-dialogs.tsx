import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Halt, LookUp } from '../../../../shared/sources/index.js';
import { controlled, describeHalt, unlessKnown } from '../../words.js';
import { get, post } from '../api.js';
import { Dialog } from '../parts/dialog.js';
import { useRead } from '../reading.js';
import { useSession, type Notice } from '../session.js';

const OPERATOR = 'controlfeed operator';
const TYPING_PAUSE_MS = 300;

interface Restriction {
  readonly title: string;
  readonly verb: string;
  readonly kind: 'security' | 'account';
  readonly state: 'halted' | 'disabled';
  readonly route: string;
}

export const RESTRICTIONS: readonly Restriction[] = [
  { title: 'Halt a security', verb: 'Halt', kind: 'security', state: 'halted', route: 'halt' },
  {
    title: 'Disable a security',
    verb: 'Disable',
    kind: 'security',
    state: 'disabled',
    route: 'enable',
  },
  {
    title: 'Disable an account',
    verb: 'Disable',
    kind: 'account',
    state: 'disabled',
    route: 'account',
  },
];

export function RestrictDialog({
  restriction: { title, verb, kind, state, route },
}: {
  restriction: Restriction;
}): VNode {
  const [typed, setTyped] = useState('');
  const settled = useSettled(typed.trim());
  const { value: found } = useRead<LookUp>(
    'controls/look-up',
    settled === '' ? undefined : { kind, name: settled },
  );
  const warning = found && settled === typed.trim() ? unlessKnown(kind, found) : undefined;

  const act = async ({
    reason,
    operator = '',
  }: Record<string, string>): Promise<Notice | string> => {
    const name = typed.trim();
    const target = kind === 'account' ? { accountId: Number(name) } : { ticker: name };
    const flag = state === 'halted' ? { halted: true } : { enabled: false };
    const answer = await send(route, { ...target, ...flag, reason }, operator);
    if (answer !== undefined) return `Could not ${verb.toLowerCase()} ${name}: ${answer}`;
    // Asked again, since it may have been sent before the first answer came.
    const known = await get<LookUp>('controls/look-up', { kind, name });
    const doubt =
      'value' in known
        ? unlessKnown(kind, known.value)
        : `The spelling could not be checked: ${known.error}`;
    const done = `${controlled(`${kind}:${'value' in known ? known.value.name : name}`)} is ${state}.`;
    return doubt === undefined
      ? { tone: 'ok', lines: [done] }
      : { tone: 'warning', lines: [done, doubt] };
  };
  return (
    <Dialog title={title} confirm={warning === undefined ? verb : `${verb} it anyway`} act={act}>
      <label>
        {kind === 'account' ? 'Account id' : 'Ticker'}
        <input
          value={typed}
          onInput={({ currentTarget }) => setTyped(currentTarget.value)}
          pattern={kind === 'account' ? ' *[0-9]+ *' : undefined}
          autocomplete="off"
          spellcheck={false}
          autofocus
          required
        />
      </label>
      <div aria-live="polite">
        {warning !== undefined && (
          <div class="box warning">
            <p>{warning}</p>
            <p class="row">
              {found?.near.map((name) => (
                <button type="button" onClick={() => setTyped(name)}>
                  Use {name}
                </button>
              ))}
            </p>
          </div>
        )}
      </div>
      <label>
        Reason
        <input name="reason" maxLength={1000} autocomplete="off" />
      </label>
      <Operator />
    </Dialog>
  );
}

export function LiftDialog({ halt, all }: { halt: Halt; all: readonly Halt[] }): VNode {
  const { key, kind, ticker, accountId, keyVersion: ifVersion } = halt;
  const name = controlled(key);
  const other = all.find((one) => one.key === key && one.kind !== kind);
  const stays = other && `It is also ${other.kind}, so its orders are still rejected.`;

  const act = async ({ operator = '' }: Record<string, string>): Promise<Notice | string> => {
    const route = kind === 'halted' ? 'halt' : ticker === undefined ? 'account' : 'enable';
    const answer = await send(
      route,
      {
        ticker,
        accountId,
        ifVersion,
        ...(kind === 'halted' ? { halted: false } : { enabled: true }),
      },
      operator,
    );
    if (answer !== undefined) return `${name} may still be ${kind}: ${answer}`;
    return {
      tone: 'ok',
      lines: [`${name} is no longer ${kind}.`, ...(stays === undefined ? [] : [stays])],
    };
  };
  return (
    <Dialog
      title={kind === 'halted' ? `Lift the halt of ${name}` : `Enable ${name}`}
      confirm="Lift"
      act={act}
    >
      <p>{describeHalt(halt)}</p>
      <p class="box warning">{stays ?? 'Every gateway will admit its orders again.'}</p>
      <Operator />
    </Dialog>
  );
}

function Operator(): VNode {
  const { me } = useSession();
  return (
    <label>
      {me?.name === 'anonymous'
        ? 'Your name'
        : `Your name, recorded beside ${me?.name ?? 'that of the token'}`}
      <input
        name="operator"
        defaultValue={sessionStorage.getItem(OPERATOR) ?? ''}
        maxLength={128}
        autocomplete="name"
      />
    </label>
  );
}

/** Gives the reason if it failed. */
async function send(route: string, control: object, operator: string): Promise<string | undefined> {
  sessionStorage.setItem(OPERATOR, operator);
  const answer = await post(`controls/${route}`, { ...control, operator: operator.trim() });
  return 'error' in answer ? answer.error : undefined;
}

function useSettled(text: string): string {
  const [settled, settle] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => settle(text), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}
