import type { VNode } from 'preact';
import type { Caller } from '../../../../shared/runtime/access.js';
import { token } from '../api.js';
import { Form } from './form.js';

interface Props {
  readonly onTokenChange: () => void;
}

export function Account({
  me,
  refusal,
  onTokenChange,
}: Props & { me?: Caller; refusal?: string }): VNode {
  const hasToken = token.get() !== '';
  const signOut = (): void => {
    token.forget();
    onTokenChange();
  };
  return (
    <div id="account">
      {me && (
        <p>
          <b>{me.name}</b> <span class="tag">{me.role}</span>
        </p>
      )}
      {hasToken && refusal !== undefined && <p class="error-text">{refusal}</p>}
      {hasToken && <button onClick={signOut}>Sign out</button>}
      {!hasToken && (refusal !== undefined || (me && me.role !== 'operator')) && (
        <SignIn onTokenChange={onTokenChange} />
      )}
    </div>
  );
}

export function SignIn({ onTokenChange }: Props): VNode {
  const signIn = (fields: Record<string, string>): void => {
    token.set(fields.token?.trim() ?? '');
    onTokenChange();
  };
  return (
    <Form class="row" onSubmit={signIn}>
      <input
        name="token"
        type="password"
        placeholder="Token"
        aria-label="Token"
        autocomplete="off"
        required
      />
      <button>Use token</button>
    </Form>
  );
}
