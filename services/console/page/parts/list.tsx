/** The parts of a list that is read from a service a page at a time. */
import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { duration, utc } from '../../words.js';
import { useSecondsOld, type Reading } from '../reading.js';
import { link, type Params } from '../route.js';

/** An answer is shared for a second and a half, and is asked for every second. */
const LIST_OLD_AFTER_MS = 5000;

export interface Column<Item> {
  readonly name: string;
  readonly cell: (item: Item) => ComponentChildren;
  /** `lead` heads a row's card on a phone, and `actions` ends it. */
  readonly kind?: 'lead' | 'wide' | 'actions' | 'pick';
}

interface TableProps<Item> {
  readonly label: string;
  readonly items: readonly Item[];
  readonly keyOf: (item: Item) => string | number;
  readonly columns: readonly (Column<Item> | false)[];
  readonly empty: string;
}

export function Table<Item>({ label, items, keyOf, columns, empty }: TableProps<Item>): VNode {
  const shown = columns.filter((column) => column !== false);
  return (
    <div tabIndex={-1}>
      {items.length === 0 ? (
        <p class="box">{empty}</p>
      ) : (
        <table class="list" aria-label={label}>
          <thead>
            <tr>
              {shown.map(({ name, kind }) => (
                <th scope="col" class={kind}>
                  <span class={kind === 'pick' || kind === 'actions' ? 'unseen' : undefined}>
                    {name}
                  </span>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {items.map((item) => (
              <tr key={keyOf(item)}>
                {shown.map(({ name, cell, kind }) => (
                  <td data-label={name} class={kind}>
                    {cell(item)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </div>
  );
}

/** What was read last stays beside a failure, marked as old. */
export function Loaded<T>({
  reading: { value, failure, askedMs },
  children,
}: {
  reading: Reading<T>;
  children: (value: T) => VNode;
}): VNode {
  const secondsOld = useSecondsOld(askedMs, LIST_OLD_AFTER_MS);
  return (
    <div tabIndex={-1}>
      {failure && (
        <p class="box error" role="alert">
          {value === undefined ? '' : 'What follows is out of date: '}
          {failure.error}
        </p>
      )}
      {failure === undefined && secondsOld !== undefined && (
        <p class="box warning">
          What follows is out of date: it was read {duration(secondsOld)} ago.
        </p>
      )}
      {value === undefined ? (
        failure === undefined && <p class="box">Loading…</p>
      ) : (
        <div class={(failure ?? secondsOld) === undefined ? undefined : 'old'}>
          {children(value)}
        </div>
      )}
    </div>
  );
}

interface PagerProps {
  readonly view: string;
  readonly params: Params;
  /** The parameter that says where a page begins. */
  readonly by: string;
  readonly next: string | number | undefined;
}

export function Pager({ view, params, by, next }: PagerProps): VNode {
  const toTop = (): void => scrollTo(0, 0);
  return (
    <p class="row pager">
      {params[by] !== undefined && (
        <a href={link(view, { ...params, [by]: undefined, skipped: undefined })} onClick={toTop}>
          First page
        </a>
      )}
      {next !== undefined && (
        <a href={link(view, { ...params, [by]: next, skipped: undefined })} onClick={toTop}>
          Next page
        </a>
      )}
    </p>
  );
}

export function KeyLink({
  source,
  name,
  text = name,
  at,
}: {
  source: string;
  name: string;
  text?: string;
  at?: string;
}): VNode {
  if (name === '') return <small>No key</small>;
  return (
    <a class="key" href={link('records', { source, key: name, at })}>
      {text}
    </a>
  );
}

export function Time({ iso }: { iso: string }): VNode {
  return <time dateTime={iso}>{utc(iso)}</time>;
}

export function versionOf(version: number): string {
  return `v${version.toLocaleString('en-US')}`;
}

export interface Selection<Item> {
  /** Only those that are on the page now. */
  readonly chosen: Item[];
  readonly column: Column<Item>;
  readonly all: VNode;
}

/** An item with no id cannot be chosen. */
export function useSelection<Item>(
  items: readonly Item[],
  idOf: (item: Item) => string | undefined,
  nameOf: (item: Item) => string,
): Selection<Item> {
  const [ids, setIds] = useState<ReadonlySet<string | undefined>>(new Set());
  const eligible = items.filter((item) => idOf(item) !== undefined);
  const chosen = eligible.filter((item) => ids.has(idOf(item)));
  const choose = (some: readonly Item[]): void => setIds(new Set(some.map(idOf)));
  const cell = (item: Item): ComponentChildren =>
    idOf(item) !== undefined && (
      <input
        type="checkbox"
        aria-label={`Select ${nameOf(item)}`}
        checked={chosen.includes(item)}
        onChange={({ currentTarget }) =>
          choose(currentTarget.checked ? [...chosen, item] : chosen.filter((one) => one !== item))
        }
      />
    );
  const all = (
    <label class="inline">
      <input
        type="checkbox"
        checked={chosen.length > 0 && chosen.length === eligible.length}
        onChange={({ currentTarget }) => choose(currentTarget.checked ? eligible : [])}
      />
      All on this page
    </label>
  );
  return { chosen, column: { name: 'Select', kind: 'pick', cell }, all };
}
