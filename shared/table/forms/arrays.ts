/** PostgreSQL's arrays, with each element in its own form. */
import { parseExactJson } from '../../base/index.js';
import { partOf, spellerOf } from '../../feed/index.js';
import { defineForm, Unfit, type Form } from './form.js';

const SHIFTED = new Unfit('an array that does not begin at 1');
const AMBIGUOUS = new Unfit('an array of JSON with more than one dimension');

/** An element that is JSON may be an array itself, so then there is only one dimension. */
export function arrayForm(element: Form, { isOfJson }: { readonly isOfJson: boolean }): Form {
  const isDimension = (value: unknown, depth: number): value is unknown[] =>
    Array.isArray(value) && (depth === 0 || !isOfJson);

  const read = (text: string): unknown => {
    if (!text.startsWith('{')) return SHIFTED;
    return isOfJson && text.startsWith('{{') ? AMBIGUOUS : parseArray(text, element);
  };
  const write = (value: unknown, depth = 0): string | undefined => {
    if (isDimension(value, depth)) {
      const items = value.map((item) => (item === null ? 'NULL' : write(item, depth + 1)));
      return items.includes(undefined) ? undefined : `{${items.join(',')}}`;
    }
    const text = depth === 0 ? undefined : element.write(value);
    return text === undefined ? undefined : `"${text.replace(/["\\]/g, '\\$&')}"`;
  };
  const same = (stored: unknown, other: unknown, depth = 0): boolean => {
    if (stored === null || other === null) return stored === other;
    if (!isDimension(stored, depth))
      return !isDimension(other, depth) && element.same(stored, other);
    return (
      Array.isArray(other) &&
      stored.length === other.length &&
      stored.every((item, at) => same(item, other[at], depth + 1))
    );
  };
  const mayStay = (value: unknown): boolean =>
    Array.isArray(value) ? value.every(mayStay) : element.mayStay(value);

  const spelling = isOfJson ? 'json' : `${element.spelling}[]`;
  const spell = spellerOf(spelling);
  return defineForm({
    name: `array of ${element.name}`,
    spelling,
    read,
    write,
    same,
    mayStay,
    partOf(text) {
      const value = read(text);
      return value instanceof Unfit ? text : (spell(partOf(value)) ?? text);
    },
    textOf(part) {
      const json = parseExactJson(part);
      return json.ok && Array.isArray(json.value.value) ? write(json.value.value) : part;
    },
  });
}

/** Reads what the server wrote, which has no spaces outside quotes. */
function parseArray(text: string, element: Form): unknown {
  const outside: unknown[] = [];
  const open = [outside];
  const tokens = /[{}"]|[^{}",]+/g;
  for (let match = tokens.exec(text); match !== null; match = tokens.exec(text)) {
    let [token] = match;
    const items = open.at(-1) ?? outside;
    if (token === '{') {
      const inner: unknown[] = [];
      items.push(inner);
      open.push(inner);
    } else if (token === '}') {
      open.pop();
    } else if (token === 'NULL') {
      items.push(null);
    } else {
      if (token === '"') {
        let end = match.index + 1;
        while (end < text.length && text[end] !== '"') end += text[end] === '\\' ? 2 : 1;
        token = text.slice(match.index + 1, end).replace(/\\(.)/gs, '$1');
        tokens.lastIndex = end + 1;
      }
      const value = element.read(token);
      if (value instanceof Unfit) return value;
      items.push(value);
    }
  }
  return outside[0];
}
