import { decodeUtf8 } from '../../base/index.js';
import { spellerOf } from '../../feed/index.js';
import { defineForm, ifString, Unfit, type Form } from './form.js';

const PREFIX = '\\x';
const IN_HEX = /^\\x([\da-f]{2})+$/;
const NOT_TEXT = new Unfit('bytes that are not UTF-8');
const NOT_A_UUID = new Unfit('a value that is not 16 bytes long');

const bytesIn = (text: string): Buffer => Buffer.from(text.slice(PREFIX.length), 'hex');
const textFor = (bytes: Buffer): string => PREFIX + bytes.toString('hex');

export function encodedForm(encoding: 'hex' | 'base64' | 'base64url'): Form {
  const spell = spellerOf(encoding);
  const read = (text: string): string => bytesIn(text).toString(encoding);
  return defineForm({
    name: `bytes as ${encoding}`,
    spelling: encoding,
    read,
    write(value) {
      const spelled = ifString(value, spell);
      return spelled === undefined ? undefined : textFor(Buffer.from(spelled, encoding));
    },
    partOf: read,
  });
}

/** A row whose field cannot hold its key is withheld under the hex of its bytes. */
function keyedInHexIfUnfit(given: Pick<Form, 'name' | 'spelling' | 'read' | 'write'>): Form {
  return defineForm({
    ...given,
    partOf(text) {
      const value = given.read(text);
      const isUsable = typeof value === 'string' && !/\p{Cc}/u.test(value) && !IN_HEX.test(value);
      return isUsable ? value : text;
    },
    textOf: (part) => (IN_HEX.test(part) ? part : given.write(part)),
  });
}

export const utf8Form: Form = keyedInHexIfUnfit({
  name: 'bytes as text',
  spelling: 'text',
  read(text) {
    const decoded = decodeUtf8(bytesIn(text));
    return decoded.ok ? decoded.value : NOT_TEXT;
  },
  write: (value) => ifString(value, (text) => textFor(Buffer.from(text))),
});

const spellUuid = spellerOf('uuid');

export const binaryUuidForm: Form = keyedInHexIfUnfit({
  name: 'uuid',
  spelling: 'uuid',
  read: (text) => spellUuid(text.slice(PREFIX.length)) ?? NOT_A_UUID,
  write(value) {
    const uuid = ifString(value, spellUuid);
    return uuid && PREFIX + uuid.replaceAll('-', '');
  },
});

/** Another form's text, kept as UTF-8. */
export function inBytes(form: Form): Form {
  return {
    ...utf8Form,
    name: `bytes as ${form.name}`,
    read(text) {
      const inner = utf8Form.read(text);
      return typeof inner === 'string' ? form.read(inner) : inner;
    },
    write: (value) => utf8Form.write(form.write(value)),
    same: (stored, other) => form.same(stored, other),
  };
}
