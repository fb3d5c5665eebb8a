/** Records. A value is shown as JSON, so that "1" differs from 1 and a space at its end can be seen. */
import type { VNode } from 'preact';
import type { JsonObject } from '../../../../shared/base/index.js';
import type { PastEntry } from '../../../../shared/feed/index.js';
import { cut, marked, shortened } from '../marked.js';

const MAX_BRIEF_CHARACTERS = 120;

export interface Side {
  readonly label: string;
  readonly record: JsonObject | null;
  /** Why it has no record. */
  readonly state?: PastEntry['state'];
}

function textsOf(record: JsonObject | null): Map<string, string> {
  return new Map(
    Object.entries(record ?? {}).map(([field, value]) => [field, JSON.stringify(value)]),
  );
}

export function Fields({
  record,
  isWhole = false,
}: {
  record: JsonObject;
  isWhole?: boolean;
}): VNode {
  return (
    <dl class={isWhole ? 'fields whole' : 'fields'}>
      {[...textsOf(record)].map(([field, text]) => (
        <div>
          <dt>{field}</dt>
          <dd>{isWhole ? text : cut(text, MAX_BRIEF_CHARACTERS)}</dd>
        </div>
      ))}
    </dl>
  );
}

/** In a list it has only the fields that differ. */
export function SideBySide({
  from,
  to,
  isWhole = false,
}: {
  from: Side;
  to: Side;
  isWhole?: boolean;
}): VNode {
  const [was, is] = [textsOf(from.record), textsOf(to.record)];
  const fields = [...new Set([...was.keys(), ...is.keys()])].filter(
    (field) => isWhole || was.get(field) !== is.get(field),
  );
  if (fields.length === 0)
    return <small>{from.record === null ? 'Neither has a record.' : 'No field differs.'}</small>;

  const value = (
    text: string | undefined,
    other: string | undefined,
    Mark: 'del' | 'ins',
    side: Side,
  ): VNode => {
    if (text === undefined)
      return <small>{side.record === null ? (side.state ?? 'absent') : 'not set'}</small>;
    if (text === other) return <code>{text}</code>;
    const parts = marked(text, other ?? '');
    const [same, differing, sameAgain] = isWhole ? parts : shortened(parts);
    return (
      <code>
        {same}
        {differing !== '' && <Mark>{differing}</Mark>}
        {sameAgain}
      </code>
    );
  };
  return (
    <table class="sides">
      <thead>
        <tr>
          <th scope="col">Field</th>
          <th scope="col">{from.label}</th>
          <th scope="col">{to.label}</th>
        </tr>
      </thead>
      <tbody>
        {fields.map((field) => (
          <tr>
            <th scope="row">{field}</th>
            <td>{value(was.get(field), is.get(field), 'del', from)}</td>
            <td>{value(is.get(field), was.get(field), 'ins', to)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
