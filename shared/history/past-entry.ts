import { isJsonObject, parseJson, type JsonObject } from '../base/index.js';
import { isErased, type Entry, type PastEntry } from '../feed/index.js';
import { damagedJournal } from '../journal/index.js';

export function pastEntryOf(entry: Entry): PastEntry {
  const { key, op, version, time, actor } = entry;
  const [state, record] = [stateOf(entry), recordOf(entry)];
  return { key, op, state, record, version, time: time.toISOString(), actor };
}

export function stateOf(entry: Entry | undefined): PastEntry['state'] {
  if (entry === undefined || entry.op === 'delete' || entry.op === 'epoch') return 'absent';
  if (entry.op === 'skip') return 'withheld';
  return isErased(entry) ? 'erased' : 'present';
}

export function recordOf(entry: Entry | undefined): JsonObject | null {
  if (entry?.record === undefined) return null;
  const json = parseJson(entry.record);
  if (json.ok && isJsonObject(json.value)) return json.value;
  throw damagedJournal(`the record at version ${entry.version} is not an object`);
}
