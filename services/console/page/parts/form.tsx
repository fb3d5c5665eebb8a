import type { ComponentChildren, RefObject, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { link, type Params } from '../route.js';
import { useSession } from '../session.js';

interface FormProps {
  readonly class?: string;
  readonly onSubmit: (fields: Record<string, string>) => void;
  readonly children: ComponentChildren;
}

export function Form({ onSubmit, ...props }: FormProps): VNode {
  return (
    <form
      {...props}
      onSubmit={(event) => {
        event.preventDefault();
        const fields = [...new FormData(event.currentTarget)];
        onSubmit(
          Object.fromEntries(
            fields.map(([name, value]) => [name, typeof value === 'string' ? value : '']),
          ),
        );
      }}
    />
  );
}

/** Its fields are the parameters of a view. */
export function Filters({
  view,
  action,
  children,
}: {
  view: string;
  action: string;
  children: ComponentChildren;
}): VNode {
  return (
    <Form class="row filters" onSubmit={(fields) => (location.hash = link(view, fields))}>
      {children}
      <button>{action}</button>
    </Form>
  );
}

interface FieldProps {
  readonly label: string;
  readonly name: string;
  /** It shows the one of its name, and keeps what is typed until that changes. */
  readonly params: Params;
}

export function TextField({ label, name, params, hint }: FieldProps & { hint?: string }): VNode {
  const ref = useValue<HTMLInputElement>(params[name]);
  return (
    <label>
      {label}
      <input
        ref={ref}
        name={name}
        placeholder={hint}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
      />
    </label>
  );
}

export function Choice({
  label,
  name,
  params,
  options,
}: FieldProps & { options: Readonly<Record<string, string>> }): VNode {
  const ref = useValue<HTMLSelectElement>(params[name]);
  return (
    <label>
      {label}
      <select
        ref={ref}
        name={name}
        onChange={({ currentTarget }) => currentTarget.form?.requestSubmit()}
      >
        {Object.entries(options).map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

export function SourceChoice({
  source,
  counting,
}: {
  source: string;
  counting?: 'findings' | 'deadLetters';
}): VNode {
  const options = useSession().overview.sources.map(
    ({ source: name, standing }): [string, string] => {
      const count = counting === undefined ? 0 : (standing?.[counting] ?? 0);
      return [name, count === 0 ? name : `${name} (${count.toLocaleString('en-US')})`];
    },
  );
  return (
    <Choice
      label="Source"
      name="source"
      params={{ source }}
      options={Object.fromEntries(options)}
    />
  );
}

function useValue<Field extends HTMLInputElement | HTMLSelectElement>(
  value = '',
): RefObject<Field | null> {
  const ref = useRef<Field>(null);
  useLayoutEffect(() => {
    if (ref.current !== null) ref.current.value = value;
  }, [value]);
  return ref;
}
