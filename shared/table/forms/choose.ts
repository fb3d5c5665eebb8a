/** A column's type and its field's shape together pick the form. */
import type { Shape } from '../../feed/index.js';
import type { ColumnType } from '../catalogue/description.js';
import { arrayForm } from './arrays.js';
import { binaryUuidForm, encodedForm, inBytes, utf8Form } from './bytes.js';
import { keyedAsText, type Form } from './form.js';
import { jsonForm, jsonTextForm } from './json.js';
import { booleanForm, decimalForm, floatForm, integerForm, type Numeric } from './numbers.js';
import { dateForm, paddedForm, textForm, timestampForm, uuidForm } from './texts.js';

/** Formats whose pattern is zod's own, so that failing a typical value means failing them all. */
const FIXED_FORMATS = /^(uuid|date|date-time|time|duration|email|uri|ipv[46]|cidrv[46])$/;

const NUMERALS = ['1', '1.5'];
const SAMPLES: Partial<Record<ColumnType['kind'], readonly string[]>> = {
  integer: NUMERALS,
  decimal: NUMERALS,
  float: NUMERALS,
  date: ['2026-02-28'],
  timestamp: ['2026-02-28T12:00:00.000Z', '2026-02-28T12:00:00.123456Z'],
  uuid: [1, 2, 3, 4, 5, 6, 7, 8].map((version) => `00000000-0000-${version}000-8000-000000000000`),
};

/** Gives nothing if no value of the column could ever fill the field. */
export function formFor(type: ColumnType, shape: Shape): Form | undefined {
  const { kinds } = shape;
  const takesString = takesTextOf(type, shape);
  const ifString = (form: Form): Form | undefined => (takesString ? form : undefined);
  const isOnly = (kind: string): boolean => [...kinds].filter((k) => k !== 'null').join() === kind;
  const ifNumeric = (formOf: (takes: Numeric) => Form): Form | undefined => {
    if (kinds.has('number')) return formOf(takesString ? 'either' : 'number');
    return ifString(formOf('string'));
  };
  const json = isOnly('') ? undefined : jsonForm({ orText: kinds.has('string') });

  switch (type.kind) {
    case 'integer':
      return isOnly('boolean') ? booleanForm('1', '0') : ifNumeric(integerForm);
    case 'decimal':
      return ifNumeric((takes) => decimalForm(takes, type.scale));
    case 'float':
      return ifNumeric((takes) => floatForm(takes, type.isSingle));
    case 'boolean':
      return kinds.has('boolean') ? booleanForm('t', 'f') : undefined;
    case 'bit':
      return kinds.has('boolean') ? booleanForm('1', '0') : ifString(textForm);
    case 'text':
      if (isOnly('string')) return type.isPadded ? paddedForm : textForm;
      if (isOnly('number')) return keyedAsText(decimalForm('number', undefined));
      return isOnly('boolean') ? undefined : json && keyedAsText(json);
    case 'json':
      if (isOnly('string')) return type.keepsText ? textForm : jsonTextForm;
      return type.keepsText ? json && keyedAsText(json) : json;
    case 'uuid':
      return ifString(uuidForm);
    case 'date':
      return ifString(dateForm);
    case 'timestamp':
      return ifString(timestampForm(type.isZoned));
    case 'bytes':
      if (kinds.has('array') || kinds.has('object')) return json && inBytes(json);
      return bytesFormFor(type.length, shape);
    case 'array':
      return arrayFormFor(type.element, shape);
    case 'enum':
    case 'other':
      if (!takesString && kinds.has('number') && type.kind === 'enum') {
        return keyedAsText(decimalForm('number', undefined));
      }
      return ifString(textForm);
  }
}

function takesTextOf(type: ColumnType, { isOpen, strings }: Shape): boolean {
  const samples = SAMPLES[type.kind];
  return (
    isOpen ||
    strings.some(({ format = '', pattern = '^$' }) => {
      if (samples === undefined || !FIXED_FORMATS.test(format)) return true;
      return samples.some((sample) => new RegExp(pattern).test(sample));
    })
  );
}

function bytesFormFor(length: number | undefined, { kinds, strings }: Shape): Form | undefined {
  for (const { format = '' } of strings) {
    const encoding = (['hex', 'base64', 'base64url'] as const).find((name) =>
      format.endsWith(name),
    );
    if (encoding !== undefined) return encodedForm(encoding);
    if (format === 'uuid') return (length ?? 16) === 16 ? binaryUuidForm : utf8Form;
  }
  return kinds.has('string') ? utf8Form : undefined;
}

function arrayFormFor(element: ColumnType, shape: Shape): Form | undefined {
  if (!shape.kinds.has('array')) {
    const isOpaque = element.kind === 'enum' || element.kind === 'other';
    return isOpaque && shape.kinds.has('string') ? textForm : undefined;
  }
  const isOfJson = element.kind === 'json';
  let items = shape.items();
  while (!isOfJson && !items.isOpen && items.kinds.has('array') && items.strings.length === 0) {
    items = items.items();
  }
  const isOpenText = items.isOpen && element.kind === 'text';
  const form = isOpenText ? (element.isPadded ? paddedForm : textForm) : formFor(element, items);
  return form && arrayForm(form, { isOfJson });
}

/** A schema that holds every value that the column can have. */
export function schemaFor(type: ColumnType): string {
  switch (type.kind) {
    case 'integer':
      return type.digits <= 9 ? 'z.int()' : 'z.string()';
    case 'float':
      return 'z.number().or(z.string())';
    case 'boolean':
    case 'bit':
      return 'z.boolean()';
    case 'uuid':
      return 'z.guid()';
    case 'bytes':
      return 'z.base64()';
    case 'array':
      return `z.array(${schemaFor(type.element)}.nullable())`;
    default:
      return 'z.string()';
  }
}
