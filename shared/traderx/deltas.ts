/** What the relay does for the sake of TraderX's publishers and its subscriber. */
import { z } from 'zod';
import { decodeUtf8, parseJson } from '../base/index.js';
import { journalEntrySchema, type SourceDefinition } from '../feed/index.js';

const absent = z.never().optional();
const traderxDelta = z.object({
  epoch: z.int(),
  version: z.int(),
  op: absent,
  key: absent,
  hash: absent,
});

/** The epoch of a message, if it is a delta as TraderX's publishers write them. */
export function traderxEpochOf(message: Uint8Array): number | undefined {
  const text = decodeUtf8(message);
  const json = text.ok ? parseJson(text.value) : text;
  return json.ok ? traderxDelta.safeParse(json.value).data?.epoch : undefined;
}

/**
 * TraderX's subscriber loses a message that lacks the record's fields before it looks at its epoch, so
 * an `epoch` delta has them, empty. It never applies them: it is in another epoch, or past that version.
 * A `delete` or a `skip` must not have them, since it would take either for a `put`.
 */
export function emptyFieldsOf(definition: SourceDefinition): Record<string, ''> {
  const names = definition.repeatedFields.filter((name) => !(name in journalEntrySchema.shape));
  return Object.fromEntries(names.map((name) => [name, '']));
}
