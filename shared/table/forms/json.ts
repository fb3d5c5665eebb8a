import { canonicalJson, parseExactJson, parseJson } from '../../base/index.js';
import { partOf, spellerOf } from '../../feed/index.js';
import { defineForm, ifString, Unfit, type Form } from './form.js';

const NOT_JSON = new Unfit('text that is not JSON');
const ROUNDED = new Unfit('JSON with a number that a double would round');
const CHANGED = new Unfit('JSON with a repeated name, a lone surrogate or too deep a nesting');

function jsonOf(value: unknown): string | undefined {
  const json = canonicalJson(value);
  return json.ok ? json.value : undefined;
}

/** `orText` is for a field that also takes a string, in a column that can hold text which is not JSON. */
export function jsonForm({ orText }: { readonly orText: boolean }): Form {
  const read = (text: string): unknown => {
    const json = parseExactJson(text);
    if (json.ok) return json.value.value;
    if (!parseJson(text).ok) return orText ? text : NOT_JSON;
    return /^(JSON cannot carry the|a) number/.test(json.reason) ? ROUNDED : CHANGED;
  };
  return defineForm({
    name: orText ? 'json or text' : 'json',
    spelling: 'json',
    read,
    write: jsonOf,
    same: (stored, other) => jsonOf(stored) === jsonOf(other),
    partOf(text) {
      const value = read(text);
      return value instanceof Unfit ? text : partOf(value);
    },
    textOf: (part) => (parseJson(part).ok ? part : jsonOf(part)),
  });
}

const spellJson = spellerOf('json');

/** For a string field, over a column that writes its JSON out in its own way. It carries any number. */
export const jsonTextForm: Form = defineForm({
  name: 'json as text',
  spelling: 'text',
  read: (text) => text,
  write: (value) => ifString(value, String),
  same(stored, other) {
    const spelled = ifString(other, (text) => spellJson(`[${text}]`));
    return spelled !== undefined && spelled === ifString(stored, (text) => spellJson(`[${text}]`));
  },
});
