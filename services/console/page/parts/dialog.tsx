import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useSession, type Notice } from '../session.js';
import { Form } from './form.js';

/** Runs one at a time, and reports how it ended. */
export function useAction(): [
  isBusy: boolean,
  run: (work: () => Promise<Notice | undefined>) => void,
] {
  const { report } = useSession();
  const running = useRef(false);
  const [isBusy, setBusy] = useState(false);
  const run = (work: () => Promise<Notice | undefined>): void => {
    if (running.current) return;
    setBusy((running.current = true));
    void work().then((notice) => {
      setBusy((running.current = false));
      if (notice !== undefined) report(notice);
    });
  };
  return [isBusy, run];
}

interface DialogProps {
  readonly title: string;
  /** Without one there is nothing to agree to, or not yet. */
  readonly confirm?: string | false;
  /** A text is why nothing was done. The dialog then stays, with what was typed. */
  readonly act: (fields: Record<string, string>) => Promise<Notice | string>;
  readonly children: ComponentChildren;
}

export function Dialog({ title, confirm = false, act, children }: DialogProps): VNode {
  const { open } = useSession();
  const ref = useRef<HTMLDialogElement>(null);
  const [isBusy, run] = useAction();
  const [refusal, setRefusal] = useState<string | undefined>(undefined);
  useLayoutEffect(() => ref.current?.showModal(), []);

  // The browser gives the focus back when a dialog closes, and not when it is removed.
  const close = (): void => ref.current?.close();
  const submit = (fields: Record<string, string>): void => {
    if (confirm === false) return;
    run(async () => {
      const outcome = await act(fields);
      if (typeof outcome !== 'string') {
        close();
        return outcome;
      }
      if (ref.current?.open !== true) return { tone: 'error', lines: [outcome] };
      setRefusal(outcome);
      return undefined;
    });
  };
  return (
    <dialog ref={ref} aria-labelledby="dialog-title" onClose={() => open(undefined)}>
      <Form onSubmit={submit}>
        <h2 id="dialog-title">{title}</h2>
        <div class="body" tabIndex={0} role="group" aria-labelledby="dialog-title">
          {children}
        </div>
        {refusal !== undefined && (
          <p role="alert" class="box error">
            {refusal}
          </p>
        )}
        <div class="row buttons">
          <button type="button" onClick={close}>
            {isBusy || confirm === false ? 'Close' : 'Cancel'}
          </button>
          {confirm !== false && (
            <button class="primary" aria-disabled={isBusy}>
              {isBusy ? 'Working…' : confirm}
            </button>
          )}
        </div>
      </Form>
    </dialog>
  );
}
