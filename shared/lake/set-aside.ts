/** The keys that have no row, and why. They are in a file that the table's properties name. */
import { z } from 'zod';
import { accept, parseJson, refuse, type Parsed } from '../base/index.js';
import { compareKeys } from '../feed/index.js';
import { digestOfBytes, ownFile } from './layout.js';

const setAsideSchema = z.object({
  key: z.string(),
  version: z.int(),
  /** `withheld` is the source's own dead letter, and `refused` is the lake's. */
  state: z.enum(['withheld', 'refused']),
  reason: z.string().optional(),
  record: z.record(z.string(), z.unknown()).optional(),
});
export type SetAside = Readonly<z.infer<typeof setAsideSchema>>;

export function encodeSetAside(keys: readonly SetAside[]): Uint8Array {
  const sorted = keys.toSorted((a, b) => compareKeys(a.key, b.key));
  return Buffer.concat(sorted.map((line) => Buffer.from(`${JSON.stringify(line)}\n`)));
}

/** Whether the file at this path, or the lack of one, stands for just these keys. */
export function isFileOf(keys: readonly SetAside[], path: string | undefined): boolean {
  if (path === undefined) return keys.length === 0;
  return ownFile(path)?.digest === digestOfBytes(encodeSetAside(keys));
}

export function decodeSetAside(bytes: Uint8Array): Parsed<SetAside[]> {
  const keys: SetAside[] = [];
  for (const line of Buffer.from(bytes).toString().split('\n').slice(0, -1)) {
    const json = parseJson(line);
    const { data } = setAsideSchema.safeParse(json.ok && json.value);
    if (data === undefined) return refuse(`line ${keys.length + 1} cannot be read`);
    keys.push(data);
  }
  return accept(keys);
}
