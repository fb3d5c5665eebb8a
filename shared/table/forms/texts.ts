import {
  isCalendarDate,
  spellDate,
  spellerOf,
  spellTimestamp,
  withoutTrailing,
} from '../../feed/index.js';
import { defineForm, ifString, type Form } from './form.js';

export const textForm: Form = defineForm({
  name: 'text',
  spelling: 'text',
  read: (text) => text,
  write: (value) => ifString(value, String),
});

export const paddedForm: Form = defineForm({
  name: 'padded',
  spelling: 'padded',
  read: (text) => withoutTrailing(' ', text),
  write: (value) => ifString(value, String),
  mayStay: (value) => !String(value).endsWith(' '),
});

const spellUuid = spellerOf('uuid');

export const uuidForm: Form = defineForm({
  name: 'uuid',
  spelling: 'uuid',
  read: (text) => text,
  write: (value) => ifString(value, spellUuid),
});

/** A row may have such a date already, and be looked for by it. None is stored anew. */
function isImpossible(text: string): boolean {
  const [date] = /^\d{4}-(?!00)\d\d-(?!00)\d\d(?!.* BC$)/.exec(text) ?? [];
  return date !== undefined && !isCalendarDate(date);
}

function timeForm(
  name: 'date' | 'timestamp',
  read: (text: string) => string,
  textOf: (part: string) => string | undefined,
): Form {
  const write = (value: unknown): string | undefined =>
    ifString(value, (text) => (isImpossible(text) ? undefined : textOf(text)));
  return defineForm({ name, spelling: name, read, write, textOf });
}

export const dateForm: Form = timeForm('date', (text) => text, spellDate);

/** Only forms that no setting can make the server read otherwise are sent to it. */
export function timestampForm(isZoned: boolean): Form {
  return timeForm(
    'timestamp',
    (text) => spellTimestamp(text) ?? text,
    (part) => {
      const text = spellTimestamp(part)
        ?.replace('T', ' ')
        .replace(/Z$|\+00/, '');
      if (text === undefined || !isZoned || text.endsWith('infinity')) return text;
      return text.replace(/( BC)?$/, text.includes(':') ? '+00$1' : ' 00:00:00+00$1');
    },
  );
}
